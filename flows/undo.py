"""Taking back a load or a removal: the tables become what they would be without it."""

from collections.abc import Sequence
from datetime import datetime

import duckdb
from prefect import flow

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.changes import attach_changes, recording_changes
from crossduck.flows.rebuild import replayed, replaying, settled_entries
from crossduck.flows.replay import AFFECTED, HARVESTED, Replay
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.step import log_counts, step
from crossduck.outputs.notify.watches import take_baselines
from crossduck.staging.raw_store import store_attachment, stored_path
from crossduck.warehouse.changes import journalled
from crossduck.warehouse.changes.noting import compare_versions
from crossduck.warehouse.history import adoption, record_lists
from crossduck.warehouse.history.journal import files_of, standing_entries
from crossduck.warehouse.history.journal_entry import RECORD_LIST, Entry, LoadRequest
from crossduck.warehouse.history.recording import (
    insert_entries,
    now,
    recording,
    require_usable_home,
)
from crossduck.warehouse.history.undoable import Reach, reach_of, registries_of, require_undoable
from crossduck.warehouse.merge.harvest import apply_harvest
from crossduck.warehouse.merge.overwriting import roll_back
from crossduck.warehouse.merge.removal import remove_from_feeds
from crossduck.warehouse.merge.shard_files import discard_shards, read_parquet
from crossduck.warehouse.queries import count
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.writing import workspace, writing
from crossduck.warehouse.tables.history import CHANGES


@flow(name="crossduck-undo", persist_result=False)
def undo_flow(home: str, load_id: int) -> LoadResult:
    located, started_at = Home.locate(home), now()
    settings = read_settings(located)
    require_usable_home(located)
    with home_lock(located), workspace(located, settings) as db:
        entries = settled_entries(located)
        undone = require_undoable(entries, load_id)
        take_baselines(located, settings)
        others = [entry for entry in entries if entry.load_id != load_id]
        standing = standing_entries(others)
        reach = reach_of(entries, load_id)
        if not reach.has_harvest or _can_roll_back(located, undone):
            replay = _replay_within(db, located, settings, others, reach)
        else:
            with replaying(db, located, settings, others, files_of(standing)) as replay:
                replay.run(standing)
                insert_entries(db, entries)
        merged = _adopt(replay, undone, standing, started_at, wait_for=replay.last)
        return notify(located, derive(located, f"undo of {load_id}", merged))


@step("merge undo of {undone.load_id}")
def _adopt(
    replay: Replay, undone: Entry, standing: Sequence[Entry], started_at: datetime
) -> LoadResult:
    db, home, request = replay.db, replay.home, LoadRequest("undo")
    reversals = home.scratch / "undo.parquet"
    with replayed(db, home), recording(db, home, replay.settings, request, started_at) as entry:
        entry.undoes = undone.load_id
        entry.counts = adoption.write_reversals(db, AFFECTED if replay.reach else None, reversals)
        entry.attachments = {"reversals": store_attachment(home, reversals)}
        with recording_changes(db, home, entry, compare_versions(db, "reversed", "replayed")):
            if replay.reach:
                _adopt_within(replay, replay.reach, standing)
            else:
                adoption.adopt_all(db, [each.load_id for each in standing], keep=[CHANGES.name])
        if journalled.predates_changes(undone):
            # From now on no replay can work out what the loads of format 1 changed in their day.
            attach_changes(db, home, entry, journalled.WHOLE, CHANGES.name)
        db.execute(f"INSERT INTO ops.reversals SELECT {entry.load_id}, * FROM reversed")
    discard_shards(home, replay.shards)
    log_counts(entry.counts)
    return LoadResult(entry.load_id, entry.counts)


def _replay_within(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    settings: Settings,
    others: Sequence[Entry],
    reach: Reach,
) -> Replay:
    """Start from the replaced versions and replay only what came later, for those works alone.

    Registries keep no replaced versions, so theirs are replayed from the start.
    """
    standing = standing_entries(others)
    start = record_lists.as_before(reach.load_id, AFFECTED)
    if reach.registries and standing and standing[0].request.command == "compact":
        compacted = _attachment(home, standing[0], RECORD_LIST)
        start += f" UNION ALL BY NAME FROM {compacted} WHERE table_name IN {reach.registries}"
    with writing(db, home, settings):
        _note_affected(db, reach)
        record_lists.open_record_list(db, start)
    due = [
        entry
        for entry in standing
        if entry.load_id > reach.load_id or set(registries_of(entry)) & set(reach.registries)
    ]
    earlier_files = record_lists.listed_files(db, files_of(standing))
    with replaying(db, home, settings, others, [*earlier_files, *files_of(due)], reach) as replay:
        replay.restore_listed_records("replaced versions", earlier_files)
        replay.run(due)
    return replay


def _note_affected(db: duckdb.DuckDBPyConnection, reach: Reach) -> None:
    within = f"BETWEEN {reach.load_id} AND {reach.last_load_id}"
    db.execute(
        f"""
        CREATE TEMP TABLE {AFFECTED} AS
        SELECT doi FROM works WHERE first_load_id {within}
        UNION SELECT doi FROM ops.replaced WHERE load_id {within} OR first_load_id {within};
        CREATE TEMP TABLE {HARVESTED} (load_id INTEGER, doi VARCHAR)
        """
    )


def _adopt_within(replay: Replay, reach: Reach, standing: Sequence[Entry]) -> None:
    db = replay.db
    adoption.adopt_works(db, AFFECTED, reach.load_id)
    for name in reach.registries:
        adoption.adopt_registry(db, name)
    if not reach.has_harvest:
        return
    roll_back(db, reach.load_id)
    for entry in (entry for entry in standing if entry.load_id > reach.load_id):
        if entry.request.command == "remove":
            remove_from_feeds(db, _attachment(replay.home, entry, "selection"), entry.load_id)
        elif entry.request.harvest is not None:
            db.execute(
                "CREATE OR REPLACE TEMP TABLE incoming_dois AS "
                f"SELECT doi FROM {HARVESTED} WHERE load_id = {entry.load_id}"
            )
            apply_harvest(db, entry.load_id, entry.request.harvest)


def _can_roll_back(home: Home, entry: Entry) -> bool:
    """Format 1 kept nothing of what it overwrote in feeds and look-ups. A rebuild does."""
    with reading(home) as db:
        query = "SELECT count(*) FROM ops.overwritten WHERE load_id = ?"
        return entry.format > 1 or count(db, query, entry.load_id) > 0


def _attachment(home: Home, entry: Entry, role: str) -> str:
    return read_parquet([stored_path(home, entry.attachments[role])])
