"""Recording what a load, removal or undo changes, in the warehouse and in its journal entry."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import duckdb

from crossduck.core.home import Home
from crossduck.staging.raw_store import store_attachment, stored_path
from crossduck.warehouse.changes import journalled, noting
from crossduck.warehouse.history.journal_entry import Entry
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.queries import write_parquet


@contextmanager
def recording_changes(
    db: duckdb.DuckDBPyConnection, home: Home, entry: Entry, versions: str | None = None
) -> Iterator[None]:
    """Round the statements that change the tables. `versions` defaults to the merge's plan."""
    with noting_changes(db, entry.load_id, versions):
        yield
    attach_changes(db, home, entry, journalled.ADDED, noting.NOTED)


def noting_changes(
    db: duckdb.DuckDBPyConnection, load_id: int, versions: str | None = None
) -> AbstractContextManager[None]:
    return noting.noting(db, load_id, versions or noting.planned_versions(load_id), _clean)


def attach_changes(
    db: duckdb.DuckDBPyConnection, home: Home, entry: Entry, role: str, table: str
) -> None:
    path = home.scratch / f"{role}.parquet"
    if write_parquet(db, f"FROM {table}", path) or role == journalled.WHOLE:
        entry.attachments = entry.attachments | {role: store_attachment(home, path)}
    path.unlink()


def restore_changes(db: duckdb.DuckDBPyConnection, home: Home, entries: Sequence[Entry]) -> None:
    """After a replay, which has worked out the rows of format 1 as far as it could."""
    is_whole, files = journalled.attachments(entries)
    if is_whole:
        db.execute("DELETE FROM ops.changes")
    else:
        journalled.infer_from_bookkeeping(db, sum(map(journalled.predates_changes, entries)))
    if files:
        rows = read_parquet(stored_path(home, file) for file in files)
        db.execute(f"INSERT INTO ops.changes BY NAME FROM {rows}")


def _clean(text: str) -> str | None:
    # Imported late, so that `remove` starts without polars.
    from crossduck.transforms.cleaning.markup import plain_string

    return plain_string(text)
