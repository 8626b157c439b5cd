"""A load seen as tables beside the warehouse, for a --where that needs more than one shard."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from crossduck.warehouse.merge.incoming import kept_rows
from crossduck.warehouse.merge.shard_files import Shard
from crossduck.warehouse.patches.patch import Patch
from crossduck.warehouse.patches.preview import Preview, previewing
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.tables import DERIVED_TABLES, WORK_TABLES
from crossduck.warehouse.tables.derived import ALIASES, DERIVED, Derived
from crossduck.warehouse.views import VIEWS, view_query
from crossduck.warehouse.views.changes import CHANGES
from crossduck.warehouse.where.condition import QUERY_ERRORS, bad_condition, checked_condition

# Adds the patches of these derived tables to a preview.
Derive = Callable[[Preview, list[Derived]], None]


def select_works(
    db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], where: str, target: Path, derive: Derive
) -> None:
    """Write the DOIs that match a condition which needs the whole load, or more than the load."""
    with incoming_schema(db, shards, lambda preview: derive(preview, _derived_reached(where))):
        query = f"SELECT doi FROM works WHERE {checked_condition(db, where)}"
        try:
            write_parquet(db, query, target)
        except QUERY_ERRORS as error:
            raise bad_condition(str(error)) from None


@contextmanager
def incoming_schema(
    db: duckdb.DuckDBPyConnection,
    shards: Sequence[Shard],
    complete: Callable[[Preview], None] = lambda _: None,
) -> Iterator[None]:
    """The tables of works and their views show the load. Other names are the warehouse's."""
    patches = [Patch(table, added=f"({kept_rows(table, shards)})") for table in WORK_TABLES]
    of_works = [*WORK_TABLES, *(table for table in DERIVED_TABLES if table.parent)]
    with previewing(db, patches, blank=of_works) as preview:
        complete(preview)
        for view in VIEWS:
            if view is not CHANGES:
                db.execute(f"CREATE VIEW {view.name} AS {view_query(view.name)}")
        db.execute(f"SET search_path = 'preview.main,{preview.catalog}.main'")
        yield


def _derived_reached(where: str) -> list[Derived]:
    """Those that a condition may read, itself or through others. Words are evidence enough."""
    words = set(re.findall(r"\w+", where.lower()))
    for view in reversed(VIEWS):
        if view.name in words:
            words.update(re.findall(r"\w+", view_query(view.name)))
    names = {table.name for table in DERIVED_TABLES if table.name.split(".")[-1] in words}
    for each in reversed(DERIVED):
        if each.table.name in names:
            names.update(source.name for source in each.inputs)
    # No work is set aside before it has arrived.
    return [each for each in DERIVED if each.table.name in names and each.table is not ALIASES]
