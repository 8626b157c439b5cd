"""Creating the declared tables and views, with their descriptions as comments."""

import hashlib

import duckdb

from crossduck.warehouse.derived import DERIVED_TABLES
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import TABLES, Table
from crossduck.warehouse.views import MACROS, VIEWS, view_query

STORED_TABLES = (*TABLES.values(), *DERIVED_TABLES)
# Text that seldom repeats is smaller, and written faster, with zstd than with a dictionary.
_UNREPEATED = {"abstract", "abstract_raw", "unstructured", "article_title", "key"}


def create_tables(
    db: duckdb.DuckDBPyConnection,
) -> None:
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


def declarations_digest() -> str:
    """Changes with any table, column, view or description."""
    macros = [macro.sql for macro in MACROS]
    declared = (STORED_TABLES, VIEWS, [view_query(view.name) for view in VIEWS], macros)
    return hashlib.sha256(repr(declared).encode()).hexdigest()[:16]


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
