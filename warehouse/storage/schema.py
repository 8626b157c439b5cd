"""Creating the declared tables and views, with their descriptions as comments."""

from collections.abc import Iterable

import duckdb

from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import TABLES, Table
from crossduck.warehouse.views import VIEWS, view_query

# Long text that seldom repeats is smaller, and written faster, with zstd than with a dictionary.
_PROSE = {"abstract", "abstract_raw", "unstructured", "article_title"}


def create_tables(db: duckdb.DuckDBPyConnection, tables: Iterable[Table] = TABLES.values()) -> None:
    """Keys get no index: it would have to fit in memory. The gate and the merge uphold them."""
    db.execute("CREATE SCHEMA IF NOT EXISTS ops")
    for table in tables:
        columns = ", ".join(
            f"{identifier(column.name)} {column.type}"
            + (" USING COMPRESSION zstd" if column.name in _PROSE else "")
            for column in table.columns
        )
        db.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({columns})")
        _describe(db, "TABLE", table)


def create_views(db: duckdb.DuckDBPyConnection) -> None:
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
