"""Creating the declared tables and views, with their descriptions as comments."""

import duckdb

from crossduck.warehouse.rules import RULES
from crossduck.warehouse.schema.stamp import write_stamp
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import STORED_TABLES, Table
from crossduck.warehouse.views import MACROS, VIEWS, view_query

# Text that seldom repeats is smaller, and written faster, with zstd than with a dictionary.
_UNREPEATED = {"abstract", "abstract_raw", "unstructured", "article_title", "key"}


def create_warehouse(db: duckdb.DuckDBPyConnection, rules: int = RULES) -> None:
    """Make whatever is missing of today's objects."""
    create_tables(db)
    create_views(db)
    write_stamp(db, rules)


def create_tables(db: duckdb.DuckDBPyConnection) -> None:
    """Also adds the columns that a table lacks.

    Keys get no index: it would have to fit in memory. The gate and the merge uphold them.
    """
    db.execute("CREATE SCHEMA IF NOT EXISTS ops")
    for table in STORED_TABLES:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({column_definitions(table)})")
        present = db.sql(f"FROM {table.name}").columns
        for column in table.columns:
            if column.name not in present:
                db.execute(f"ALTER TABLE {table.name} ADD {identifier(column.name)} {column.type}")
        _describe(db, "TABLE", table)


def column_definitions(table: Table) -> str:
    return ", ".join(
        f"{identifier(column.name)} {column.type}"
        + (" USING COMPRESSION zstd" if column.name in _UNREPEATED else "")
        for column in table.columns
    )


def create_views(db: duckdb.DuckDBPyConnection) -> None:
    for macro in MACROS:
        db.execute(macro.sql)
    for view in VIEWS:
        db.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view_query(view.name)}")
        _describe(db, "VIEW", view)


def _describe(db: duckdb.DuckDBPyConnection, kind: str, table: Table) -> None:
    statements = [f"COMMENT ON {kind} {table.name} IS {literal(table.description)}"]
    statements += [
        f"COMMENT ON COLUMN {table.name}.{identifier(column.name)} IS {literal(column.description)}"
        for column in table.columns
    ]
    db.execute(";".join(statements))
