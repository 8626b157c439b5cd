"""Going back in a home's history, and checking it against a rebuild."""

import shutil

from crossduck.core.home import Home
from crossduck.flows.remove import remove
from crossduck.warehouse.tables import HARVEST_OPS_TABLES
from tests.support.common import data_tables, query

WATCH_HEADER = "Record ID,Title,RetractionDate,RetractionDOI,OriginalPaperDOI,RetractionNature\n"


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
    rebuild(copy)
    assert data_tables(copy) == data_tables(home)
    bookkeeping = ["ops.work_sources", "ops.registry_sources", "ops.replaced", "ops.overwritten"]
    for table in ("changes", *bookkeeping, *(table.name for table in HARVEST_OPS_TABLES)):
        sql = f"FROM {table} ORDER BY ALL"
        assert query(copy, sql) == query(home, sql), table


def watch_file(path, *rows):
    lines = [f"{n},T,1/2/2020 0:00,unavailable,{doi},{nature}\n" for n, doi, nature in rows]
    path.write_text(WATCH_HEADER + "".join(lines))
    return path
