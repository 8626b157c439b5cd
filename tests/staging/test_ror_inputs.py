"""ROR's dump and corrections files, from their bytes to their rows."""

import datetime
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.staging.records import Record
from crossduck.transforms.registries.ror import flatten_ror
from tests.support.common import work
from tests.support.reader import damage, dumps, lines, read, values
from tests.support.ror import author, in_schema_1, organization, ror

FULL = organization(
    1,
    "University of Tidemouth",
    ("GB", "Tidemouth"),
    labels=["Prifysgol Aberllanw"],
    aliases=["Tidemouth College"],
    acronyms=["UOT"],
    parents=[3, 2],
    successors=[4],
    funder_ids=["502", "501"],
)


def row_of(record, file_name="ror.json"):
    return flatten_ror([record], [file_name]).row(0, named=True)


def test_both_schemas_give_the_same_row():
    record = json.loads(json.dumps(FULL))
    record["external_ids"][0]["preferred"] = "501"
    row = row_of(record)
    assert row == row_of(in_schema_1(record))
    assert {name: value for name, value in row.items() if value is not None} == {
        "ror_id": ror(1),
        "name": "University of Tidemouth",
        "labels": ["Prifysgol Aberllanw"],
        "aliases": ["Tidemouth College"],
        "acronyms": ["UOT"],
        "types": ["education", "funder"],
        "status": "active",
        "country_code": "GB",
        "city": "Tidemouth",
        "parent_ids": [ror(2), ror(3)],
        "successor_ids": [ror(4)],
        "funder_dois": ["10.13039/501", "10.13039/502"],
    }


def test_a_dump_is_dated_by_its_name_else_by_its_records():
    record = FULL | {"admin": {"last_modified": {"date": "2023-01-02"}}}
    names = ["2030-01-01/v1.45-2024-04-11-ror-data.json", "ror.json", "2024-13-45.json"]
    days = [datetime.date(2024, 4, 11), *[datetime.date(2023, 1, 2)] * 2]
    assert [row_of(record, name)["as_of"] for name in names] == days


ODD = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.just("\ud800"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "type", "all"]), inner),
    max_leaves=4,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from([FULL, in_schema_1(FULL)]), st.data())
@pytest.mark.slow
def test_no_value_stops_a_record_from_being_flattened(record, data):
    key = data.draw(st.sampled_from([*record, "established", "admin", "links"]))
    assert row_of(record | {key: data.draw(ODD)})["ror_id"] in (ror(1), None)


@pytest.mark.parametrize("layout", [lines, dumps, lambda each: dumps(each, indent=4)])
@pytest.mark.parametrize("record", [FULL, in_schema_1(FULL)])
def test_the_dump_is_known_by_its_content(tmp_path, layout, record):
    assert values(read(tmp_path, layout([record] * 2)), "ror") == [record] * 2


def test_works_with_ror_ids_and_a_page_of_rors_search_are_no_dump(tmp_path):
    record = work("10.5555/a", author=author(("A", ror(1))), names=[])
    assert values(read(tmp_path, lines([record]))) == [record]
    page = read(tmp_path, dumps({"number_of_results": 1, "items": [FULL]}))
    assert "without Crossref works" in damage(page).reason


CLEAN = (
    "text,ror_id\n"
    f'"Zürich Lab, ""North""",{ror(1)}\n'
    f"Two Places,{ror(3)}\n"
    "Nowhere,none\n"
    f"two  places,{ror(2)}\n"
)
ANSWERS = [
    {"text": 'Zürich Lab, "North"', "ror_ids": [ror(1)]},
    {"text": "Two Places", "ror_ids": [ror(2), ror(3)]},
    {"text": "Nowhere", "ror_ids": []},
]
SAVED = {
    "clean": CLEAN.encode(),
    "excel": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "unicode-text": CLEAN.replace(",h", "\th")
    .replace(",r", "\tr")
    .replace(",n", "\tn")
    .encode("utf-16"),
    "old-mac": CLEAN.replace("\n", "\r").encode(),
    "titled": f"Our corrections,\n\n{CLEAN},\n\ntext,ror_id\n".encode(),
    "typed": (
        "Note;ROR ID;Text\n"
        ';000000100;"Zürich Lab, ""North"""\n'
        f"checked; ror.org/000000300 {ror(2).upper()}/ ; Two Places \n"
        ";;Nowhere"
    ).encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_corrections_as_spreadsheets_save_them(tmp_path, content):
    assert values(read(tmp_path, content, "mine.csv"), "correction") == ANSWERS


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Lab,12345678", "'12345678' is no ROR id"),
        ("Lab,nome", "'nome' is no ROR id"),
        (f"Lab, North,{ror(1)}", "put its text in double quotes"),
        (f"Lab;{ror(1)}", "separate its cells"),
        ("Saved on Monday", "no cell for ror_id"),
        (f",{ror(1)}", "no text"),
        (f"NOWHERE,{ror(1)}", "line 4 give one text an id and none"),
    ],
)
def test_a_doubtful_correction_is_set_aside_with_its_line(tmp_path, row, reason):
    *good, bad = read(tmp_path, f"{CLEAN}{row}\n".encode(), "mine.csv")
    assert values(good, "correction") == ANSWERS
    assert isinstance(bad, Record) and (bad.kind, bad.number) == ("unreadable", 6)
    assert reason in bad.reason


@pytest.mark.parametrize(
    ("content", "reason"),
    [(CLEAN + '"Lab,none\n', "unpaired quote in line 6"), ("text,ror_id,text\n", "one column")],
)
def test_a_broken_corrections_file_names_its_fault(tmp_path, content, reason):
    assert reason in damage(read(tmp_path, content.encode(), "mine.csv")).reason


def test_the_dumps_csv_is_passed_over_with_a_word_on_what_to_load(tmp_path):
    (stray,) = read(tmp_path, f"id,name,types\n{ror(1)},A,Other\n".encode(), "ror-data.csv")
    assert "the JSON of the same zip" in stray.reason
