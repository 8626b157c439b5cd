"""JSON in every layout, whole and broken."""

import codecs
import gzip
import json
import random
import tracemalloc

import pytest

from crossduck.core.settings import Limits
from crossduck.staging.files import byte_streams, json_stream
from crossduck.staging.files.reader import FileReader, read_records
from crossduck.staging.limits import record_bytes
from crossduck.staging.records import Block, Damage, Record
from tests.support.reader import WORKS, damage, dumps, lines, page, read, response, values

LAYOUTS = {
    "lines": lines,
    "no final newline": lambda works: lines(works).rstrip(),
    "crlf and blank lines": lambda works: lines(works).replace(b"\n", b"\r\n \r\n"),
    "cr": lambda works: lines(works).replace(b"\n", b"\r"),
    "glued": lambda works: b"".join(map(dumps, works)),
    "indented documents": lambda works: b"\n".join(dumps(w, indent=2) for w in works),
    "documents with marks": lambda works: b"".join(codecs.BOM_UTF8 + lines([w]) for w in works),
    "array": dumps,
    "indented array": lambda works: dumps(works, indent="\t").replace(b"\n", b"\r\n"),
    "array of arrays": lambda works: dumps([[], works[:1], [], works[1:]]),
    "items": lambda works: dumps({"items": works}),
    "indented items": lambda works: dumps({"total": 3, "items": works, "end": 1}, indent=2),
    "page": lambda works: dumps(page(works)),
    "page with sorted keys": lambda works: dumps(page(works), sort_keys=True, indent=1),
    "lines of responses": lambda works: lines(response("work", w) for w in works),
    "sorted responses": lambda works: dumps([response("work", w) for w in works], sort_keys=True),
    "array of pages": lambda works: dumps([page(works[:1]), page([]), page(works[1:])]),
    "page among works": lambda works: lines([works[0], page(works[1:-1]), page([]), works[-1]]),
    "escaped": lambda works: dumps(works, ensure_ascii=True),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_works_in_every_encoding(tmp_path, layout):
    text = LAYOUTS[layout](WORKS).decode()
    for encoding in ENCODINGS:
        assert values(read(tmp_path, text.encode(encoding), "WRONG.CSV")) == WORKS


def random_value(rng, depth=0):
    choice = rng.randrange(5 if depth < 6 else 3)
    if choice == 0:
        return rng.choice([None, True, -1.5e-30, 10**30, 0])
    if choice < 3:
        return "".join(rng.choices('"\\{}[],: \n\u2028aé😀', k=rng.randrange(12)))
    children = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = ["items", "message", "status", '"}']
    return children if choice == 3 else dict(zip(rng.sample(keys, 4), children, strict=False))


def random_works(rng):
    return [{"DOI": f"10.5555/{n}", "x": random_value(rng)} for n in range(rng.randrange(2, 7))]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_block_size_changes_nothing_even_in_mutated_files(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    for layout in list(LAYOUTS.values()) * 3:
        works = random_works(rng)
        sound = layout(works)
        at = rng.randrange(len(sound))
        mutated = sound[:at] + rng.choice([b"", b'"', b"}", b"\n", b"\xff", b"["]) + sound[at + 1 :]
        monkeypatch.undo()
        expected = [read(tmp_path, data) for data in (sound, mutated, sound[:at])]
        assert values(expected[0]) == works
        monkeypatch.setattr(byte_streams, "BLOCK", rng.choice([1, 2, 7, 50]))
        assert [read(tmp_path, data) for data in (sound, mutated, sound[:at])] == expected
        for record in expected[1] + expected[2]:
            if isinstance(record, Record) and record.kind == "work":
                assert isinstance(values([record])[0], dict)
        monkeypatch.setattr(json_stream, "_SHORT", 20)
        assert read(tmp_path, sound) == expected[0]


@pytest.mark.parametrize("layout", ["indented items", "page", "page with sorted keys", "array"])
@pytest.mark.slow
def test_a_document_cut_anywhere_is_damage(tmp_path, layout):
    data = LAYOUTS[layout](WORKS)
    for size in range(1, len(data)):
        assert "cut off" in damage(read(tmp_path, data[:size])).reason, size


@pytest.mark.parametrize("indent", [None, 2])
def test_a_last_record_cut_anywhere_is_damage(tmp_path, indent):
    last = dumps(WORKS[0], indent=indent)
    for size in range(1, len(last)):
        assert "cut off" in damage(read(tmp_path, lines(WORKS) + last[:size])).reason, size


@pytest.mark.parametrize("position", range(4))
@pytest.mark.parametrize(
    "bad",
    [
        b"Resource not found.",
        b'{"DOI": "10.5555/x", "title": ["cut',
        b'{"DOI": "10.5555/x", "author": [',
        b'{"DOI": "10.5555/x"}, "title": ["closed early"]}',
        b'{"DOI": "10.5555/x", "score": NaN}',
        b'{"DOI": "10.5555/x", "title": ["Gr\xf6\xdfe"]}',
        b"<html><h1>504 Gateway Time-out</h1></html>",
        b"[12:00] fetched",
        b"[1, 2]",
        b"null",
        b"404 Not Found",
    ],
)
def test_a_bad_line_costs_that_line_alone(tmp_path, bad, position):
    found = read(tmp_path, lines(WORKS[:position]) + bad + b"\n" + lines(WORKS[position:]))
    assert [record.number for record in found] == [1, 2, 3, 4]
    lost = found.pop(position)
    assert (lost.kind, lost.text, bool(lost.reason)) == ("unreadable", bad, True)
    assert values(found) == WORKS


def test_lines_are_numbered_by_line_and_items_by_item(tmp_path):
    data = b"\n" + lines(WORKS[:1]) + b"\n\n" + lines([response("work", WORKS[1]), page(WORKS)])
    assert [record.number for record in read(tmp_path, data)] == [2, 5, 6, 7, 8]
    for layout in ("indented items", "indented documents"):
        assert [record.number for record in read(tmp_path, LAYOUTS[layout](WORKS))] == [1, 2, 3]


def test_odd_items_are_unreadable_and_an_object_without_doi_is_a_work(tmp_path):
    found = read(tmp_path, dumps({"items": [None, {}, 12, [1], WORKS[0]]}, indent=1))
    assert [r.kind for r in found] == ["unreadable", "work", "unreadable", "unreadable", "work"]


@pytest.mark.parametrize(
    "wrap",
    [b"%s\n", b"%s", b"[%s]", b'{"items": [%s]}', b'{"message-type": "work", "message": %s}'],
)
def test_odd_but_valid_json_passes_byte_for_byte(tmp_path, wrap):
    odd = rb'{"DOI": "10.5555/a", "a": 1e999, "a": "\udc00 \\ud800 \/", "b": "\ud800"}'
    assert read(tmp_path, wrap % odd) == [Record("work", odd, "", 1)]
    indented = odd.replace(b", ", b",\r\n")
    assert values(read(tmp_path, wrap % indented)) == [json.loads(odd)]


@pytest.mark.parametrize("data", [b"[]", b" [ ]\n", b'{"items": []}', lines([page([])] * 2)])
def test_empty_lists_are_no_fault(tmp_path, data):
    assert read(tmp_path, data) == []


@pytest.mark.parametrize("sort_keys", [False, True])
def test_funder_responses(tmp_path, sort_keys):
    funders = [{"id": "100", "name": "One"}, {"id": "200", "name": "Two"}]
    data = dumps(
        [response("funder", funders[0]), page(funders, "funder-list")], sort_keys=sort_keys
    )
    assert values(read(tmp_path, data), "funder") == [funders[0], *funders]


FAILURE = {
    "status": "failed",
    "message-type": "validation-failure",
    "message": [{"type": "filter-not-available", "message": "No filter named yeer"}],
}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n" * 50_000, "empty"),
        (b"\n<!DOCTYPE html>\n<html>502</html>", "HTML page"),
        (dumps(FAILURE), "No filter named yeer"),
        (lines([*WORKS, FAILURE, *WORKS]), "error response in line 4"),
        (dumps({"status": "error", "message": "Try later"}), "Try later"),
        (dumps(page([{"id": 78}], "member-list")), "'member-list' response"),
        (dumps(page([{"id": 78}], "member-list"), sort_keys=True), "'member-list' response"),
        (dumps(response("work-agency", {"DOI": "10.5555/a"})), "'work-agency' response"),
        (dumps(response("work-list", {"items": None})), "without items"),
        (b'<?xml version="1.0"?>\n<crossref_result version="3.0">', "Crossref XML"),
        (dumps({"data": [{"id": "10.5555/a", "type": "dois"}]}), "DataCite"),
        (lines([{"id": "https://openalex.org/W1", "title": "T"}]), "OpenAlex"),
        (dumps({"theme": "dark"}), "without Crossref works"),
        (b"Resource not found.", "Resource not found."),
        (random.Random(1).randbytes(5000), "binary"),
        (bytes(5000), "zero bytes"),
        (lines(WORKS) + bytes(5000) + lines(WORKS), "zero bytes in line 4"),
        (lines(WORKS).decode().encode("utf-16")[:-1], "cut off"),
        (lines(WORKS) + dumps(page(WORKS))[:200] + b"\n" + lines(WORKS), "malformed in line"),
        (lines(WORKS) + b"Not found." + dumps(WORKS[0]) * 2 + b"\n", "malformed in line 4"),
        (dumps(WORKS[0], indent=1).replace(b'"score":', b'"score"'), "malformed in line 6"),
        (dumps(WORKS, indent=1).replace(b"1.5", b"1.5.1"), "malformed in line 7"),
        (dumps(WORKS)[:-1] + b",]", "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_names_its_cause(tmp_path, data, cause):
    assert cause in damage(read(tmp_path, data, "12.json.gz")).reason


@pytest.mark.parametrize("layout", ["lines", "items", "lines of responses", "indented documents"])
def test_record_size_limit(tmp_path, layout):
    works = [WORKS[0], {"DOI": "10.5555/long", "abstract": "a" * (2 << 20)}, WORKS[1]]
    data = LAYOUTS[layout](works)
    assert values(read(tmp_path, data, record_megabytes=2.1)) == works
    assert "record_megabytes" in damage(read(tmp_path, data, record_megabytes=1.9)).reason


@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_lines_change_no_record(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    odd = [
        *(b"", b"{}", b"<html>", b'{"DOI": "10.5555/cut', b'{"DOI": "10.5555/\xff"}'),
        *(b' {"DOI": "10.5555/x"} ', b'{"DOI":\r"10.5555/x"}', b'{"DOI": "10.5555/x"}\r'),
        *(
            dumps(page(WORKS)),
            dumps(WORKS[0]) * 2,
            b'{"DOI": "10.5555/x", "a": [{}\n,{}]}',
            dumps(WORKS[1], indent=1),
        ),
    ]
    rows = [rng.choice(odd) if rng.random() < 0.05 else dumps(WORKS[n % 3]) for n in range(1000)]
    data = lines(WORKS * 10) + b"\n".join(rows) + b"\n" + lines(WORKS)
    monkeypatch.setattr(byte_streams, "BLOCK", 2000)
    in_blocks = read(tmp_path, data)
    assert any(
        isinstance(x, Block) for x in FileReader(tmp_path / "stored", "a.json", Limits()).read()
    )
    assert len(in_blocks) > 900
    monkeypatch.setattr(json_stream, "is_utf8", lambda text: False)
    assert read(tmp_path, data) == in_blocks


@pytest.mark.parametrize(("over", "is_damage"), [(0, False), (1, True)])
def test_the_limit_for_a_record_holds_in_a_block(tmp_path, over, is_damage):
    limits = Limits(record_megabytes=2)
    empty = dumps({"DOI": "10.5555/long", "abstract": ""})
    long = dumps(
        {"DOI": "10.5555/long", "abstract": "x" * (record_bytes(limits) - len(empty) + over)}
    )
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress(lines(WORKS) + long + b"\n" + lines(WORKS), 0))
    found = list(read_records(path, path.name, limits))
    assert isinstance(found[-1], Damage) == is_damage
    assert len(found) == len(WORKS) + 1 + (0 if is_damage else len(WORKS))


def test_brackets_alone_are_refused(tmp_path):
    assert isinstance(read(tmp_path, b"[" * 1_000_000)[-1], Damage)


@pytest.mark.parametrize("layout", ["items", "page"])
@pytest.mark.slow
def test_one_large_document_streams(tmp_path, layout):
    path = tmp_path / "large.json"
    works = [{"DOI": f"10.5555/{n}", "abstract": "word " * 2000} for n in range(5000)]
    path.write_bytes(LAYOUTS[layout](works))
    assert path.stat().st_size > 50_000_000
    progress = []
    tracemalloc.start()
    try:
        reader = FileReader(path, path.name, Limits())
        numbers = [progress.append(reader.position) or record.number for record in reader.read()]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert numbers == list(range(1, 5001))
    assert peak < 10_000_000
    assert len(set(progress)) > 5
    assert progress == sorted(progress)
    assert progress[-1] == path.stat().st_size


@pytest.mark.real_data
def test_real_files_equal_a_plain_reading(real_data):
    for name in ("sample-2024/0.json.gz", "public-file-2021.json.gz", "varied.jsonl.gz"):
        text = gzip.decompress((real_data / name).read_bytes())
        found = list(read_records(real_data / name, name, Limits()))
        if "jsonl" in name:
            assert [record.text for record in found] == text.splitlines()
        else:
            assert values(found) == json.loads(text)["items"]
