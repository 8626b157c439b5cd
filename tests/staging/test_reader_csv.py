"""The Retraction Watch CSV, as published and as spreadsheets save it."""

import csv
import io
import logging
import tracemalloc
from datetime import date

import pytest

from crossduck.core.messages import progress_log
from crossduck.core.settings import Limits
from crossduck.flows.compact import compact
from crossduck.staging.files.reader import read_records
from crossduck.staging.kinds.retraction_csv import HEADERS
from crossduck.staging.limits import NO_LIMITS
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from crossduck.warehouse.history.journal import read_entries
from tests.support.analytics import watch_row
from tests.support.common import query, run_cli
from tests.support.reader import damage, read, values, zipped

BLANK = dict.fromkeys(HEADERS, "")
ROWS = [
    BLANK | {"Record ID": "1", "Title": 'Größe, "quoted" – twice', "Author": "A Böll;B Roy"},
    BLANK | {"Record ID": "2", "OriginalPaperDOI": "10.5555/a", "Notes": "two\nlines"},
]


def table(headers=HEADERS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([[*headers, ""], *([*r.values(), ""] for r in ROWS)])
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
def test_encodings_and_separators(tmp_path, encoding, separator):
    found = read(tmp_path, table(delimiter=separator).encode(encoding), "rw.txt")
    assert values(found, "retraction") == ROWS
    assert [record.number for record in found] == [2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "sep=,\r\nRetractions, June\r\n\r\n" + table(),
        table(quoting=csv.QUOTE_ALL, lineterminator="\r"),
        table([f" {name.upper().replace(' ', '_')}" for name in HEADERS]),
        table() + ",,,,\r\n\r\n" + table().splitlines()[0],
        table().replace(",\r\n", "\r\n").rstrip(),
    ],
    ids=range(5),
)
def test_edited_by_hand(tmp_path, text):
    assert values(read(tmp_path, text.encode(), "rw.csv"), "retraction") == ROWS


def test_bytes_that_are_no_text_name_their_line(tmp_path):
    found = read(tmp_path, table().encode("utf-8-sig").replace(b"two", b"tw\x81\x98"))
    assert "line 3 is no text in UTF-8; name its encoding with --encoding" in damage(found).reason


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_what_a_release_loaded_without_a_journalled_encoding_is_still_read(tmp_path, encoding):
    last = "3,Universität Zürich" + "," * 19 + "\r\n"
    data = table().encode(encoding) + last.encode("utf-16-le" if "16" in encoding else "cp1252")
    (tmp_path / "rw.csv").write_bytes(data)
    *first, third = values(list(read_records(tmp_path / "rw.csv", "a", NO_LIMITS)), "retraction")
    assert (first, third["Title"]) == (ROWS, "Universität Zürich")


def test_the_journal_keeps_the_encoding_of_each_csv(load, home, tmp_path, caplog):
    polish = "text,ror_id\nUniwersytet Łódzki,none\n".encode("cp1250")
    (tmp_path / "a.zip").write_bytes(zipped(("pl.csv", polish), ("rw.csv", table())))
    caplog.set_level(logging.DEBUG, progress_log.name)
    load(tmp_path / "a.zip")
    notes = [each.note for each in caplog.records if getattr(each, "note", "")]
    assert notes[-1].startswith("3 records, ")
    assert '(pl.csv) was read as Windows-1250, which gives "Łódzki"' in caplog.text
    (tmp_path / "b.csv").write_bytes(table().replace("Größe", "Δέλτα").encode("cp1253", "replace"))
    load(tmp_path / "b.csv")
    load(tmp_path / "b.csv", encoding="Windows-1253")
    first, _, last = (entry.request.files[0].encodings for entry in read_entries(home))
    assert (first, last) == ((("pl.csv", "cp1250"), ("rw.csv", "utf-8")), (("", "cp1253"),))
    held = "SELECT text, title[:5] FROM corrections, retraction_watch WHERE record_id = 1"
    assert query(home, held) == [("Uniwersytet Łódzki", "Δέλτα")]


def test_blank_lines_cost_no_more_than_their_bytes(tmp_path):
    data = b"text,ror_id\n" + b"\n\r\n ,\n" * 1_000_000 + b"Lab,none\n"
    tracemalloc.start()
    (record,) = read(tmp_path, data, "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert record.number == 3_000_002
    assert peak < 4 * len(data)


def test_the_largest_csv(tmp_path):
    data = b"text,ror_id\nLab,none".ljust(8 << 20, b"\n")
    assert len(values(read(tmp_path, data, "a.csv", record_megabytes=1), "correction")) == 1
    found = read(tmp_path, data + b"\n", "a.csv", record_megabytes=1)
    assert "raise record_megabytes" in damage(found).reason


@pytest.mark.parametrize("row", ["3,too,short", "3" + ",shifted" * 20 + ","])
def test_a_row_of_the_wrong_width_is_unreadable(tmp_path, row):
    *sound, last = read(tmp_path, f"{table()}{row}\r\n".encode())
    assert values(sound, "retraction") == ROWS
    assert (last.kind, last.text, last.number) == ("unreadable", row.encode(), 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table()[:-8], "cut off"),
        (table()[:-25], "cut off"),
        ("", "empty"),
        (table().replace("Record ID", "Number"), "lacks Record ID"),
        (table().replace("Subject", "Title"), "repeats Title"),
    ],
    ids=range(5),
)
def test_damage(tmp_path, text, cause):
    assert cause in damage(read(tmp_path, text.encode(), "rw.csv")).reason


@pytest.mark.real_data
def test_the_real_file_equals_a_plain_reading(real_data):
    path = real_data / "retraction-watch.csv"
    with path.open(encoding="utf-8", newline="") as file:
        expected = [{name: row[name] for name in HEADERS} for row in csv.DictReader(file)]
    assert values(list(read_records(path, path.name, Limits())), "retraction") == expected


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (["3/4/2020 0:00", "25/3/2020 0:00"], date(2020, 4, 3)),
        (["03.04.2020", "25.03.2020"], date(2020, 4, 3)),
        (["03/04/2020", "03/25/2020"], date(2020, 3, 4)),
        (["3/4/2020 0:00", "3/25/2020 0:00"], date(2020, 3, 4)),
        (["3/4/2020", "25/3/2020", "3/25/2020"], None),
    ],
)
def test_the_whole_file_decides_day_and_month_whatever_shares_a_shard(tmp_path, days, first):
    rows = [f"{number},10.5555/a,Retraction,{day}\n" for number, day in enumerate(days, 1)]
    text = "Record ID,OriginalPaperDOI,RetractionNature,RetractionDate\n" + "".join(rows)
    record = values(read(tmp_path, text.encode(), "rw.csv"), "retraction")[0]
    assert flatten_retractions([record])["event_date"].to_list() == [first]
    published = watch_row(9, "10.5555/b", day="1/2/2020 0:00")
    together = flatten_retractions([record, published])
    assert together["event_date"].to_list() == [first, date(2020, 1, 2)]


def test_day_first_dates_and_encodings_outlast_small_shards_compact_and_rebuild(
    load, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.002")
    header = "Record ID,OriginalPaperDOI,RetractionNature,RetractionDate\n"
    rows = [f"{number},10.5555/a,Retraction,3/4/2020\n" for number in range(1, 30)]
    (tmp_path / "1.csv").write_text(header + "".join(rows) + "30,10.5555/a,Retraction,25/4/2020\n")
    # It replaces the only row that showed the order.
    (tmp_path / "2.csv").write_text(header + "30,10.5555/a,Retraction,4/26/2020\n")
    load(tmp_path / "1.csv")
    (tmp_path / "3.csv").write_text("text,ror_id\nΔέλτα,none\n", "cp1253")
    load(tmp_path / "2.csv", tmp_path / "3.csv", encoding="cp1253")
    dates = "SELECT event_date, count(*) FROM retraction_watch GROUP BY ALL ORDER BY ALL"
    expected = [(date(2020, 4, 3), 29), (date(2020, 4, 26), 1)]
    assert query(home, dates) == expected
    compact(home)
    assert run_cli(home, "rebuild").returncode == 0
    assert query(home, dates) == expected
    assert query(home, "SELECT text FROM corrections") == [("Δέλτα",)]
