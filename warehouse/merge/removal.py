"""Taking works out."""

from pathlib import Path

import duckdb

from crossduck.warehouse.condition import QUERY_ERRORS, bad_condition, checked_condition
from crossduck.warehouse.merge.merging import delete_works, note_replaced
from crossduck.warehouse.merge.overwriting import overwrite
from crossduck.warehouse.queries import count, write_parquet
from crossduck.warehouse.tables import FEED_WORKS, WORK_TABLES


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


def remove_works(db: duckdb.DuckDBPyConnection, listed: str, load_id: int) -> int:
    """Remove those works of the relation `listed` that the attached warehouse has."""
    removed = count(
        db,
        "CREATE OR REPLACE TEMP TABLE removed AS "
        f"SELECT doi FROM works WHERE doi IN (SELECT doi FROM {listed})",
    )
    note_replaced(db, "(FROM removed)", load_id)
    delete_works(db, "(FROM removed)", [*(t.name for t in WORK_TABLES), "ops.work_sources"])
    remove_from_feeds(db, "removed", load_id)
    db.execute(f"INSERT INTO ops.reversals SELECT {load_id}, doi, 'removed' FROM removed")
    return removed


def remove_from_feeds(db: duckdb.DuckDBPyConnection, listed: str, load_id: int) -> None:
    overwrite(db, FEED_WORKS, load_id, f"doi IN (SELECT doi FROM {listed})")
