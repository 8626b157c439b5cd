"""Short ways to run a statement and take its answer."""

from pathlib import Path
from typing import Any

import duckdb

from crossduck.warehouse.sqltext import literal


def single_value(db: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> Any:
    return db.execute(query, parameters).fetchall()[0][0]


def count(db: duckdb.DuckDBPyConnection, statement: str, *parameters: object) -> int:
    """A query's one number, or the rows that a statement changed."""
    return int(single_value(db, statement, *parameters))


def records(db: duckdb.DuckDBPyConnection, query: str, *parameters: object) -> list[dict[str, Any]]:
    rows = db.execute(query, parameters).fetchall()
    names = [column[0] for column in db.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


def write_parquet(db: duckdb.DuckDBPyConnection, query: str, target: Path) -> int:
    return count(db, f"COPY ({query}) TO {literal(target)} (FORMAT parquet, COMPRESSION zstd)")


def memory_limit_bytes(db: duckdb.DuckDBPyConnection) -> int:
    return count(db, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
