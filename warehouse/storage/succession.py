"""Writing in another file, which gets all that the warehouse holds, and in the end its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from crossduck.core.home import Home
from crossduck.warehouse.storage import file_holders
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.storage.writing import attached, swap_in


@contextmanager
def succeeding(db: duckdb.DuckDBPyConnection, home: Home, successor: Path) -> Iterator[None]:
    """Begin a transaction in `successor`, for the caller to commit. Readers keep the old file."""
    # An open reader has waited for any writer, and keeps the next one out.
    with reading(home):
        file_holders.attach(db, home.database, read_only=True)
        try:
            with attached(db, successor, "successor"):
                db.begin()
                db.execute("SET preserve_insertion_order = true")
                db.execute(f"COPY FROM DATABASE {CATALOG} TO successor")
                db.execute("SET preserve_insertion_order = false")
                yield
            swap_in(home, successor)
        finally:
            db.execute(f"DETACH {CATALOG}")
