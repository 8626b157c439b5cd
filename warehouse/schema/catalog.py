"""Listing the objects of an attached database."""

from typing import NamedTuple

import duckdb

from crossduck.warehouse.sqltext import identifier

# As declarations name a table: without the schema main.
DECLARED_NAME = "if(schema_name = 'main', '', schema_name || '.') || table_name"


class CatalogObject(NamedTuple):
    # As DROP and COMMENT ON call it.
    kind: str
    schema: str
    table_name: str
    name: str
    comment: str | None

    @property
    def path(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.table_name)}"


class CatalogColumn(NamedTuple):
    table: str
    name: str
    type: str
    default: str | None
    is_nullable: bool
    comment: str | None


def objects_of(db: duckdb.DuckDBPyConnection, catalog: str) -> list[CatalogObject]:
    """In order of creation, so that a table comes after those that its foreign keys name."""
    query = f"""
        SELECT kind, schema_name, table_name, {DECLARED_NAME}, comment FROM (
            SELECT 'TABLE' AS kind, database_name, schema_name, table_name, comment,
                table_oid AS oid
            FROM duckdb_tables()
            UNION ALL
            SELECT 'VIEW', database_name, schema_name, view_name, comment, view_oid
            FROM duckdb_views() WHERE NOT internal
            UNION ALL
            SELECT DISTINCT if(function_type = 'macro', 'MACRO', 'MACRO TABLE'), database_name,
                schema_name, function_name, comment, function_oid
            FROM duckdb_functions() WHERE NOT internal
        )
        WHERE database_name = ? ORDER BY oid
    """
    return [CatalogObject(*row) for row in db.execute(query, [catalog]).fetchall()]


def columns_of(db: duckdb.DuckDBPyConnection, catalog: str) -> list[CatalogColumn]:
    """Without generated ones, which take no values."""
    query = f"""
        SELECT {DECLARED_NAME}, column_name, data_type, column_default, is_nullable, comment
        FROM duckdb_columns() WHERE database_name = ? AND NOT is_generated ORDER BY column_index
    """
    return [CatalogColumn(*row) for row in db.execute(query, [catalog]).fetchall()]


def indexes_of(db: duckdb.DuckDBPyConnection, catalog: str) -> dict[str, tuple[str, str]]:
    """By each index's path: its table, and the statement that makes it."""
    query = (
        f"SELECT schema_name, index_name, {DECLARED_NAME}, sql FROM duckdb_indexes() "
        "WHERE database_name = ?"
    )
    return {
        f"{identifier(schema)}.{identifier(name)}": (table, statement)
        for schema, name, table, statement in db.execute(query, [catalog]).fetchall()
    }
