import csv
import io
import json
import os
import subprocess
from decimal import Decimal

import duckdb
import pytest
from rich.cells import cell_len

from crossduck.core.errors import CrossduckError
from crossduck.outputs.answers import result_formats
from crossduck.warehouse.storage.snapshot import snapshot
from crossduck.warehouse.user_query import checked_query
from tests.support.common import cli_command, run_cli

STEERING = "SELECT 'a' || chr(27) || '[2J' || chr(155) || chr(8238) || chr(10) || 'ü' AS title"


def printed(text, output, **options):
    with duckdb.connect() as db:
        render = getattr(result_formats, f"{output}_text")
        return "".join(render(db, checked_query(db, text), **options))


def as_json(text):
    return json.loads(printed(text, "json"), parse_constant=pytest.fail, parse_float=Decimal)


def as_csv(text, exact=False):
    return list(csv.reader(io.StringIO(printed(text, "csv", exact=exact), newline="")))


def test_every_type_prints_in_every_format():
    everything = "FROM test_all_types()"
    lowest, highest, nulls = as_json(everything)
    assert lowest["hugeint"] == -(2**127)
    assert highest["dec38_10"] == Decimal("9" * 28 + "." + "9" * 10)
    assert highest["double_array"] == [42, None, None, None, None, -42]
    assert highest["struct_of_arrays"]["a"] == [42, 999, None, None, -42]
    assert set(nulls.values()) == {None}
    assert [
        len(row) for row in as_csv(everything.replace(")", ") SELECT * EXCLUDE 'varchar'"))
    ] == [len(nulls) - 1] * 4
    assert len(printed(everything, "table", width=None).splitlines()) == 5


def test_json_has_no_nan_but_keeps_the_word():
    text = """SELECT 'nan'::DOUBLE a, ['NaN', 'say "inf"'] b, 0.1::FLOAT c, DATE '2024-03-27' d,
        {'info': '-inf'::DOUBLE} e"""
    assert as_json(text) == [
        {
            "a": None,
            "b": ["NaN", 'say "inf"'],
            "c": Decimal("0.1"),
            "d": "2024-03-27",
            "e": {"info": None},
        }
    ]


def test_repeated_column_names_lose_no_value():
    assert as_json("SELECT 1 a, 2 a, 3 a_1") == [{"a": 1, "a_2": 2, "a_1": 3}]


def test_no_rows():
    assert as_json("SELECT 1 a WHERE false") == []
    assert as_csv("SELECT 1 a WHERE false") == [["a"]]
    assert printed("SELECT 1 a WHERE false", "table", width=None) == "a\n-\n"


def test_every_row_of_many_batches_comes_in_order():
    text = "SELECT range AS n FROM range(2500) ORDER BY n DESC; -- a comment"
    expected = list(range(2499, -1, -1))
    assert [row["n"] for row in as_json(text)] == expected
    assert [int(n) for (n,) in as_csv(text)[1:]] == expected
    assert [int(n) for n in printed(text, "table", width=None).split()[2:]] == expected


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "＝", "＋", " =", "\t", "\r"])
def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(start):
    text = f'SELECT \'{start}1,"2"\' AS "=name", -5 n, -1.5 d'
    assert as_csv(text) == [["'=name", "n", "d"], [f'\'{start}1,"2"', "-5", "-1.5"]]
    assert as_csv(text, exact=True) == [["=name", "n", "d"], [f'{start}1,"2"', "-5", "-1.5"]]


def test_csv_tells_null_from_empty_and_writes_lists_as_json():
    assert printed("SELECT NULL a, '' b, ['x'] c", "csv", exact=True) == 'a,b,c\n,"","[""x""]"\n'
    assert as_csv("SELECT NULL a") == [["a"], [""]]


def test_control_characters_cannot_steer_a_terminal():
    assert printed(STEERING, "table", width=None).splitlines()[2] == r"a\x1b[2J\x9b\u202e\nü"
    assert printed(STEERING, "json").replace("\n", "").isprintable()
    assert as_json(STEERING) == [{"title": "a\x1b[2J\x9b\u202e\nü"}]


@pytest.mark.parametrize("columns", [2, 30])
def test_a_narrow_terminal_loses_no_character(columns):
    text = "SELECT " + ", ".join(f"repeat('字 x', 90) c{n}" for n in range(columns))
    table = printed(text, "table", width=60)
    assert table.count("字") == table.count("x") == 90 * columns
    if columns == 2:
        assert max(map(cell_len, table.splitlines())) <= 60


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DESCRIBE works", "published_year"),
        ("SHOW TABLES", "work_references"),
        ("PIVOT (SELECT type FROM works) ON type", "journal-article"),
        ("EXPLAIN FROM works", "works"),
        ("PRAGMA version", "library_version"),
    ],
)
def test_statements_that_read(examples_home, text, expected):
    with snapshot(examples_home) as db:
        assert expected in "".join(result_formats.table_text(db, checked_query(db, text), None))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM wroks", 'Did you mean "works"'),
        ("FROM db", "does not exist"),
        ("SELECT title::INT FROM works", "Could not convert"),
        ("SELECT ?", "param"),
        ("DELETE FROM works", "read-only"),
        ("EXPLAIN ANALYZE DELETE FROM works", "read-only"),
        ("COPY works TO 'works.csv'", "crossduck export"),
        ("SELECT 1; SELECT 2", "2 statements"),
        ("", "0 statements"),
    ],
)
def test_bad_sql_gets_one_line(examples_home, text, expected):
    with pytest.raises(CrossduckError, match=expected) as error, snapshot(examples_home) as db:
        list(result_formats.json_text(db, checked_query(db, text)))
    assert "\n" not in str(error.value)


def test_the_command_prints_nothing_but_one_line_for_a_failure(examples_home, home):
    for done in (run_cli(examples_home, "sql", "FROM wroks"), run_cli(home, "sql", "FROM works")):
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


@pytest.mark.parametrize("output", ["table", "csv", "json"])
def test_an_endless_result_streams_and_a_closed_pipe_is_quiet(examples_home, output):
    arguments = cli_command(examples_home, "sql", "FROM range(1000000000000)", "--format", output)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"range" in process.stdout.read(100)
            process.stdout.close()
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


def test_reading_commands_import_no_heavy_library(examples_home, tmp_path):
    """Besides being slow, importing polars stops Ctrl-C from breaking a blocking read."""
    for arguments, expected in [
        (["sql", "-", "--format", "json"], '{"n":5}'),
        (["show", "10.1007/s10586-024-04959-6"], "work_references"),
        (["export", str(tmp_path / "out"), "--where", "true"], "217 rows"),
        (["report", str(tmp_path / "overview.html")], "overview.html"),
    ]:
        done = subprocess.run(
            cli_command(examples_home, *arguments),
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
            input="SELECT count(*) n FROM works;\n",
            capture_output=True,
            text=True,
        )
        assert expected in done.stdout
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "duckdb" in imported
        assert not imported & {"pandas", "polars", "prefect", "great_expectations"}
        assert ("vl_convert" in imported) == (arguments[0] == "report")
