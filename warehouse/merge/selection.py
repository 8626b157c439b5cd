"""A load seen as tables beside the warehouse, for a --where that needs more than one shard."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

from crossduck.core.home import Home
from crossduck.warehouse.condition import QUERY_ERRORS, bad_condition, checked_condition
from crossduck.warehouse.derived import DERIVED
from crossduck.warehouse.derived.refreshing import ALL_WORKS, Transforms, follows_works, refresh
from crossduck.warehouse.merge.incoming import kept_rows, no_rows
from crossduck.warehouse.merge.shard_files import (
    Shard,
)
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.schema import STORED_TABLES
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.views import MACROS, VIEWS, view_query
from crossduck.warehouse.views.changes import CHANGES


def select_works(
    db: duckdb.DuckDBPyConnection,
    shards: Sequence[Shard],
    where: str,
    home: Home,
    target: Path,
    transforms: Transforms,
) -> None:
    """Write the DOIs that match a condition which needs the whole load, or more than the load."""
    with incoming_schema(db, shards, home, transforms if _reads_derived_tables(where) else None):
        query = f"SELECT doi FROM works WHERE {checked_condition(db, where)}"
        try:
            write_parquet(db, query, target)
        except QUERY_ERRORS as error:
            raise bad_condition(str(error)) from None


@contextmanager
def beside_warehouse(db: duckdb.DuckDBPyConnection, home: Home | None) -> Iterator[None]:
    """Make the warehouse, read-only, the default database; an empty one when there is none."""
    with ExitStack() as stack:
        if home and home.database.exists():
            # An open reader has waited for any writer, and keeps the next one out.
            stack.enter_context(reading(home))
            db.execute(f"ATTACH {literal(home.database)} AS warehouse (TYPE duckdb, READ_ONLY)")
            db.execute("USE warehouse")
        else:
            db.execute("ATTACH ':memory:' AS warehouse; USE warehouse; CREATE SCHEMA ops")
            for table in STORED_TABLES:
                db.execute(f"CREATE VIEW {table.name} AS {no_rows(table)}")
        yield
        db.execute("USE memory; DETACH warehouse")


@contextmanager
def incoming_schema(
    db: duckdb.DuckDBPyConnection,
    shards: Sequence[Shard],
    home: Home | None,
    transforms: Transforms | None = None,
) -> Iterator[None]:
    """The work tables, and the views on them, show the load. Other names are the warehouse's.

    Given the transforms, so do the tables that are derived from works.
    """
    remade = [each for each in DERIVED if transforms is not None and follows_works(each)]
    with beside_warehouse(db, home):
        db.execute("ATTACH ':memory:' AS incoming; USE incoming; CREATE SCHEMA ops")
        for table in STORED_TABLES:
            stored = f"FROM warehouse.{table.name}"
            rows = kept_rows(table, shards) if table in WORK_TABLES else stored
            kind = "TABLE" if any(table is each.table for each in remade) else "VIEW"
            db.execute(f"CREATE {kind} {table.name} AS {rows}")
        for macro in MACROS:
            db.execute(macro.sql)
        for view in VIEWS:
            if view is not CHANGES:
                db.execute(f"CREATE VIEW {view.name} AS {view_query(view.name)}")
        for each in remade:
            refresh(db, each, ALL_WORKS, transforms or {})
        db.execute("SET search_path = 'incoming.main,warehouse.main'")
        yield
        db.execute("USE memory; DETACH incoming")


def _reads_derived_tables(where: str) -> bool:
    """Whether a condition may reach one, itself or through views. Words are evidence enough."""
    words = set(re.findall(r"\w+", where.lower()))
    for view in reversed(VIEWS):
        if view.name in words:
            words.update(re.findall(r"\w+", view_query(view.name)))
    return any(each.table.name.split(".")[-1] in words for each in DERIVED if follows_works(each))
