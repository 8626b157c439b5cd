import hashlib
import json
import os
import shutil
import subprocess
from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import crossduck
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.outputs.export.exporting import export_warehouse
from crossduck.warehouse.schema.creation import create_warehouse
from crossduck.warehouse.tables import DATA_TABLES, DERIVED_TABLES
from crossduck.warehouse.views import VIEWS
from tests.support.common import query
from tests.support.exports import manifest, manifest_errors, resources

ROWS = """
    INSERT INTO ops.loads (load_id, command, status) VALUES
        (1, 'load', 'loaded'), (2, 'remove', 'loaded'), (3, 'load', 'undone'),
        (4, 'undo', 'loaded'), (5, 'load', 'loaded'), (6, 'load', 'blocked');
    INSERT INTO works (doi, load_id, published_year, published_date, is_partial, archives) VALUES
        ('10.1/old', 1, 2020, '2020-02-03', false, ['a']),
        ('10.1/restored', 1, 2021, NULL, NULL, NULL),
        ('10.1/back', 5, NULL, NULL, false, NULL);
    INSERT INTO work_references (doi, position, year) VALUES
        ('10.1/old', 1, 1990), ('10.1/old', 2, NULL), ('10.1/back', 1, 1991);
    INSERT INTO work_links (doi, position) VALUES ('10.1/back', 1);
    INSERT INTO ops.reversals VALUES
        (2, '10.1/gone', 'removed'), (2, '10.1/back', 'removed'), (4, '10.1/restored', 'restored');
    INSERT INTO funders (funder_doi, load_id) VALUES ('10.13039/1', 1), ('10.13039/5', 5);
    INSERT INTO retraction_watch (record_id, doi, nature, load_id) VALUES
        (1, '10.1/elsewhere', 'retraction', 1), (2, '10.1/old', 'retraction', 5);
    CREATE TABLE "../My notes" AS SELECT '10.1/old' AS doi, 'read' AS note;
    COMMENT ON COLUMN "../My notes".note IS 'What I did.';
    CREATE SCHEMA marts;
    CREATE TABLE marts.m AS SELECT 1 AS n;
    COMMENT ON COLUMN marts.m.n IS 'A number.';
    CREATE VIEW marts.works AS SELECT doi FROM main.works WHERE published_year = 2020;
    CREATE TABLE marts."A name [too long] for any sheet, 1" AS SELECT 2 AS n;
    CREATE TABLE marts."A name [too long] for any sheet; 2" AS SELECT 3 AS n;
    CREATE TABLE history AS SELECT 4 AS n
"""


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A warehouse after loads, a removal, an undo and a blocked load."""
    home = Home(tmp_path_factory.mktemp("history"))
    with duckdb.connect(home.database) as db:
        create_warehouse(db)
        db.execute(ROWS)
    return home


@pytest.fixture(scope="module")
def partitioned(history, tmp_path_factory):
    folder = tmp_path_factory.mktemp("partitioned") / "out"
    tables = "works,work_references,work_links,work_awards,retractions"
    export_warehouse(history, folder, tables=tables, partition_by="published_year")
    return folder


def values(folder, table, column="doi"):
    return sorted(pq.read_table(folder / f"{table}.parquet")[column].to_pylist())


def test_every_table_and_view_equals_the_warehouse_and_its_manifest(examples_home, tmp_path):
    folder = tmp_path / 'it\'s [1] "Данные" {a}*'
    result = export_warehouse(examples_home, folder)
    listed = resources(folder)
    declared = [table.name for table in (*DATA_TABLES, *DERIVED_TABLES, *VIEWS)]
    assert list(listed) == [name for name in declared if not name.startswith("ops.")]
    assert (result.rows["work_references"], manifest(folder)["load_id"]) == (217, 1)
    for name, resource in listed.items():
        path = folder / resource["path"]
        table = pq.ParquetFile(path).read()
        exported = [tuple(row.values()) for row in table.to_pylist()]
        assert sorted(exported, key=repr) == sorted(query(examples_home, f"FROM {name}"), key=repr)
        assert resource["rows"] == len(exported)
        assert resource["hash"] == f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        fields = resource["schema"]["fields"]
        assert [field["name"] for field in fields if field["description"]] == table.column_names
    assert (
        pq.ParquetFile(folder / "works.parquet").metadata.row_group(0).column(0).compression
        == "ZSTD"
    )
    assert listed["work_awards"]["schema"]["foreignKeys"] == [
        {
            "fields": ["doi", "funder_position"],
            "reference": {"resource": "work_funders", "fields": ["doi", "position"]},
        }
    ]
    assert listed["works"]["schema"]["primaryKey"] == ["doi"]
    assert "foreignKeys" not in listed["retractions"]["schema"]
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.slow
def test_where_takes_child_rows_and_leaves_out_overviews(history, tmp_path):
    where = "doi IN (SELECT doi FROM work_references WHERE year = 1990) -- a comment"
    export_warehouse(history, tmp_path, where=where)
    assert values(tmp_path, "work_references", "position") == [1, 2]
    for table in ("works", "retractions", "retraction_watch"):
        assert values(tmp_path, table) == ["10.1/old"]
    assert values(tmp_path, "work_links") == []
    assert manifest(tmp_path)["crossduck"]["omitted"] == [
        "mended_dois",
        "researchers",
        "statement_coverage",
        "metadata_coverage",
        "journal_metrics",
    ]
    assert {"organizations", "changes"} < set(resources(tmp_path))
    assert not (tmp_path / "journal_metrics.parquet").exists()


@pytest.mark.parametrize(
    ("since", "works", "removed", "funders", "holds"),
    [
        (1, ["10.1/back", "10.1/restored"], ["10.1/gone"], ["10.13039/1", "10.13039/5"], "all"),
        (4, ["10.1/back"], [], ["10.13039/5"], "changes"),
        (5, [], [], [], "changes"),
    ],
)
def test_since_a_load_without_an_export(history, tmp_path, since, works, removed, funders, holds):
    shutil.rmtree(history.root / "exports", ignore_errors=True)
    tables = ["works", "work_references", "funders", "retractions"]
    assert export_warehouse(history, tmp_path, since_load=since, tables=tables).load_id == 5
    assert values(tmp_path, "works") == works
    assert values(tmp_path, "work_references") == works[:1]
    assert values(tmp_path, "removed_dois") == removed
    assert values(tmp_path, "funders", "funder_doi") == funders
    assert resources(tmp_path)["funders"]["holds"] == holds
    # The notice came after the work, whose own load_id is still 1.
    assert values(tmp_path, "retractions") == ["10.1/elsewhere", "10.1/old"]


def test_since_load_within_a_slice(history, tmp_path):
    export_warehouse(history, tmp_path, since_load=1, where="published_year > 0", tables="works")
    assert values(tmp_path, "works") == ["10.1/restored"]


def test_an_export_leaves_an_open_connection_as_it_was(history, tmp_path):
    settings = "SELECT name, value FROM duckdb_settings() ORDER BY name"
    with crossduck.connect(history.root) as db:
        before = db.execute(settings).fetchall()
        result = crossduck.export(str(tmp_path), home=history.root, tables="works")
        assert db.execute(settings).fetchall() == before
    assert result.rows == {"works": 3}


def test_a_query_keeps_its_order_its_sums_and_its_repeated_names(history, tmp_path):
    text = "SELECT doi, doi, sum(9007199254740993) n FROM works GROUP BY ALL ORDER BY 1 DESC;"
    export_warehouse(history, tmp_path, query=text)
    frame = pl.read_parquet(tmp_path / "query.parquet")
    assert frame.columns == ["doi", "doi_1", "n"]
    assert frame.rows() == [(f"10.1/{n}",) * 2 + (2**53 + 1,) for n in ("restored", "old", "back")]


def test_ops_tables_and_the_users_own_stay_inside_the_folder(history, tmp_path):
    folder = tmp_path / "out"
    result = export_warehouse(history, folder, tables=["OPS.loads", " ../my notes", "ops.loads"])
    assert result.rows == {"ops.loads": 6, "../My notes": 1}
    notes = resources(folder)["../My notes"]
    assert notes["schema"]["fields"][1]["description"] == "What I did."
    assert (folder / notes["path"]).resolve().parent == folder
    assert manifest_errors(manifest(folder)) == []


def test_tables_in_a_schema_of_the_users_own(history, tmp_path):
    result = export_warehouse(history, tmp_path, tables='MARTS.m, "marts"."works",main.works')
    assert result.rows == {"marts.m": 1, "marts.works": 1, "works": 3}
    assert values(tmp_path, "marts.works") == ["10.1/old"]
    assert resources(tmp_path)["marts.m"]["schema"]["fields"][0]["description"] == "A number."


def test_every_table_gets_a_sheet_whatever_its_name(history, tmp_path):
    long = [f"marts.A name [too long] for any sheet{end}" for end in (", 1", "; 2")]
    export_warehouse(history, tmp_path, tables=[*long, "history"], format="xlsx")
    book = pd.read_excel(tmp_path / "crossref.xlsx", sheet_name=None)
    sheets = [each["dialect"]["sheetName"] for each in resources(tmp_path).values()]
    assert [book[sheet].n[0] for sheet in sheets] == [2, 3, 4]


YEARS = {
    "works": {"10.1/old": 2020, "10.1/restored": 2021, "10.1/back": None},
    "work_references": {"10.1/old": 2020, "10.1/back": None},
    "work_links": {"10.1/back": None},
    "work_awards": {},
}


@pytest.mark.parametrize("table", YEARS)
def test_partitions_open_with_null_years(partitioned, table):
    in_polars = pl.read_parquet(partitioned / table)
    assert dict(in_polars.select("doi", "published_year").rows()) == YEARS[table]
    in_pandas = pd.read_parquet(partitioned / table)
    assert pd.api.types.is_integer_dtype(in_pandas.published_year)
    years = [None if year is pd.NA else year for year in in_pandas.published_year]
    assert dict(zip(in_pandas.doi, years, strict=True)) == YEARS[table]
    in_duckdb = duckdb.sql(f"SELECT doi, published_year FROM '{partitioned}/{table}/*/*.parquet'")
    assert dict(in_duckdb.fetchall()) == YEARS[table]
    assert resources(partitioned)[table]["rows"] == len(in_polars)


def test_types_in_polars_and_pandas(partitioned):
    schema = pl.read_parquet(partitioned / "works").schema
    assert (schema["published_date"], schema["indexed_at"]) == (pl.Date, pl.Datetime("us"))
    assert (schema["archives"], schema["member_id"]) == (pl.List(pl.String), pl.Int32)
    works = pd.read_parquet(partitioned / "works").set_index("doi")
    assert (works.is_partial.dtype, works.member_id.dtype) == ("boolean", "Int32")
    assert works.published_date["10.1/old"] == date(2020, 2, 3)
    references = pd.read_parquet(partitioned / "work_references")
    assert sorted(references.year.dropna()) == [1990, 1991]
    assert (partitioned / "retractions.parquet").is_file()


@pytest.mark.skipif(
    not os.environ.get("CROSSDUCK_TEST_DUCKDB14"),
    reason="CROSSDUCK_TEST_DUCKDB14 names no Python with DuckDB 1.4",
)
def test_duckdb_14_reads_types_and_partitions(examples_home, partitioned, tmp_path):
    def in_duckdb_14(queries):
        script = """if True:
            import duckdb, json, sys
            assert duckdb.__version__.startswith("1.4.")
            print(json.dumps({name: duckdb.sql(q).fetchall() for name, q in json.load(sys.stdin)}))
        """
        command = [os.environ["CROSSDUCK_TEST_DUCKDB14"], "-c", script]
        answers = json.loads(subprocess.check_output(command, input=json.dumps(queries), text=True))
        return {name: dict(rows) for name, rows in answers.items()}

    export_warehouse(examples_home, tmp_path)
    listed = resources(tmp_path)
    types = "SELECT column_name, column_type FROM (DESCRIBE FROM '{}/{}.parquet')"
    assert in_duckdb_14([(name, types.format(tmp_path, name)) for name in listed]) == {
        name: {field["name"]: field["duckdb_type"] for field in resource["schema"]["fields"]}
        for name, resource in listed.items()
    }
    years = "SELECT doi, try_cast(published_year AS INTEGER) FROM '{}/{}/*/*.parquet'"
    assert in_duckdb_14([(name, years.format(partitioned, name)) for name in YEARS]) == YEARS


@pytest.mark.parametrize(
    ("options", "kind", "expected"),
    [
        ({"tables": "work"}, UsageError, "Did you mean works"),
        ({"tables": "m"}, UsageError, "Did you mean marts.m"),
        ({"tables": ","}, UsageError, "names no table"),
        ({"tables": "journal_metrics", "where": "true"}, UsageError, "cannot cut"),
        ({"tables": "../My notes", "since_load": 1}, UsageError, "cannot cut"),
        ({"since_load": 7}, UsageError, "no load 7"),
        ({"since_load": -1}, UsageError, "no load -1"),
        ({"partition_by": "year"}, UsageError, "only published_year"),
        ({"query": "FROM works", "since_load": 0}, UsageError, "chooses its own rows"),
        ({"query": "SELECT 1", "partition_by": "published_year"}, UsageError, "integer column"),
        ({"query": "DROP TABLE works"}, CrossduckError, "read-only"),
        ({"query": "SELECT doi::INT FROM works"}, CrossduckError, "Could not convert"),
        ({"where": "yaer = 1"}, CrossduckError, "yaer"),
        ({"where": ""}, CrossduckError, "."),
    ],
)
def test_a_bad_request_gets_one_line_and_leaves_nothing(history, tmp_path, options, kind, expected):
    with pytest.raises(kind, match=expected) as error:
        export_warehouse(history, tmp_path / "out", **options)
    assert "\n" not in str(error.value)
    assert list(tmp_path.iterdir()) == []
