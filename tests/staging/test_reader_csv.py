"""The Retraction Watch CSV, as published and as spreadsheets save it."""

import csv
import io

import pytest

from crossduck.core.settings import Limits
from crossduck.staging.files.reader import read_records
from crossduck.staging.files.retraction_csv import HEADERS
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
