"""When DuckDB may join row groups and drop dead rows, as it writes a transaction out.

Left to itself it rewrites three whole row groups, on one core, to be rid of a few thousand rows
at the end of a fourth. That takes seconds and leaves a hole of their size in the file.
"""

import shutil

import duckdb

from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.warehouse.queries import count, single_value

_DEAD_SHARE = 0.05
_WORTH_REWRITING = 0.1
# Each load adds a small row group to each table, even if it replaces nothing.
_EVERY_SO_MANY_LOADS = 10


def vacuum_only_if_due(db: duckdb.DuckDBPyConnection, load_id: int) -> None:
    is_due = _dead_share(db) > _DEAD_SHARE or load_id % _EVERY_SO_MANY_LOADS == 0
    db.execute("RESET max_vacuum_tasks" if is_due else "SET max_vacuum_tasks = 0")


def is_worth_rewriting(db: duckdb.DuckDBPyConnection, home: Home) -> bool:
    """DuckDB reuses the room of replaced rows, but only a new file gives it back."""
    if (wasted := _wasted_share(db)) < _WORTH_REWRITING:
        return False
    needed = home.database.stat().st_size * (1 - wasted)
    if shutil.disk_usage(home.database.parent).free < needed * 1.2:
        log.info("The disk has no room to write the database anew, so it keeps its size.")
        return False
    return True


def _wasted_share(db: duckdb.DuckDBPyConnection) -> float:
    """How much of the file is free blocks and dead rows, judging all tables by works."""
    used = single_value(
        db,
        "SELECT used_blocks / total_blocks FROM pragma_database_size() "
        "WHERE database_name = current_database()",
    )
    return float(1 - used * (1 - _dead_share(db)))


def _dead_share(db: duckdb.DuckDBPyConnection) -> float:
    stored = count(
        db,
        "SELECT estimated_size FROM duckdb_tables() WHERE database_name = current_database() "
        "AND schema_name = 'main' AND table_name = 'works'",
    )
    return 1 - count(db, "SELECT count(*) FROM works") / stored if stored else 0
