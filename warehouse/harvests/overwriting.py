"""Deleting rows of feeds and look-ups so that an undo can bring them back."""

import duckdb

from crossduck.warehouse.tables import FEED_WORKS, HARVEST_OPS_TABLES, Table

HARVEST_TABLES = (FEED_WORKS, *HARVEST_OPS_TABLES)


def overwritten_rows(table: Table, load_id: int, where: str) -> str:
    """A query for what ops.overwritten keeps of the rows that are about to go."""
    return f"""
        SELECT {load_id} AS load_id, '{table.name}' AS table_name,
            {_written_by(table)} AS previous_load_id, to_json(deleted)::VARCHAR AS content
        FROM (SELECT {table.column_list} FROM {table.name} WHERE {where}) AS deleted
    """


def overwrite(
    db: duckdb.DuckDBPyConnection, table: Table, load_id: int, where: str, *parameters: object
) -> None:
    rows = overwritten_rows(table, load_id, where)
    db.execute(f"INSERT INTO ops.overwritten BY NAME {rows}", parameters)
    db.execute(f"DELETE FROM {table.name} WHERE {where}", parameters)


def roll_back(db: duckdb.DuckDBPyConnection, load_id: int) -> None:
    """Make the tables of feeds and look-ups what they were just before that load."""
    for table in HARVEST_TABLES:
        db.execute(
            f"""
            DELETE FROM {table.name} WHERE {_written_by(table)} >= {load_id};
            INSERT INTO {table.name} BY NAME
            {table.from_json} FROM ops.overwritten
            WHERE table_name = '{table.name}'
                AND load_id >= {load_id} AND previous_load_id < {load_id}
            """
        )
    db.execute(f"DELETE FROM ops.overwritten WHERE load_id >= {load_id}")


def _written_by(table: Table) -> str:
    return "last_seen_load_id" if table is FEED_WORKS else "load_id"
