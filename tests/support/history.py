"""Going back in a home's history, and checking it against a rebuild."""

import json
import shutil
import tarfile
from pathlib import Path

import duckdb
import pytest

from crossduck.core.home import Home
from crossduck.flows.remove import remove
from crossduck.warehouse.replays.staleness import staleness_of
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.tables import DERIVED_TABLES, HARVEST_OPS_TABLES
from tests.support.common import data_tables, query

WATCH_HEADER = "Record ID,Title,RetractionDate,RetractionDOI,OriginalPaperDOI,RetractionNature\n"
HOMES = Path(__file__).parents[1] / "homes"
USERS_OBJECTS = """
    CREATE TABLE drafted (n INTEGER DEFAULT 7 PRIMARY KEY, note VARCHAR);
    INSERT INTO drafted (note) VALUES ('mine');
    COMMENT ON TABLE drafted IS 'My table'; COMMENT ON COLUMN drafted.n IS 'My column';
    ALTER TABLE works ADD my_note VARCHAR DEFAULT 'unread';
    UPDATE works SET my_note = 'read' WHERE doi = '10.5555/a';
    COMMENT ON COLUMN works.title IS 'My title';
    CREATE MACRO twice(x) AS 2 * x;
    CREATE UNIQUE INDEX my_index ON works (doi)
"""


def assert_users_objects_stand(home):
    assert query(home, "SELECT twice(n), note FROM drafted") == [(14, "mine")]
    notes = query(home, "SELECT DISTINCT doi = '10.5555/a', my_note FROM works ORDER BY 1")
    assert notes == [(False, "unread"), (True, "read")]
    assert query(
        home,
        "SELECT comment FROM duckdb_tables() WHERE comment LIKE 'My %' UNION ALL "
        "SELECT comment FROM duckdb_columns() WHERE comment LIKE 'My %' ORDER BY 1",
    ) == [("My column",), ("My table",), ("My title",)]
    with duckdb.connect(home.database) as db:
        for insert in "drafted (note) VALUES ('twice')", "works (doi) VALUES ('10.5555/a')":
            with pytest.raises(duckdb.ConstraintException):
                db.execute(f"INSERT INTO {insert}")


def unpack(home, version):
    """A kept home of that format. Gives the rows that its release saw."""
    with tarfile.open(HOMES / f"format-{version}.tar.xz") as archive:
        archive.extractall(home.root, filter="data")
    return json.loads((home.root / "expected.json").read_text())


def staleness(home):
    with reading(home) as db:
        return staleness_of(db, home)


def age(home, edits="UPDATE works SET title = upper(title); DELETE FROM work_signals"):
    """As if older rules had cleaned it, and had given what these edits give."""
    with duckdb.connect(home.database) as db:
        db.execute(f"{edits}; UPDATE ops.work_sources SET content_hash = 0")
        for table in "format", "work_sources", "registry_sources":
            db.execute(f"UPDATE ops.{table} SET rules = rules - 1")


def rebuild(home):
    from crossduck.flows.rebuild import rebuild_flow

    return rebuild_flow(str(home.root))


def undo(home, load_id):
    from crossduck.flows.undo import undo_flow

    return undo_flow(str(home.root), load_id)


def drop(home, where):
    return remove(home, where, lambda *_: None)


def assert_rebuild_agrees(home):
    copy = Home(home.root.with_name("from-raw-alone"))
    shutil.rmtree(copy.root, ignore_errors=True)
    shutil.copytree(home.raw, copy.raw)
    # With no database to ask, a rebuild takes it that a killed write went through.
    ((last,),) = query(home, "SELECT max(load_id) FROM ops.loads")
    (copy.journal / f"{last + 1:06}.pending").unlink(missing_ok=True)
    rebuild(copy)
    fresh = data_tables(copy)
    for table, rows in data_tables(home).items():
        assert rows == fresh[table], table
    bookkeeping = ["ops.work_sources", "ops.registry_sources", "ops.replaced", "ops.overwritten"]
    declared = (table.name for table in (*HARVEST_OPS_TABLES, *DERIVED_TABLES))
    for table in ("changes", "ops.set_aside", "ops.reversals", *bookkeeping, *declared):
        sql = f"FROM {table} ORDER BY ALL"
        assert query(copy, sql) == query(home, sql), table


def watch_file(path, *rows):
    lines = [f"{n},T,1/2/2020 0:00,unavailable,{doi},{nature}\n" for n, doi, nature in rows]
    path.write_text(WATCH_HEADER + "".join(lines))
    return path
