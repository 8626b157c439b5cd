"""Homes of every released format open whole; a newer one is refused untouched."""

import dataclasses
import json
import os
import re
import subprocess
import tarfile

import duckdb
import pytest

from crossduck import CrossduckError
from crossduck.warehouse.storage import migrations, schema
from crossduck.warehouse.tables import TABLES, Column, Table
from crossduck.warehouse.views import VIEWS
from tests.keep_home import ADDRESS, HOMES, contents
from tests.support.common import query, work

FORMATS = range(1, migrations.FORMAT_VERSION + 1)
LAYOUT = """
    SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
    WHERE NOT internal AND table_name NOT IN ('mine', 'my_works')
    UNION ALL SELECT schema_name, view_name, NULL, sql FROM duckdb_views()
    WHERE NOT internal AND view_name <> 'my_works' ORDER BY ALL
"""


def unpack(home, version=FORMATS[-1]):
    with tarfile.open(HOMES / f"format-{version}.tar.xz") as archive:
        archive.extractall(home.root, filter="data")
    return json.loads((home.root / "expected.json").read_text())


def layout(home):
    """DuckDB keeps a view's EXCLUDE list as a set, and prints it in any order."""

    def in_order(listed):
        return ", ".join(sorted(listed[0].split(", ")))

    rows = query(home, LAYOUT)
    return [(*row[:3], re.sub(r"(?<=EXCLUDE \()[^)]*", in_order, row[3])) for row in rows]


def all_bytes(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("version", FORMATS)
def test_a_kept_home_opens_whole_rebuilds_and_loads(load, home, examples_home, version):
    from crossduck.flows.rebuild import rebuild_flow

    expected = unpack(home, version)
    assert contents(home, expected["columns"]) == expected["rows"]
    assert layout(home) == layout(examples_home)
    # Fails when a new polars hashes rows differently, which would rewrite every work once.
    assert load(work("10.5555/b")).counts["works_unchanged"] == 1
    rebuild_flow(str(home.root))
    assert contents(home, expected["columns"]) == expected["rows"]
    assert query(home, "SELECT count(*) FROM mine, my_works") == [(len(expected["rows"]["works"]),)]


@pytest.mark.parametrize("version", FORMATS[1:])
def test_a_kept_home_sends_the_message_that_waits(load, home, webhook, monkeypatch, version):
    unpack(home, version)
    monkeypatch.setenv(ADDRESS, webhook.url)
    load(work("10.5555/b"))
    [(title, body)] = webhook.taken()
    assert "retracted" in title and "10.5555/placed" in body
    assert query(
        home, "SELECT source FROM affiliations WHERE doi = '10.5555/placed' ORDER BY 1"
    ) == [
        ("corrected",),
        ("matched",),
    ]


@pytest.mark.slow
def test_opening_an_older_home_migrates_it_wholly_or_not_at_all(home, monkeypatch):
    expected = unpack(home)
    query(home, "SELECT 1")
    old = migrations.FORMAT_VERSION
    steps = {
        old: lambda db: db.execute("ALTER TABLE works ADD COLUMN novelty INTEGER DEFAULT 3"),
        old + 1: lambda db: db.execute("SELECT error('halfway')"),
    }
    with monkeypatch.context() as later_release:
        later_release.setattr(migrations, "FORMAT_VERSION", old + 2)
        later_release.setattr(migrations, "MIGRATIONS", steps)
        with pytest.raises(duckdb.Error, match="halfway"):
            query(home, "SELECT 1")
    assert query(home, "FROM duckdb_columns() WHERE column_name = 'novelty'") == []

    monkeypatch.setattr(migrations, "FORMAT_VERSION", old + 2)
    monkeypatch.setattr(migrations, "MIGRATIONS", {old: steps[old]})
    assert query(home, "SELECT DISTINCT novelty, f.version FROM works, ops.format f") == [
        (3, old + 2)
    ]
    assert contents(home, expected["columns"]) == expected["rows"]


@pytest.mark.slow
def test_a_declared_column_or_table_reaches_an_older_home_by_itself(home, monkeypatch):
    expected = unpack(home)
    query(home, "SELECT 1")
    novelty = Column("novelty", "INTEGER", "How new it is.")
    wider = dataclasses.replace(TABLES["works"], columns=(*TABLES["works"].columns, novelty))
    added = Table("novelties", "New things.", ("novelty",), (novelty,), parent=None)
    monkeypatch.setattr(schema, "STORED_TABLES", (*schema.STORED_TABLES, wider, added))
    assert query(home, "SELECT DISTINCT novelty FROM my_works UNION ALL FROM novelties") == [
        (None,)
    ]
    assert contents(home, expected["columns"]) == expected["rows"]


def test_a_newer_home_is_refused_untouched(load, home):
    unpack(home)
    with duckdb.connect(home.database) as db:
        db.execute("UPDATE ops.format SET version = ?", [migrations.FORMAT_VERSION + 1])
    before = all_bytes(home)
    for attempt in (lambda: query(home, "SELECT 1"), lambda: load(work("10.5555/x"))):
        with pytest.raises(CrossduckError, match="Upgrade crossduck"):
            attempt()
    assert all_bytes(home) == before


def test_duckdb_1_4_reads_every_table_and_view(examples_home):
    if not (python := os.environ.get("CROSSDUCK_TEST_DUCKDB14")):
        pytest.skip("CROSSDUCK_TEST_DUCKDB14 names no Python with DuckDB 1.4")
    names = [each.name for each in (*schema.STORED_TABLES, *VIEWS)]
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); "
        "rows = [db.sql('FROM ' + name).fetchall() for name in sys.argv[2:]]; "
        "print(duckdb.__version__[:3], *map(len, rows))"
    )
    printed = subprocess.check_output([python, "-c", script, examples_home.database, *names])
    counts = [str(query(examples_home, f"SELECT count(*) FROM {name}")[0][0]) for name in names]
    assert printed.decode().split() == ["1.4", *counts]
