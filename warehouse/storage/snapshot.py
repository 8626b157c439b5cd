"""A read-only snapshot for long queries: capped memory, and a place to spill."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from crossduck.core.home import Home
from crossduck.core.settings import settings_of_reader
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.interrupts import interruptible
from crossduck.warehouse.storage.workspace import database_megabytes
from crossduck.warehouse.user_query import one_line_errors

# Each thread needs buffers of its own, which cannot spill.
_MEGABYTES_PER_THREAD = 256
_MEMORY_LIMIT = "SELECT current_setting('memory_limit')"


@contextmanager
def snapshot(
    home: Home, *, capped: bool = False, spill: Path | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """`capped` holds DuckDB to load.database_megabytes, and `spill` is where the rest goes."""
    with reading(home) as db, one_line_errors(), interruptible(db):
        db.execute("SET SESSION TimeZone = 'UTC'; SET enable_progress_bar = false")
        # These settings are shared with the connections that the program has from connect(), so
        # they are that program's to choose while it has one.
        is_alone = single_value(db, "FROM duckdb_connection_count()") == 1
        if is_alone and spill:
            db.execute(f"SET temp_directory = {literal(spill)}")
        if not (is_alone and capped):
            yield db
            return
        megabytes = database_megabytes(home, settings_of_reader(home), is_reader=True)
        threads = single_value(db, "SELECT current_setting('threads')")
        db.execute(f"SET memory_limit = '{megabytes}MiB'")
        db.execute(f"SET threads = {min(threads, megabytes // _MEGABYTES_PER_THREAD)}")
        cap = single_value(db, _MEMORY_LIMIT)
        try:
            yield db
        finally:
            # Another thread may have connected since, and set a limit of its own.
            if single_value(db, _MEMORY_LIMIT) == cap:
                db.execute(f"RESET memory_limit; SET threads = {threads}")


def latest_load_id(db: duckdb.DuckDBPyConnection) -> int:
    """The last load that the tables reflect; 0 before the first."""
    query = "SELECT coalesce(max(load_id), 0) FROM ops.loads WHERE status IN ('loaded', 'undone')"
    return count(db, query)
