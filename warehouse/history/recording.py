"""One transaction and one journal entry that stand or fall together."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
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
from crossduck.warehouse.history.journal_entry import Entry, LoadRequest
from crossduck.warehouse.storage import migrations
from crossduck.warehouse.storage.access import last_load_id, peek_last_load
from crossduck.warehouse.storage.succession import succeeding
from crossduck.warehouse.storage.vacuum import vacuum_only_if_due
from crossduck.warehouse.storage.writing import writing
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


@contextmanager
def recording(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    settings: Settings,
    request: LoadRequest,
    started_at: datetime | None = None,
    successor: Path | None = None,
) -> Iterator[Entry]:
    """Open the warehouse in a transaction, and give the entry for the caller to fill in.

    The entry is written as pending just before the commit and confirmed after it. If a crash
    comes between, the next writer asks the database which it was. Given a `successor`, the
    transaction is in that file, and counts once the file has the warehouse's name.
    """
    journal.require_database(home)
    with ExitStack() as stack:
        stack.enter_context(writing(db, home, settings))
        load_id = catch_up(db, home) + 1
        entry = Entry(migrations.FORMAT_VERSION, load_id, "loaded", started_at or now(), request)
        vacuum_only_if_due(db, load_id)
        if successor:
            stack.close()
            db.execute("SET max_vacuum_tasks = 0")
            stack.enter_context(succeeding(db, home, successor))
        else:
            db.begin()
        yield entry
        entry.finished_at = now()
        insert_entries(db, [entry])
        journal.write_pending(home, entry)
        db.commit()
    journal.confirm(home, load_id)


def record_failure(home: Home, request: LoadRequest, started_at: datetime, message: str) -> None:
    """Journal a load that never reached the database, which copies the entry at its next merge."""
    if journal.pending_ids(home):
        return
    load_id = max([0, *journal.entry_ids(home)]) + 1
    entry = Entry(
        migrations.FORMAT_VERSION, load_id, "failed", started_at, request, now(), message=message
    )
    journal.write_pending(home, entry)
    journal.confirm(home, load_id)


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


def repeated_loads(entries: Sequence[Entry]) -> set[int]:
    """was_loaded_before for a whole journal, leaving out the loads that it undoes."""
    undone = {entry.undoes for entry in entries}
    loads = [e for e in entries if e.status == "loaded" and e.load_id not in undone]
    firsts = {fingerprint(entry.request): entry.load_id for entry in reversed(loads)}
    return {entry.load_id for entry in loads} - set(firsts.values())


def settle_pending(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    for load_id in journal.pending_ids(home):
        if db.execute("SELECT 1 FROM ops.loads WHERE load_id = ?", [load_id]).fetchall():
            journal.confirm(home, load_id)
        else:
            journal.discard_pending(home, load_id)


def insert_entries(db: duckdb.DuckDBPyConnection, entries: Sequence[Entry]) -> None:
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


def catch_up(db: duckdb.DuckDBPyConnection, home: Home) -> int:
    """Bring journal and database into agreement, and give the last load's id."""
    settle_pending(db, home)
    known = last_load_id(db)
    require_whole_journal(home, known)
    missed = [journal.read_entry(home, i) for i in journal.entry_ids(home) if i > known]
    if any(entry.status == "loaded" for entry in missed):
        raise CrossduckError(
            f"{home.database} lacks loads that raw/ holds; it may be an older backup. "
            "Run `crossduck rebuild`."
        )
    if missed:
        db.begin()
        insert_entries(db, missed)
        db.commit()
    return max([known, *(entry.load_id for entry in missed)])


def _load_row(entry: Entry) -> dict[str, Any]:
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
