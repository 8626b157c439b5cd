"""Carrying out a write, in the transaction that publishes it."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from crossduck.core.messages import report_progress
from crossduck.warehouse.merge.draft import draft_path, is_drafted, promote_draft
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import Patch, apply_patch, patched
from crossduck.warehouse.schema.creation import create_warehouse
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.storage.vacuum import vacuum_only_if_due
from crossduck.warehouse.tables import STORED_TABLES
from crossduck.warehouse.tables.ops import FORMAT


def successor_of(write: Write) -> Path | None:
    """The file that the write goes into, unless it is made in place."""
    return draft_path(write.home) if is_drafted(write.shards) else None


def carry_out(write: Write) -> None:
    db, patches = write.db, write.patches
    if is_drafted(write.shards):
        # Joining row groups would write them twice.
        db.execute("SET max_vacuum_tasks = 0")
        promote_draft(db, write.shards, write.entry.load_id)
        _copy_tables(db, (Patch(each.table, dropped=each.dropped) for each in write.from_shards))
    else:
        vacuum_only_if_due(db, write.entry.load_id)
        patches = [*write.from_shards, *patches]
    due = [patch for patch in patches if patch]
    for done, patch in enumerate(due, 1):
        apply_patch(db, patch)
        report_progress("Merging", done, len(due))
    for action in write.finally_do:
        action()


def copy_warehouse(db: duckdb.DuckDBPyConnection) -> None:
    """Into an empty successor, which gives back the room of replaced rows."""
    create_warehouse(db)
    _copy_tables(db, [])


def _copy_tables(db: duckdb.DuckDBPyConnection, patches: Iterable[Patch]) -> None:
    """From the warehouse into the successor that is in use, whose objects are made."""
    by_table = {patch.table.name: patch for patch in patches}
    db.execute("SET preserve_insertion_order = true")
    for table in (each for each in STORED_TABLES if each is not FORMAT):
        rows = f"SELECT {table.column_list} FROM {CATALOG}.{table.name}"
        rows = patched(rows, by_table[table.name]) if table.name in by_table else rows
        db.execute(f"INSERT INTO {table.name} BY NAME {rows}")
    db.execute("SET preserve_insertion_order = false")
    db.execute(f"UPDATE ops.format SET rules = held.rules FROM {CATALOG}.ops.format AS held")
