"""One transaction and one journal entry that stand or fall together."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import msgspec
import pyarrow as pa

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Settings
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.journal_entry import JournalEntry, LoadRequest
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.schema.stamp import FORMAT_VERSION
from crossduck.warehouse.storage.access import last_load_id, peek_last_load, reading
from crossduck.warehouse.storage.file_swap import finish_swap
from crossduck.warehouse.storage.publishing import publishing
from crossduck.warehouse.tables.ops import COUNTS


def require_usable_home(home: Home, *, rebuilding: bool = False) -> None:
    """Refuse at once, and untouched, a home that the merge would refuse after hours of work."""
    if ids := journal.entry_ids(home):
        journal.read_entry(home, ids[-1])
    require_whole_journal(home, peek_last_load(home))
    if not rebuilding:
        journal.require_database(home)


def require_whole_journal(home: Home, last_load_id: int) -> None:
    # Pending ones first, as another command may be confirming one just now.
    if last_load_id > (last := max([0, *journal.pending_ids(home), *journal.entry_ids(home)])):
        raise CrossduckError(
            f"The database has {last_load_id} loads, and {home.journal} only {last}. Nothing was "
            "changed. Restore raw/ from a backup, or move the database away and run "
            "`crossduck rebuild` to go back to what raw/ holds."
        )


def settle(home: Home) -> None:
    """Find out how a write ended that a crash cut short. Needs the home's lock."""
    finish_swap(home)
    known = 0
    if home.database.exists():
        with reading(home) as db:
            known = last_load_id(db)
    for load_id in journal.pending_ids(home):
        (journal.confirm if load_id <= known else journal.discard_pending)(home, load_id)
    require_whole_journal(home, known)


def next_entry(
    home: Home, request: LoadRequest, started_at: datetime | None = None
) -> JournalEntry:
    """For the caller to fill in. Its id holds for as long as the caller has the home's lock."""
    journal.require_database(home)
    settle(home)
    return new_entry(home, request, started_at or now())


def new_entry(home: Home, request: LoadRequest, started_at: datetime) -> JournalEntry:
    load_id = max([0, *journal.entry_ids(home)]) + 1
    return JournalEntry(FORMAT_VERSION, load_id, "loaded", started_at, request, rules=RULES)


@contextmanager
def recording(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    settings: Settings,
    entry: JournalEntry,
    successor: Path | None = None,
) -> Iterator[None]:
    """Publish what the block writes together with its entry.

    The entry is written as pending just before the commit and confirmed after it. If a crash
    comes between, the next writer asks the database which it was.
    """
    with publishing(db, home, settings, successor):
        yield
        entry.finished_at = now()
        insert_entries(db, [*missed_entries(db, home), entry])
        journal.write_pending(home, entry)
    journal.confirm(home, entry.load_id)


def missed_entries(db: duckdb.DuckDBPyConnection, home: Home) -> list[JournalEntry]:
    """Those of loads that failed before they reached the database."""
    known = last_load_id(db)
    missed = [journal.read_entry(home, i) for i in journal.entry_ids(home) if i > known]
    if any(entry.status == "loaded" for entry in missed):
        raise CrossduckError(
            f"{home.database} lacks loads that raw/ holds; it may be an older backup. "
            "Run `crossduck rebuild`."
        )
    return missed


def record_failure(home: Home, request: LoadRequest, started_at: datetime, message: str) -> None:
    """Journal a load that never reached the database, which copies the entry at its next merge."""
    if journal.pending_ids(home):
        return
    entry = new_entry(home, request, started_at)
    entry.status, entry.finished_at, entry.message = "failed", now(), message
    journal.write_pending(home, entry)
    journal.confirm(home, entry.load_id)


def now() -> datetime:
    return datetime.now(UTC)


def fingerprint(request: LoadRequest) -> str:
    inputs = [(file.sha256, file.skipped_members) for file in request.files]
    options = [request.where, *filter(None, [request.encoding])]
    return hashlib.sha256(msgspec.json.encode([inputs, *options])).hexdigest()


def was_loaded_before(db: duckdb.DuckDBPyConnection, request: LoadRequest) -> bool:
    """Such a load wins no tie, so that loading something again changes nothing."""
    query = "SELECT 1 FROM ops.loads WHERE status = 'loaded' AND input_fingerprint = ?"
    return bool(db.execute(query, [fingerprint(request)]).fetchall())


def repeated_loads(entries: Sequence[JournalEntry]) -> set[int]:
    """was_loaded_before for a whole journal, leaving out the loads that it undoes."""
    undone = {entry.undoes for entry in entries}
    loads = [e for e in entries if e.status == "loaded" and e.load_id not in undone]
    firsts = {fingerprint(entry.request): entry.load_id for entry in reversed(loads)}
    return {entry.load_id for entry in loads} - set(firsts.values())


def insert_entries(db: duckdb.DuckDBPyConnection, entries: Sequence[JournalEntry]) -> None:
    """Copy journal entries into ops.loads, ops.raw_files and ops.checks."""
    insert_rows(db, "ops.loads", [_load_row(entry) for entry in entries])
    files = [
        {
            "load_id": entry.load_id,
            "position": position,
            "raw_sha256": file.sha256,
            "name": file.name,
            "bytes": file.size,
            "is_copied": file.copied,
        }
        for entry in entries
        for position, file in enumerate(entry.request.files, 1)
    ]
    insert_rows(db, "ops.raw_files", files)
    checks = [
        {"load_id": entry.load_id, **msgspec.structs.asdict(check)}
        for entry in entries
        for check in entry.checks
    ]
    insert_rows(db, "ops.checks", checks)
    if undone := [entry.undoes for entry in entries if entry.undoes]:
        db.execute("UPDATE ops.loads SET status = 'undone' WHERE load_id IN ?", [undone])


def insert_rows(db: duckdb.DuckDBPyConnection, table: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        db.register("given_rows", pa.Table.from_pylist(rows))
        db.execute(f"INSERT INTO {table} BY NAME FROM given_rows")
        db.unregister("given_rows")


def _load_row(entry: JournalEntry) -> dict[str, Any]:
    return {
        "load_id": entry.load_id,
        "command": entry.request.command,
        "status": entry.status,
        "started_at": entry.started_at.replace(tzinfo=None),
        "finished_at": (entry.finished_at or entry.started_at).replace(tzinfo=None),
        "where_condition": entry.request.where,
        "accepted_checks": entry.request.accept or None,
        "damaged_files": entry.request.left_out or None,
        **{name: entry.counts.get(name) for name in COUNTS},
        "message": entry.message,
        "input_fingerprint": fingerprint(entry.request),
    }
