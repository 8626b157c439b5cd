"""When DuckDB may join row groups and drop dead rows, as it writes a transaction out.

Left to itself it rewrites three whole row groups, on one core, to be rid of a few thousand rows
at the end of a fourth. That takes seconds and leaves a hole of their size in the file.
"""

import duckdb

from crossduck.warehouse.queries import count

_DEAD_SHARE = 0.05
# Each load adds a small row group to each table, even if it replaces nothing.
_EVERY_SO_MANY_LOADS = 10


def vacuum_only_if_due(db: duckdb.DuckDBPyConnection, load_id: int) -> None:
    stored = count(
        db,
        "SELECT estimated_size FROM duckdb_tables() WHERE database_name = current_database() "
        "AND schema_name = 'main' AND table_name = 'works'",
    )
    dead = stored - count(db, "SELECT count(*) FROM works")
    is_due = dead > stored * _DEAD_SHARE or load_id % _EVERY_SO_MANY_LOADS == 0
    db.execute("RESET max_vacuum_tasks" if is_due else "SET max_vacuum_tasks = 0")
