"""What no replay makes again, because it is history: put back from the journal and the old file."""

from collections.abc import Callable, Sequence

import duckdb

from crossduck.warehouse.history.journal import standing_entries
from crossduck.warehouse.history.journal_entry import JournalEntry, RawFile
from crossduck.warehouse.history.recording import insert_entries
from crossduck.warehouse.tables import Table, ops
from crossduck.warehouse.tables.history import CHANGES
from crossduck.warehouse.upgrades.older_entries import add_unjournalled_changes

# Each entry has the rows that it added under the first role, or the whole table under its name.
JOURNALLED: dict[Table, str] = {CHANGES: "changes", ops.REVERSALS: "reversals"}
_FINDINGS = (ops.QUARANTINE, ops.UNKNOWN_FIELDS, ops.ODD_VALUES)


def journalled_files(entries: Sequence[JournalEntry], table: Table) -> dict[int, RawFile]:
    """By load: those that hold a table's rows. Undone loads count, as the table is history."""
    files: dict[int, RawFile] = {}
    for entry in entries:
        if table.name in entry.attachments:
            files = {entry.load_id: entry.attachments[table.name]}
        elif JOURNALLED[table] in entry.attachments:
            files[entry.load_id] = entry.attachments[JOURNALLED[table]]
    return files


def restore_past(
    db: duckdb.DuckDBPyConnection,
    entries: Sequence[JournalEntry],
    scan: Callable[[RawFile], str],
    held: str | None,
    *,
    takes_held_changes: bool,
) -> None:
    """Into a whole replay. `held` is the catalog of the old file, if there is one."""
    for table in (ops.LOADS, ops.RAW_FILES, ops.CHECKS, *JOURNALLED):
        db.execute(f"DELETE FROM {table.name}")
    insert_entries(db, entries)
    for load_id, file in journalled_files(entries, ops.REVERSALS).items():
        # A file may leave out the load's id.
        rows = f"({ops.REVERSALS.no_rows}) UNION ALL BY NAME FROM {scan(file)}"
        filled = f"SELECT * REPLACE (coalesce(load_id, {load_id}) AS load_id) FROM ({rows})"
        db.execute(f"INSERT INTO ops.reversals BY NAME {filled}")
    removed = "SELECT load_id, doi, 'removed' FROM ops.removals"
    told = f"UNION SELECT {ops.REVERSALS.column_list} FROM {held}.ops.reversals" if held else ""
    db.execute(f"INSERT INTO ops.reversals ({removed} {told}) EXCEPT FROM ops.reversals")
    if held and takes_held_changes:
        db.execute(f"INSERT INTO ops.changes SELECT {CHANGES.column_list} FROM {held}.ops.changes")
    else:
        if not any(CHANGES.name in entry.attachments for entry in entries):
            add_unjournalled_changes(db, {entry.load_id: entry.format for entry in entries})
        for file in journalled_files(entries, CHANGES).values():
            db.execute(f"INSERT INTO ops.changes BY NAME FROM {scan(file)}")
    replayed = [entry.load_id for entry in standing_entries(entries)]
    for table in _FINDINGS if held else ():
        # Those of blocked, undone and compacted loads.
        others = "WHERE load_id NOT IN (SELECT unnest($1::INTEGER[]))"
        db.execute(f"DELETE FROM {table.name} {others}", [replayed])
        rows = f"SELECT {table.column_list} FROM {held}.{table.name} {others}"
        db.execute(f"INSERT INTO {table.name} BY NAME {rows}", [replayed])
