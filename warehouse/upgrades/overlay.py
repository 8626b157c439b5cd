"""Reading a file of an earlier release through today's tables and views, without writing to it."""

import duckdb

from crossduck.warehouse.schema.creation import create_views
from crossduck.warehouse.schema.stamp import Stamp
from crossduck.warehouse.schema.users_objects import copy_definitions
from crossduck.warehouse.tables import STORED_TABLES
from crossduck.warehouse.tables.history import CHANGES
from crossduck.warehouse.upgrades.inferred_changes import inferred_changes


def create_overlay(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> None:
    """Fill the empty database in use with views of `held`, users' objects included."""
    for table, source in reversed(copy_definitions(db, held, stamp).items()):
        db.execute(f"DROP TABLE {table.path}; CREATE VIEW {table.path} AS FROM {source}")
    show_tables(db, held, stamp)
    create_views(db)


def show_tables(db: duckdb.DuckDBPyConnection, held: str, stamp: Stamp) -> None:
    """A table that `held` lacks is empty, and a column that it lacks is null."""
    db.execute("CREATE SCHEMA IF NOT EXISTS ops")
    for table in STORED_TABLES:
        rows = f" UNION ALL BY NAME FROM {held}.{table.name}" if table.name in stamp.objects else ""
        db.execute(f"CREATE VIEW {table.name} AS ({table.no_rows}){rows}")
    if CHANGES.name not in stamp.objects:
        rows = f"({CHANGES.no_rows}) UNION ALL BY NAME ({inferred_changes('true')})"
        db.execute(f"CREATE OR REPLACE VIEW {CHANGES.name} AS {rows}")
