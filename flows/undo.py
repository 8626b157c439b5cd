"""Taking back a load or a removal: the tables become what they would be without it."""

from collections.abc import Sequence
from datetime import datetime

import duckdb
from prefect import flow

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.rebuild import replayed, replaying, settled_entries
from crossduck.flows.replay import Replay
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.step import log_counts, step
from crossduck.outputs.notify.watches import take_baselines
from crossduck.staging.raw_store import store_attachment
from crossduck.warehouse.history import adoption, record_lists
from crossduck.warehouse.history.journal import files_of, standing_entries
from crossduck.warehouse.history.journal_entry import Entry, LoadRequest
from crossduck.warehouse.history.recording import (
    insert_entries,
    now,
    recording,
    require_usable_home,
)
from crossduck.warehouse.history.undoable import require_undoable, touched_only_works
from crossduck.warehouse.merge.shard_files import discard_shards
from crossduck.warehouse.storage.writing import workspace, writing

_AFFECTED = "temp.affected"


@flow(name="crossduck-undo", persist_result=False)
def undo_flow(home: str, load_id: int) -> LoadResult:
    located, started_at = Home.locate(home), now()
    settings = read_settings(located)
    require_usable_home(located)
    with home_lock(located), workspace(located, settings) as db:
        entries = settled_entries(located)
        require_undoable(entries, load_id)
        take_baselines(located, settings)
        others = [entry for entry in entries if entry.load_id != load_id]
        standing = standing_entries(others)
        if touched_only_works(entries, load_id):
            with writing(db, located, settings):
                _note_affected(db, load_id)
            replay = _replay_affected(db, located, settings, others, load_id)
        else:
            with replaying(db, located, settings, others, files_of(standing)) as replay:
                replay.run(standing)
                insert_entries(db, entries)
        replayed_ids = [entry.load_id for entry in standing]
        merged = _adopt(replay, load_id, replayed_ids, started_at, wait_for=replay.last)
        return notify(located, derive(located, f"undo of {load_id}", merged))


@step("merge undo of {load_id}")
def _adopt(
    replay: Replay, load_id: int, replayed_ids: list[int], started_at: datetime
) -> LoadResult:
    db, home, request = replay.db, replay.home, LoadRequest("undo")
    reversals = home.scratch / "undo.parquet"
    with replayed(db, home), recording(db, home, replay.settings, request, started_at) as entry:
        entry.undoes = load_id
        entry.counts = adoption.write_reversals(db, replay.only, reversals)
        entry.attachments = {"reversals": store_attachment(home, reversals)}
        if replay.only:
            adoption.adopt_works(db, replay.only, load_id)
        else:
            adoption.adopt_all(db, replayed_ids)
        db.execute(f"INSERT INTO ops.reversals SELECT {entry.load_id}, * FROM reversed")
    discard_shards(home, replay.shards)
    log_counts(entry.counts)
    return LoadResult(entry.load_id, entry.counts)


def _note_affected(db: duckdb.DuckDBPyConnection, load_id: int) -> None:
    """The works that the load brought or replaced, and the record list of what it replaced."""
    db.execute(
        f"""
        CREATE TEMP TABLE affected AS
        SELECT doi FROM works WHERE first_load_id = {load_id}
        UNION SELECT doi FROM ops.replaced WHERE {load_id} IN (load_id, first_load_id)
        """
    )
    record_lists.open_record_list(db, record_lists.replaced_by(load_id))


def _replay_affected(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    settings: Settings,
    others: Sequence[Entry],
    load_id: int,
) -> Replay:
    """Start from the replaced versions and replay only what came later, for those works alone."""
    standing = standing_entries(others)
    later = [entry for entry in standing if entry.load_id > load_id]
    earlier_files = record_lists.listed_files(db, files_of(standing))
    files = [*earlier_files, *files_of(later)]
    with replaying(db, home, settings, others, files, _AFFECTED) as replay:
        replay.restore_listed_records("replaced versions", earlier_files)
        replay.run(later)
    return replay
