"""Deleting rows of feeds and look-ups so that an undo can bring them back."""

import json

import duckdb

from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.tables import FEED_WORKS, HARVEST_OPS_TABLES, Table


def overwrite(
    db: duckdb.DuckDBPyConnection, table: Table, load_id: int, where: str, *parameters: object
) -> None:
    db.execute(
        f"INSERT INTO ops.overwritten SELECT {load_id}, '{table.name}', {_written_by(table)}, "
        f"to_json(deleted) FROM {table.name} AS deleted WHERE {where}",
        parameters,
    )
    db.execute(f"DELETE FROM {table.name} WHERE {where}", parameters)


def roll_back(db: duckdb.DuckDBPyConnection, load_id: int) -> None:
    """Make the tables of feeds and look-ups what they were just before that load."""
    for table in (FEED_WORKS, *HARVEST_OPS_TABLES):
        shape = literal(json.dumps({column.name: column.type for column in table.columns}))
        db.execute(
            f"""
            DELETE FROM {table.name} WHERE {_written_by(table)} >= {load_id};
            INSERT INTO {table.name} BY NAME
            SELECT unnest(from_json(content, {shape})) FROM ops.overwritten
            WHERE table_name = '{table.name}'
                AND load_id >= {load_id} AND previous_load_id < {load_id}
            """
        )
    db.execute(f"DELETE FROM ops.overwritten WHERE load_id >= {load_id}")


def _written_by(table: Table) -> str:
    return "last_seen_load_id" if table is FEED_WORKS else "load_id"
