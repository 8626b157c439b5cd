"""Cleaning a home's rows again by today's rules: a rebuild, or as much of one as raw/ allows."""

import uuid

from crossduck.core.errors import CrossduckError, gist
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.rebuild import rebuild
from crossduck.flows.replay import Replay
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.merge import merge
from crossduck.flows.tasks.notify import notify
from crossduck.flows.writing import attach, migrate_home, planning
from crossduck.staging.raw_store import find_fault
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.journal_entry import CORRECTED, JournalEntry, LoadRequest
from crossduck.warehouse.history.recording import next_entry
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import stored
from crossduck.warehouse.patches.preview import previewing
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.replays import adoption, comparing, record_lists
from crossduck.warehouse.replays.second_home import discard_second_home, open_second_home
from crossduck.warehouse.replays.staleness import note_upgrade, staleness_of
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.workspace import beside_warehouse, readable, workspace
from crossduck.warehouse.tables import REGISTRY_TABLES


@command_flow("crossduck-upgrade")
def upgrade_flow(home: str, hasher: int | None = None) -> None:
    located = Home.locate(home)
    settings = read_settings(located)
    with home_lock(located):
        # Another command may have done it while this one waited.
        with reading(located) as db:
            if not staleness_of(db, located, hasher).rows:
                return
        try:
            upgraded = rebuild(located, settings)
        except CrossduckError as error:
            log.warning(
                "Not all rows can be made again, so some keep their older cleaning. `crossduck "
                "status` counts them. %s",
                error,
            )
            upgraded = _upgrade_in_part(located, settings, gist(error))
        notify(located, upgraded)


def _upgrade_in_part(home: Home, settings: Settings, reason: str) -> LoadResult:
    """Clean again the very versions that are held, where their files are still there."""
    entry = next_entry(home, LoadRequest("upgrade"))
    entry.message = f"In part. {reason}"
    with workspace(home, settings) as db:
        with beside_warehouse(db, home):
            db.execute("CREATE TEMP TABLE earlier_statuses AS SELECT doi, status FROM retractions")
        migrate_home(home, settings)
        write = Write(db, home, settings, entry, "upgrade")
        write.finally_do.append(lambda: note_upgrade(db, hasher_version()))
        try:
            replay = _replay_intact_records(write)
        except CrossduckError:
            merged = merge(derive(write, "earlier_statuses"))
        else:
            with readable(db, replay.home.database, adoption.REPLAYED):
                _adopt(write)
                merged = merge(derive(write, "earlier_statuses", wait_for=replay.last))
    discard_second_home(home)
    return merged


def _replay_intact_records(write: Write) -> Replay:
    db, home, entry = write.db, write.home, write.entry
    known = journal.files_of(journal.standing_entries(journal.read_entries(home)))
    path = home.scratch / "intact.parquet"
    with planning(write):
        record_lists.open_record_list(db, record_lists.in_use())
        files = record_lists.listed_files(db, "record_list", known)
        files = [file for file in files if not find_fault(home, file)]
        intact = f"raw_sha256 IN (SELECT unnest({[file.sha256 for file in files]}::VARCHAR[]))"
        write_parquet(db, f"FROM record_list WHERE {intact}", path)
    replay = Replay(open_second_home(home, uuid.uuid4().hex), write.settings, set())
    beginning = JournalEntry(
        entry.format, 0, "loaded", entry.started_at, LoadRequest("held versions")
    )
    replay.restore(beginning, read_parquet([path]), files)
    return replay


def _adopt(write: Write) -> None:
    db, load_id = write.db, write.entry.load_id
    with planning(write):
        write.patches += adoption.adopt_registries(db, REGISTRY_TABLES, only_replayed=True)
        if not (dois := stored(db, f"SELECT doi FROM {adoption.REPLAYED}.works")):
            return
        adoption.adopt_works(write, dois)
        write.versions, write.entry.counts = comparing.as_corrections(db, load_id)
        corrected = attach(write, CORRECTED, comparing.CORRECTED_WORKS)
        with previewing(db, write.patches):
            write.patches += comparing.mark_corrected(db, corrected, load_id)
