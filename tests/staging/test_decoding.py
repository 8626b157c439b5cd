"""Every declared path reaches a column, and an odd value costs at most itself."""

import copy
import json
import random
from datetime import datetime

import pytest

from crossduck.staging.decoding.decode import decode_works
from crossduck.staging.decoding.fields import keys_in, split
from crossduck.staging.decoding.work_shape import WORK_SHAPE, declared_paths
from crossduck.warehouse.tables.works import REDUNDANT_PATHS
from tests.support.common import EXAMPLES, work
from tests.support.flattening import flattened, rows_by_doi

A = "10.5555/a"
REDUNDANT = {path.partition(":")[0] for path in REDUNDANT_PATHS}
# Two plausible values for a path, by its ending or else by its type.
VALUES = {
    "date-time": ["2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"],
    "timestamp": [1_600_000_000_000, 1_700_000_000_000],
    "member": ["1", "2"],
    "doi-asserted-by": ["publisher", "crossref"],
    "string": ["10.5555/x", "10.5555/y"],
    "integer": [2001, 2002],
    "number": [1.5, 2.5],
    "boolean": [True, False],
}


def nested(path, value):
    """A record fragment with `value` at `path`, and the neighbour that gives it meaning."""
    for step in reversed(path.replace("*", "has-review").split(".")):
        for _ in range(step.count("[]")):
            value = [value]
        value = {step.replace("[]", ""): value}
        value |= {"DOI": "10.5555/z"} if step == "doi-asserted-by" else {}
        value |= {"value": "1234-5679"} if step == "type" and "-type[]" in path else {}
    return value


def paths_that_change_no_table(typed_paths):
    records = {}
    for path, kind in typed_paths.items():
        for value in VALUES.get(path.rpartition(".")[2], VALUES[kind]):
            records[path, value] = nested(path, value) | {"DOI": f"10.5555/{len(records)}"}
    tables, odd_values = flattened(*records.values())
    assert not [path for path, outcome in odd_values if outcome != "kept"]
    rows, results = rows_by_doi(tables), {}
    for (path, _), record in records.items():
        results.setdefault(path, []).append(rows[record["DOI"]])
    return {path for path, (first, second) in results.items() if first == second} - {"DOI"}


def test_every_declared_path_reaches_a_column():
    declared = {p.partition(":")[0]: p.partition(":")[2] or "string" for p in declared_paths()}
    assert paths_that_change_no_table(declared) == REDUNDANT


@pytest.mark.real_data
def test_every_real_path_reaches_a_column_or_is_listed_as_redundant(real_data):
    lines = (real_data / "field-paths.tsv").read_text().splitlines()[1:]
    typed = {
        path: types.replace("null,", "").split(",")[-1].replace("null", "integer")
        for path, _, types in (line.split("\t") for line in lines)
    }
    assert len(typed) == 221
    assert paths_that_change_no_table(typed) == REDUNDANT


@pytest.mark.parametrize(
    ("odd", "plain", "path"),
    [
        ({"title": "One"}, {"title": ["One"]}, "title"),
        ({"volume": 12}, {"volume": "12"}, "volume"),
        ({"publisher": ["P"]}, {"publisher": "P"}, "publisher"),
        ({"reference-count": "3"}, {"reference-count": 3}, "reference-count"),
        ({"institution": {"name": "U"}}, {"institution": [{"name": "U"}]}, "institution"),
        ({"funder": [{"award": "1"}]}, {"funder": [{"award": ["1"]}]}, "funder[].award"),
        (
            {"issued": {"date-parts": [2020, 3]}},
            {"issued": {"date-parts": [[2020, 3]]}},
            "issued.date-parts",
        ),
        (
            {"author": [{"affiliation": ["U"]}]},
            {"author": [{"affiliation": [{"name": "U"}]}]},
            "author[].affiliation[]",
        ),
        (
            {"updated-by": [{"record-id": 7}]},
            {"updated-by": [{"record-id": "7"}]},
            "updated-by[].record-id",
        ),
        ({"abstract": "half \ud83d"}, {"abstract": "half \ufffd"}, "abstract"),
    ],
)
@pytest.mark.slow
def test_a_value_whose_meaning_is_plain_is_kept_and_counted(odd, plain, path):
    tables, odd_values = flattened(work(A) | odd, work(A) | plain | {"DOI": "10.5555/b"})
    rows = rows_by_doi(tables)
    assert rows[A] == rows["10.5555/b"]
    assert odd_values == {(path, "kept")}


def test_a_value_without_a_plain_meaning_is_dropped_alone_and_counted():
    odd = work(
        A,
        volume={"a": 1},
        issue=True,
        member="none",
        is_referenced_by_count=10**30,
        reference=[7, {"key": "second", "year": [1, 2]}],
    )
    tables, odd_values = flattened(odd)
    assert tables["works"].select("title", "volume", "issue", "cited_by_count").rows() == [
        (f"About {A}", None, None, None)
    ]
    assert tables["work_references"].select("position", "key").rows() == [(2, "second")]
    lost = {
        "volume",
        "issue",
        "member",
        "is-referenced-by-count",
        "reference[]",
        "reference[].year",
    }
    assert odd_values == {(path, "dropped") for path in lost}


def test_an_odd_value_makes_no_record_partial_and_no_time_impossible():
    tables, _ = flattened(
        work(A, deposited=7.5, source=["Crossref", "x"], indexed="2020-01-02T00:00:00Z"),
        work("10.5555/b", indexed={"date-time": "+99999-01-01T00:00:00Z"}),
    )
    assert tables["works"].select("is_partial", "indexed_at").rows() == [
        (False, datetime(2020, 1, 2)),
        (False, None),
    ]


def test_numbers_as_written_repeated_keys_and_unknown_fields():
    text = '{"DOI": "10.5555/a", "volume": 1.10, "author": [{"pronouns": "x", "family": "F"}]}'
    repeated = '{"DOI": "10.5555/b", "page": "1", "page": "2"}'
    tables, odd_values = flattened(work("10.5555/0"), text, repeated, work("10.5555/c"))
    assert tables["works"].select("volume", "page").rows()[1:3] == [("1.10", None), (None, "2")]
    assert tables["work_contributors"]["family"].to_list() == ["F"]
    assert odd_values == {("volume", "kept"), ("author[].pronouns", "unknown"), ("page", "dropped")}


def test_a_repeated_key_is_counted_beside_another_odd_value():
    tables, odd_values = flattened('{"DOI": "10.5555/a", "page": "1", "volume": 3, "page": "2"}')
    assert tables["works"].select("volume", "page").rows() == [("3", "2")]
    assert odd_values == {("volume", "kept"), ("page", "dropped")}


@pytest.mark.parametrize(
    ("field", "path", "outcome"),
    [
        ('"reference-count": 1.5', "reference-count", "dropped"),
        ('"reference-count": 2147483648', "reference-count", "dropped"),
        ('"reference-count": "3"', "reference-count", "kept"),
        ('"created": {"timestamp": 9007199254740993}', "created.timestamp", "dropped"),
        (
            '"project": [{"award-amount": {"amount": 1e999}}]',
            "project[].award-amount.amount",
            "dropped",
        ),
        ('"Title": ["x"]', "Title", "unknown"),
        ('"new": null', "new", "unknown"),
        (r'"page": "\\", "volume": "\\", "new": 1', "new", "unknown"),
        ('"author": [{"given": "A", "given": "B"}]', "author[].given", "dropped"),
        ('"relation": {"cites": [{}], "cites": []}', "relation.cites", "dropped"),
        ('"relation": {"cites": [{"new": 1}]}', "relation.*[].new", "unknown"),
    ],
)
def test_what_the_fast_decoder_lets_pass_is_found_among_many_sound_works(field, path, outcome):
    texts = [rb'{"DOI": "10.5555/a", "page": "\"1\": 2", "issue": null}'] * 1200
    texts[1100] = b'{"DOI": "10.5555/odd", %s}' % field.encode()
    table, odd_values, _ = decode_works(texts)
    assert [(row, each.path, each.outcome) for row, each in odd_values] == [(1100, path, outcome)]
    assert table["DOI"].to_pylist() == [json.loads(text)["DOI"] for text in texts]


def test_sound_works_are_not_looked_at_one_by_one(monkeypatch):
    monkeypatch.delattr("crossduck.staging.decoding.decode._STRICT")
    works = [json.loads(path.read_text())["message"] for path in EXAMPLES.glob("*.json")]
    works.append(work(A, title=['A "quoted" \\ é']))
    assert decode_works([json.dumps(each).encode() for each in works]).table.num_rows == 6


def test_escaped_characters_of_every_plane_are_read():
    title = "".join(chr(plane << 16 | 0x4E00) for plane in range(17))
    table, odd_values, _ = decode_works([json.dumps({"title": [title]}).encode()])
    assert (table["title"].to_pylist(), odd_values) == ([[title]], [])


def test_any_kind_of_relation_is_loaded():
    item = {"id": "10.5555/B", "id-type": "doi", "asserted-by": "subject"}
    relation = {"has-review": [item], "brand-new": [item, {"id": "2020-01-01"}], "cites": []}
    tables, odd_values = flattened(
        work(A, relation=relation), work("10.5555/c", relation={"*": [{}]})
    )
    assert sorted(tables["work_relations"].select("relation", "position", "related_id").rows()) == [
        ("*", 1, None),
        ("brand-new", 1, "10.5555/b"),
        ("brand-new", 2, "2020-01-01"),
        ("has-review", 1, "10.5555/b"),
    ]
    assert odd_values == set()


def test_awards_that_only_award_info_holds_come_last():
    funder = {"award": ["1", "1"], "award-info": [{"award-number": ["1", "2"]}, {}]}
    tables, _ = flattened(work(A, funder=[{"name": "First"}, funder]))
    assert tables["work_awards"].drop("grant_doi").rows() == [
        (A, 2, 1, "1"),
        (A, 2, 2, "1"),
        (A, 2, 3, "2"),
    ]


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.slow
def test_a_mutated_record_never_crashes_or_disturbs_its_neighbours():
    dice = random.Random(5)
    originals = [json.loads(p.read_text())["message"] for p in sorted(EXAMPLES.glob("*.json"))]
    for original in originals:
        del original["reference"][3:]
    junk = [
        None,
        True,
        -1,
        2**63,
        1e308,
        "",
        "\x00",
        "x",
        [],
        [[]],
        [None],
        [1, "a"],
        {},
        {"a": {}},
    ]
    batch = []
    for number in range(1500):
        mutant = copy.deepcopy(dice.choice(originals))
        for _ in range(dice.randint(1, 3)):
            holder, key = dice.choice(list(places(mutant)))
            holder[key] = copy.deepcopy(dice.choice(junk))
        batch.append(mutant | {"DOI": f"10.5555/mutant-{number}"})
    batch += originals
    dice.shuffle(batch)
    rows, expected = rows_by_doi(flattened(*batch)[0]), rows_by_doi(flattened(*originals)[0])
    assert len(rows) == len(batch)
    assert {doi: rows[doi] for doi in expected} == expected


@pytest.mark.parametrize("key", WORK_SHAPE)
def test_each_declared_key_is_seen_when_a_record_is_split(key):
    record = json.dumps({"DOI": "10.5555/a", key: "C"}).encode()
    assert keys_in([split(record)]) == {"DOI", key}
