"""Making the tables again from raw/ alone, in a successor to the warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.replay import Replay
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.writing import attach, attachment_rows, derive_for, planning
from crossduck.outputs.notify.watches import take_baselines
from crossduck.staging.room import lack_of_room_to_replay
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.changes.noting import changes_of, statuses_since
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.journal_entry import CORRECTED, JournalEntry, LoadRequest
from crossduck.warehouse.history.recording import (
    new_entry,
    now,
    recording,
    repeated_loads,
    require_usable_home,
    settle,
)
from crossduck.warehouse.merge.merging import carry_out, copy_warehouse
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.preview import previewing
from crossduck.warehouse.queries import count
from crossduck.warehouse.replays import comparing, past
from crossduck.warehouse.replays.second_home import discard_second_home, open_second_home
from crossduck.warehouse.replays.staleness import is_upgrade_due
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.schema.stamp import declarations_digest
from crossduck.warehouse.storage.access import last_load_id, reading
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.storage.file_swap import remove_database, scratch_file, state_of
from crossduck.warehouse.storage.publishing import filled_up_to, finish_succession, publishing
from crossduck.warehouse.storage.vacuum import is_worth_rewriting
from crossduck.warehouse.storage.workspace import beside_warehouse, readable, workspace
from crossduck.warehouse.upgrades.overlay import show_tables
from crossduck.warehouse.upgrades.stamps import read_stamp

# The file that is being succeeded: as it is, and as today's tables.
_FILE, _HELD = "held_file", "held"


@command_flow("crossduck-rebuild")
def rebuild_flow(home: str) -> int:
    """Give the number of works in the rebuilt warehouse."""
    located = Home.locate(home)
    settings = read_settings(located)
    require_usable_home(located, rebuilding=True)
    with home_lock(located):
        return notify(located, rebuild(located, settings)).counts["works"]


def rebuild(home: Home, settings: Settings) -> LoadResult:
    """Where older rules had cleaned the rows it is an upgrade, with a journal entry of its own."""
    made_by = (RULES, declarations_digest(), hasher_version())
    purpose = repr((made_by, journal.entry_ids(home), state_of(home.database)))
    second = open_second_home(home, purpose)
    if not _finish_killed_succession(home, second, settings):
        # With the database gone, a pending entry counts as done: its gate had passed.
        if home.database.exists():
            settle(home)
            take_baselines(home, settings)
        for load_id in journal.pending_ids(home):
            journal.confirm(home, load_id)
        entries = journal.read_entries(home)
        replay = _replay_all(home, second, settings, entries)
        with workspace(home, settings) as db:
            entry = new_entry(home, LoadRequest("upgrade"), now())
            is_upgrade = is_upgrade_due(home, entries, hasher_version())
            write = Write(db, second, settings, entry, "rebuilt tables")
            write = _derive(home, write, entries, is_upgrade, wait_for=replay.last)
            return _succeed(home, write, is_upgrade)
    return _result(home)


def _replay_all(
    home: Home, second: Home, settings: Settings, entries: Sequence[JournalEntry]
) -> Replay:
    if not entries:
        raise CrossduckError(f"{home.raw} holds no loads. Check --home.")
    standing = journal.standing_entries(entries)
    if lack := lack_of_room_to_replay(home, standing):
        raise CrossduckError(f"No table changed: {lack}. Free some space, and run again.")
    history = (past.journalled_files(entries, table).values() for table in past.JOURNALLED)
    replay = Replay(second, settings, repeated_loads(entries))
    replay.stage([*journal.files_of(standing), *(file for files in history for file in files)])
    replay.run(standing)
    return replay


@step("derive {write.label}", repeatable=True)
def _derive(home: Home, write: Write, entries: Sequence[JournalEntry], is_upgrade: bool) -> Write:
    """Finish the second home's warehouse. Gives what an upgrade has yet to add to it."""
    db, second, settings = write.db, write.home, write.settings
    derived = Write(db, second, settings, write.entry, write.label)
    with planning(derived), previewing(db, []) as preview:
        derive_for(derived, preview)
    derived.patches = preview.patches
    with _beside_held_file(db, home) as held, publishing(db, second, settings):
        carry_out(derived)
        scan = partial(attachment_rows, home)
        past.restore_past(db, entries, scan, held, takes_held_changes=is_upgrade)
    with beside_warehouse(db, second):
        is_wasteful = is_worth_rewriting(db, second)
    if is_wasteful:
        with publishing(db, second, settings, scratch_file(second)):
            copy_warehouse(db)
    if is_upgrade:
        with _beside_held_file(db, home) as held, planning(write):
            _plan_upgrade(write, is_compared=held is not None)
    log_counts(write.entry.counts)
    return write


def _plan_upgrade(write: Write, *, is_compared: bool) -> None:
    db, entry = write.db, write.entry
    write.patches = []
    if is_compared:
        comparing.compare_works(db, _HELD, f"{_HELD}.works", CATALOG)
        versions, entry.counts = comparing.as_corrections(db, entry.load_id)
        corrected = attach(write, CORRECTED, comparing.CORRECTED_WORKS)
        statuses = statuses_since(f"{_FILE}.retractions")
        write.patches += comparing.mark_corrected(db, corrected, entry.load_id)
        write.patches += changes_of(db, entry.load_id, versions, statuses)
    # Whole, because older formats did not journal all of their history.
    for table in past.JOURNALLED:
        added = [each.added for each in write.patches if each and each.table is table]
        attach(
            write, table.name, " UNION ALL BY NAME ".join(f"FROM {r}" for r in (table.name, *added))
        )


@step("merge {write.label}")
def _succeed(home: Home, write: Write, is_upgrade: bool) -> LoadResult:
    db, settings, successor = write.db, write.settings, write.home.database
    if is_upgrade:
        with recording(db, home, settings, write.entry, successor):
            carry_out(write)
    else:
        with publishing(db, home, settings, successor):
            pass
    result = _result(home)
    log_counts(result.counts)
    return result


def _finish_killed_succession(home: Home, second: Home, settings: Settings) -> bool:
    with workspace(home, settings) as db:
        if (last := filled_up_to(db, home, second.database)) is None:
            return False
        if last not in (*journal.entry_ids(home), *journal.pending_ids(home)):
            remove_database(second.database)
            return False
        finish_succession(db, home, second.database)
    settle(home)
    return True


def _result(home: Home) -> LoadResult:
    discard_second_home(home)
    with reading(home) as db:
        return LoadResult(last_load_id(db), {"works": count(db, "SELECT count(*) FROM works")})


@contextmanager
def _beside_held_file(db: duckdb.DuckDBPyConnection, home: Home) -> Iterator[str | None]:
    if not home.database.exists():
        yield None
        return
    with reading(home), readable(db, home.database, _FILE):
        db.execute(f"DETACH DATABASE IF EXISTS {_HELD}; ATTACH ':memory:' AS {_HELD}; USE {_HELD}")
        show_tables(db, _FILE, read_stamp(db, home, _FILE))
        db.execute("USE memory")
        yield _HELD
        db.execute(f"DETACH {_HELD}")
