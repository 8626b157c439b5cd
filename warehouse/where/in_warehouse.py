"""--where on the works that are held, for a removal."""

from pathlib import Path

import duckdb

from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.where.condition import QUERY_ERRORS, bad_condition, checked_condition


def preview_matches(db: duckdb.DuckDBPyConnection, where: str) -> tuple[int, list[str]]:
    query = f"SELECT count(*), min(doi, 5) FROM works WHERE {checked_condition(db, where)}"
    try:
        ((matching, examples),) = db.execute(query).fetchall()
    except QUERY_ERRORS as error:
        raise bad_condition(str(error)) from None
    return matching, examples or []


def write_matches(db: duckdb.DuckDBPyConnection, where: str, target: Path) -> int:
    """The journal keeps the DOIs and not the condition, whose answer an undo could change."""
    query = f"SELECT doi FROM works WHERE {checked_condition(db, where)} ORDER BY doi"
    return write_parquet(db, query, target)
