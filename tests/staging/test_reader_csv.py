"""The Retraction Watch CSV, as published and as spreadsheets save it."""

import csv
import io
from datetime import date

import pytest

from crossduck.core.settings import Limits
from crossduck.flows.compact import compact
from crossduck.staging.files.reader import read_records
from crossduck.staging.files.retraction_csv import HEADERS
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from tests.support.analytics import watch_row
from tests.support.common import query, run_cli
from tests.support.reader import damage, read, values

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


def test_one_bad_byte_does_not_change_how_the_other_rows_are_read(tmp_path):
    first, second = read(tmp_path, table().encode().replace(b"two", b"tw\xf6"))
    assert values([first], "retraction") == ROWS[:1]
    assert second.kind == "unreadable"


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


def test_day_first_dates_outlast_small_shards_compact_and_rebuild(
    load, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.002")
    header = "Record ID,OriginalPaperDOI,RetractionNature,RetractionDate\n"
    rows = [f"{number},10.5555/a,Retraction,3/4/2020\n" for number in range(1, 30)]
    (tmp_path / "1.csv").write_text(header + "".join(rows) + "30,10.5555/a,Retraction,25/4/2020\n")
    # It replaces the only row that showed the order.
    (tmp_path / "2.csv").write_text(header + "30,10.5555/a,Retraction,4/26/2020\n")
    load(tmp_path / "1.csv")
    load(tmp_path / "2.csv")
    dates = "SELECT event_date, count(*) FROM retraction_watch GROUP BY ALL ORDER BY ALL"
    expected = [(date(2020, 4, 3), 29), (date(2020, 4, 26), 1)]
    assert query(home, dates) == expected
    compact(home)
    assert run_cli(home, "rebuild").returncode == 0
    assert query(home, dates) == expected
