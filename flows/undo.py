"""Taking back a load or a removal: the tables become what they would be without it."""

from collections.abc import Sequence

import duckdb
from prefect import flow

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.rebuild import RESTORE_FILES, replayed, replaying, settled_entries
from crossduck.flows.replay import Replay
from crossduck.staging.raw_store import require_intact, store_attachment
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
        others = [entry for entry in entries if entry.load_id != load_id]
        standing = standing_entries(others)
        if is_narrow := touched_only_works(entries, load_id):
            with writing(db, located, settings):
                _note_affected(db, load_id)
            replay = _replay_affected(db, located, settings, others, load_id)
        else:
            require_intact(located, files_of(standing), RESTORE_FILES)
            with replaying(db, located, settings, others) as replay:
                replay.run(standing)
                insert_entries(db, entries)
        reversals = located.scratch / "undo.parquet"
        request = LoadRequest("undo")
        with replayed(db, located), recording(db, located, settings, request, started_at) as entry:
            entry.undoes = load_id
            entry.counts = adoption.write_reversals(db, replay.only, reversals)
            entry.attachments = {"reversals": store_attachment(located, reversals)}
            if is_narrow:
                adoption.adopt_works(db, _AFFECTED, load_id)
            else:
                adoption.adopt_all(db, [e.load_id for e in standing])
            db.execute(f"INSERT INTO ops.reversals SELECT {entry.load_id}, * FROM reversed")
        discard_shards(located, replay.shards)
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
    require_intact(home, [*earlier_files, *files_of(later)], RESTORE_FILES)
    with replaying(db, home, settings, others, _AFFECTED) as replay:
        replay.restore_listed_records(earlier_files)
        replay.run(later)
    return replay
