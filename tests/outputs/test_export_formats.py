import csv
import json
from datetime import date, datetime

import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest

import crossduck
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.outputs.export import parquet, plan, sheets
from crossduck.outputs.export.exporting import export_warehouse
from crossduck.warehouse.schema.creation import create_warehouse
from tests.support.common import EXAMPLES, data_tables, indexed_on, query, work
from tests.support.exports import contents, data_errors, manifest, manifest_errors, resources

KINDS = {
    "parquet": {},
    "partitioned": {"partition_by": "published_year"},
    "changes": {"since_load": 0, "partition_by": "published_year"},
    "query": {"query": "SELECT type, sum(reference_count / 7) FROM works GROUP BY ALL"},
    "csv": {"format": "csv"},
    "xlsx": {"format": "xlsx", "tables": "works,work_links,funding"},
    "jsonl": {"format": "jsonl", "since_load": 0},
}
# Frictionless's reader of Parquet measures no file, and takes no list for an array.
BEYOND_ITS_PARQUET_READER = ("byte-count", "hash-count", "type-error")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_a_valid_data_package_and_the_same_each_time(examples_home, tmp_path, kind):
    first, second = tmp_path / "first", tmp_path / "second"
    # Frictionless reads Parquet slowly. CSV holds every table to its schema.
    few = (
        {"tables": "works,work_links,retractions"}
        if kind in ("parquet", "partitioned", "changes")
        else {}
    )
    for folder in (first, second):
        export_warehouse(examples_home, folder, **KINDS[kind] | few)
    assert contents(first) == contents(second)
    [(loaded_at,)] = query(examples_home, "SELECT date_trunc('second', finished_at) FROM ops.loads")
    assert manifest(first)["created"] == f"{loaded_at.isoformat()}+00:00"
    assert manifest_errors(manifest(first)) == []
    assert data_errors(first, () if "format" in KINDS[kind] else BEYOND_ITS_PARQUET_READER) == []


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("kind", "most_sorted", "tables"),
    [
        ("parquet", 0, None),
        ("parquet", 50_000, "works,work_references"),
        ("partitioned", 0, "works,work_references,citations"),
        ("partitioned", 50_000, "works,work_contributors"),
        ("query", 0, None),
    ],
)
def test_real_works_give_the_same_bytes_on_any_number_of_threads(
    real_home, tmp_path, monkeypatch, kind, most_sorted, tables
):
    monkeypatch.setattr(plan, "_MOST_SORTED", most_sorted)
    for megabytes in ("256", "2048"):
        monkeypatch.setenv("CROSSDUCK_LOAD_DATABASE_MEGABYTES", megabytes)
        export_warehouse(real_home, tmp_path / megabytes, tables=tables, **KINDS[kind])
    assert manifest(tmp_path / "256") == manifest(tmp_path / "2048")
    assert manifest_errors(manifest(tmp_path / "256")) == []


@pytest.mark.real_data
def test_the_stated_keys_hold_for_real_works(real_home, tmp_path):
    export_warehouse(real_home, tmp_path)
    for name, resource in resources(tmp_path).items():
        if key := ", ".join(f'"{each}"' for each in resource["schema"].get("primaryKey", ())):
            rows = f"SELECT {key} FROM '{tmp_path / resource['path']}'"
            whole = duckdb.sql(f"SELECT DISTINCT * FROM ({rows}) WHERE COLUMNS(*) IS NOT NULL")
            assert len(whole) == resource["rows"], name


@pytest.mark.parametrize(("abstract_bytes", "groups"), [(10, 1), (100, 3)])
def test_long_texts_get_smaller_row_groups(home, tmp_path, monkeypatch, abstract_bytes, groups):
    monkeypatch.setattr(parquet, "_MOST_COLUMN_BYTES", 250_000)
    home.root.mkdir()
    with duckdb.connect(home.database) as db:
        create_warehouse(db)
        rows = f"SELECT range AS doi, repeat('a', {abstract_bytes}) AS abstract FROM range(6000)"
        db.execute(f"INSERT INTO works BY NAME {rows}")
    export_warehouse(home, tmp_path / "a.parquet", tables="works")
    assert pq.ParquetFile(tmp_path / "a.parquet").num_row_groups == groups


def cells(home, folder, text):
    export_warehouse(home, folder / "a.xlsx", query=text)
    return openpyxl.load_workbook(folder / "a.xlsx")


def test_a_workbook_has_its_tables_and_describes_them(examples_home, tmp_path):
    result = export_warehouse(examples_home, tmp_path / "a.XLSX", tables="works,work_references")
    assert list(tmp_path.iterdir()) == [result.folder]
    book = openpyxl.load_workbook(result.folder)
    assert book.sheetnames == ["works", "work_references", "columns"]
    assert {sheet.freeze_panes for sheet in book} == {"A2"}
    header, *rows = book["works"].values
    picked = [header.index(name) for name in ("doi", "published_date", "created_at", "member_id")]
    assert [tuple(row[index] for index in picked) for row in rows] == query(
        examples_home,
        "SELECT doi, published_date::TIMESTAMP, created_at, member_id FROM works ORDER BY 1",
    )
    assert book["work_references"].max_row == 218
    assert ("works", "volume", "VARCHAR", "Volume.") in book["columns"].values


@pytest.mark.parametrize(
    ("sql", "value", "kind"),
    [
        ("'=1+1'", "=1+1", "s"),
        ("'{=A1}'", "{=A1}", "s"),
        ("'#N/A'", "#N/A", "s"),
        ("'007'", "007", "s"),
        ("'<r><t>a & b</t></r>'", "<r><t>a & b</t></r>", "s"),
        ("'https://doi.org/10.1/a'", "https://doi.org/10.1/a", "s"),
        ("999999999999999", 999999999999999, "n"),
        ("9007199254740993", "9007199254740993", "s"),
        ("-1.50", -1.5, "n"),
        ("0.1::FLOAT", 0.1, "n"),
        ("'nan'::DOUBLE", "nan", "s"),
        ("true", True, "b"),
        ("NULL", None, "n"),
        ("DATE '1900-03-01'", datetime(1900, 3, 1), "d"),
        ("DATE '1665-03-06'", date(1665, 3, 6).isoformat(), "s"),
        ("TIMESTAMPTZ '2020-01-01 01:02:03+01'", datetime(2020, 1, 1, 0, 2, 3), "d"),
        ("[{a: 'ü'}]", '[{"a":"ü"}]', "s"),
    ],
)
def test_a_cell_keeps_its_value(examples_home, tmp_path, sql, value, kind):
    sheet = cells(examples_home, tmp_path, f'SELECT {sql} AS "=x"')["query"]
    assert (sheet["A1"].value, sheet["A1"].data_type) == ("=x", "s")
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["A2"].hyperlink) == (value, kind, None)


def test_a_text_too_long_for_a_cell_goes_on_in_another_sheet(examples_home, tmp_path, caplog):
    book = cells(examples_home, tmp_path, "SELECT repeat('a', 32767) a, repeat('😀', 40000) b")
    [(fitting, start)] = list(book["query"].values)[1:]
    rest = list(book["long_texts"].values)[1:]
    assert fitting == "a" * 32767
    assert {row[:3] for row in rest} == {("query", 2, "b")}
    assert start.partition(" [")[0] + "".join(row[3] for row in rest) == "😀" * 40000
    assert "long_texts" in caplog.text


def test_more_rows_than_a_sheet_holds_are_refused(examples_home, tmp_path, monkeypatch):
    with pytest.raises(CrossduckError, match=r"query has 1,048,576 rows .* holds 1,048,575"):
        cells(examples_home, tmp_path, "FROM range(1048576)")
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setattr(sheets, "SHEET_ROWS", 4)
    assert cells(examples_home, tmp_path, "FROM range(3)")["query"].max_row == 4


def test_a_workbook_replaces_only_an_untouched_export(examples_home, tmp_path):
    cells(examples_home, tmp_path, "SELECT 1")
    cells(examples_home, tmp_path, "SELECT 2").save(tmp_path / "a.xlsx")
    before = contents(tmp_path)
    with pytest.raises(CrossduckError, match="saved since"):
        cells(examples_home, tmp_path, "SELECT 3")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("exact", "guard"), [(False, "'"), (True, "")])
def test_csv_guards_text_and_nothing_else(examples_home, tmp_path, exact, guard):
    text = """SELECT '=1' AS "@a", '＝2' b, -3 c, 'x,"y"' || chr(10) d, ['é'] e, NULL f,
        TIMESTAMP '2020-01-02 03:04:05' g"""
    export_warehouse(examples_home, tmp_path, query=text, format="csv", exact=exact)
    with (tmp_path / "query.csv").open(encoding="utf-8", newline="") as file:
        header, row = csv.reader(file)
    assert header == [f"{guard}@a", *"bcdefg"]
    assert row == [f"{guard}=1", f"{guard}＝2", "-3", 'x,"y"\n', '["é"]', "", "2020-01-02T03:04:05"]
    assert data_errors(tmp_path) == []


def test_csv_is_valid_whatever_the_types_of_a_query(examples_home, tmp_path):
    text = """SELECT INTERVAL 3 DAY, -INTERVAL '1 month 2 hours', [INTERVAL 1 DAY],
        age(DATE '2020-01-01', DATE '2018-03-04'), TIME '01:02:03.5', TIMETZ '01:02:03+01',
        TIMESTAMPTZ '2020-01-02 03:04:05+01', TIMESTAMP_NS '2020-01-02 03:04:05.123456789',
        'nan'::DOUBLE, '-inf'::FLOAT, 1.50, 'a'::BLOB, '01'::BIT, uuid(), MAP {1: 2}, (1, 2)"""
    export_warehouse(examples_home, tmp_path, query=text, format="csv")
    assert "\n3 days," in (tmp_path / "query.csv").read_text()
    assert data_errors(tmp_path) == []


def test_csv_keeps_a_row_that_is_one_null(examples_home, tmp_path):
    export_warehouse(examples_home, tmp_path, query="SELECT NULL::INT AS a", format="csv")
    assert (tmp_path / "query.csv").read_text() == 'a\n""\n'


def test_json_lines_are_the_current_records_and_load_to_the_same_rows(load, home, tmp_path):
    newer = work("10.5555/a", indexed=indexed_on(2), unheard_of={"x": 1.10})
    load(EXAMPLES, work("10.5555/a"), work("10.5555/b"))
    load(newer, work("10.5555/b", indexed=indexed_on(-1), title=["Older"]))
    assert export_warehouse(home, tmp_path / "out", format="jsonl").rows == {"works": 7}
    lines = (tmp_path / "out" / "works.jsonl").read_text(encoding="utf-8").splitlines()
    assert json.dumps(newer) in lines
    sent = [json.loads(path.read_bytes())["message"] for path in EXAMPLES.iterdir()]
    assert sorted(map(json.loads, lines), key=str) == sorted(
        [*sent, newer, work("10.5555/b")], key=str
    )
    other = Home(tmp_path / "other")
    crossduck.load(tmp_path / "out", home=other.root)
    assert data_tables(other, load_ids=False) == data_tables(home, load_ids=False)

    home.settings_file.write_text("[limits]\nrecord_megabytes = 0.0001\n")
    export_warehouse(home, tmp_path / "out", format="jsonl", where="doi LIKE '%/a'")
    assert (tmp_path / "out" / "works.jsonl").read_text() == json.dumps(newer) + "\n"
    for path in home.raw.glob("??/*"):
        path.unlink()
    with pytest.raises(CrossduckError, match="is missing"):
        export_warehouse(home, tmp_path / "out", format="jsonl")


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("out", {"format": "xls"}, "takes parquet, csv, xlsx, jsonl"),
        ("out", {"format": "jsonl", "tables": "funding"}, "whole records"),
        ("out", {"format": "jsonl", "query": "FROM works"}, "whole records"),
        ("out", {"format": "csv", "partition_by": "published_year"}, "Only Parquet"),
        ("out", {"exact": True}, "only to CSV"),
        ("out.bib", {"tables": "funding"}, "whole records"),
        ("out.txt", {}, "--format wos"),
        ("out.json", {}, "No .json file"),
        ("out.xlsx", {"format": "csv"}, "cannot hold csv"),
    ],
)
def test_options_that_do_not_go_together(home, tmp_path, name, options, expected):
    with pytest.raises(UsageError, match=expected):
        export_warehouse(home, tmp_path / name, **options)
