"""Giving a file today's tables, columns, views and descriptions. No row is cleaned again."""

import duckdb

from crossduck.warehouse.queries import single_value
from crossduck.warehouse.schema.catalog import objects_of
from crossduck.warehouse.schema.creation import create_warehouse
from crossduck.warehouse.schema.stamp import Stamp, declared_names
from crossduck.warehouse.schema.users_objects import make_way, users_comments
from crossduck.warehouse.tables.history import CHANGES
from crossduck.warehouse.upgrades.inferred_changes import inferred_changes


def migrate(db: duckdb.DuckDBPyConnection, stamp: Stamp) -> None:
    """In the caller's transaction. What is only added follows from the declarations."""
    catalog = single_value(db, "SELECT current_database()")
    comments = users_comments(db, catalog, stamp)
    make_way(db, stamp)
    retired = set(stamp.objects) - set(declared_names())
    if stamp.version < 3:
        retired |= {"ops.derived", "ops.format"}
    for each in objects_of(db, catalog):
        if each.name in retired:
            db.execute(f"DROP {each.kind} {each.path}")
    create_warehouse(db, stamp.rules)
    if CHANGES.name not in stamp.objects:
        db.execute(f"INSERT INTO {CHANGES.name} BY NAME {inferred_changes('true')}")
    for statement in comments:
        db.execute(statement)
