"""--where on one shard's frames, and on no rows at all to check it early."""

from collections.abc import Mapping
from functools import cache

import duckdb
import polars as pl

from crossduck.core.home import Home
from crossduck.warehouse.storage.workspace import beside_warehouse, isolated_database
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.where.condition import (
    bad_condition,
    checked_condition,
    judges_each_work_alone,
)
from crossduck.warehouse.where.in_loads import incoming_schema


def check_where(home: Home, where: str) -> None:
    """Fail before any work is done."""
    # A condition on a work's own rows has no use for the warehouse, nor need it wait for it.
    warehouse = None if is_shard_condition(where) else home
    with isolated_database() as db, beside_warehouse(db, warehouse), incoming_schema(db, []):
        checked_condition(db, where)


def is_shard_condition(where: str) -> bool:
    with isolated_database() as db:
        return judges_each_work_alone(db, where)


def matching_dois(tables: Mapping[str, pl.DataFrame], where: str) -> pl.Series:
    with _database().cursor() as db:
        db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        for table in WORK_TABLES:
            if table.name in where.lower() or table.parent is None:
                db.register(table.name, tables[table.name].to_arrow())
        query = f"SELECT doi FROM works WHERE {checked_condition(db, where)}"
        try:
            return pl.Series(db.sql(query).to_arrow_table()["doi"], dtype=pl.String)
        except duckdb.Error as error:
            raise bad_condition(str(error)) from None


# Opening one takes longer than judging a batch. What a cursor registers is its own.
_database = cache(isolated_database)
