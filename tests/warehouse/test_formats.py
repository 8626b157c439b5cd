"""Homes of every released format open whole; a newer one is refused untouched."""

import os
import re
import shutil
import subprocess

import duckdb
import pytest

from crossduck import CrossduckError
from crossduck.flows.compact import compact
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.schema.stamp import FORMAT_VERSION
from crossduck.warehouse.tables import STORED_TABLES
from crossduck.warehouse.views import VIEWS
from tests.keep_home import ADDRESS, contents
from tests.support.common import query, work
from tests.support.history import (
    HOMES,
    USERS_OBJECTS,
    assert_rebuild_agrees,
    assert_users_objects_stand,
    staleness,
    undo,
    unpack,
)

FORMATS = range(1, len(list(HOMES.glob("format-*"))) + 1)
LAYOUT = """
    SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
    WHERE NOT internal AND table_name NOT IN ('mine', 'my_works', 'drafted')
        AND column_name <> 'my_note'
    UNION ALL SELECT schema_name, view_name, NULL, sql FROM duckdb_views()
    WHERE NOT internal AND view_name <> 'my_works' ORDER BY ALL
"""


def layout(home):
    """DuckDB keeps a view's EXCLUDE and REPLACE lists as sets, and prints them in any order."""

    def in_order(listed):
        return ", ".join(sorted(listed[0].split(", ")))

    rows = query(home, LAYOUT)
    lists = r"(?<=EXCLUDE \()[^)]*|(?<=REPLACE \().*? AS \w+(?=\))"
    return [(*row[:3], re.sub(lists, in_order, row[3])) for row in rows]


def all_bytes(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("version", FORMATS)
def test_a_kept_home_is_read_whole_and_untouched(home, version):
    expected = unpack(home, version)
    before = all_bytes(home)
    assert contents(home, expected["columns"]) == expected["rows"]
    assert query(home, "SELECT count(*) FROM mine, my_works") == [(len(expected["rows"]["works"]),)]
    assert all_bytes(home) == before


@pytest.mark.parametrize("version", FORMATS)
def test_a_kept_home_upgrades_to_fresh_rows_and_can_undo_and_compact(
    load, home, examples_home, version
):
    expected = unpack(home, version)
    with duckdb.connect(home.database) as db:
        db.execute(USERS_OBJECTS)
    assert load(work("10.5555/b")).counts["works_unchanged"] == 1
    assert not staleness(home)
    assert layout(home) == layout(examples_home)
    # Today's rules correct none of these records.
    kept = {name: names for name, names in expected["columns"].items() if name != "changes"}
    for name, rows in contents(home, kept).items():
        assert rows == expected["rows"][name], name
    assert_rebuild_agrees(home)

    undo(home, 8)
    assert query(home, "FROM works WHERE doi = '10.5555/synced'") == []
    compact(home)
    assert_rebuild_agrees(home)
    assert_users_objects_stand(home)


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


@pytest.mark.parametrize("newer", [f"version = {FORMAT_VERSION + 1}", f"rules = {RULES + 1}"])
def test_a_newer_home_is_refused_untouched(load, home, examples_home, newer):
    shutil.copytree(examples_home.root, home.root)
    with duckdb.connect(home.database) as db:
        db.execute(f"UPDATE ops.format SET {newer}")
    before = all_bytes(home)
    for attempt in (lambda: query(home, "SELECT 1"), lambda: load(work("10.5555/x"))):
        with pytest.raises(CrossduckError, match="Upgrade crossduck"):
            attempt()
    assert all_bytes(home) == before


def test_duckdb_1_4_reads_every_table_and_view(examples_home):
    if not (python := os.environ.get("CROSSDUCK_TEST_DUCKDB14")):
        pytest.skip("CROSSDUCK_TEST_DUCKDB14 names no Python with DuckDB 1.4")
    names = [each.name for each in (*STORED_TABLES, *VIEWS)]
    script = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); "
        "rows = [db.sql('FROM ' + name).fetchall() for name in sys.argv[2:]]; "
        "print(duckdb.__version__[:3], *map(len, rows))"
    )
    printed = subprocess.check_output([python, "-c", script, examples_home.database, *names])
    counts = [str(query(examples_home, f"SELECT count(*) FROM {name}")[0][0]) for name in names]
    assert printed.decode().split() == ["1.4", *counts]
