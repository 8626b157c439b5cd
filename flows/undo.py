"""Taking back a load or a removal: the tables become what they would be without it."""

import uuid
from collections.abc import Sequence

from msgspec.structs import replace

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.replay import Replay
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.merge import merge
from crossduck.flows.tasks.notify import notify
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.flows.writing import attachment_rows, planning
from crossduck.outputs.notify.watches import take_baselines
from crossduck.warehouse.history.journal import files_of, read_entries, standing_entries
from crossduck.warehouse.history.journal_entry import RECORD_LIST, JournalEntry, LoadRequest
from crossduck.warehouse.history.recording import next_entry, repeated_loads, require_usable_home
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.replays import adoption, record_lists
from crossduck.warehouse.replays.second_home import discard_second_home, open_second_home
from crossduck.warehouse.replays.undoable import Reach, reach_of, require_undoable
from crossduck.warehouse.storage.publishing import publishing
from crossduck.warehouse.storage.workspace import beside_warehouse, readable, workspace
from crossduck.warehouse.upgrades.older_entries import require_overwritten_rows

_NO_WORKS = "(SELECT '' AS doi LIMIT 0)"


@command_flow("crossduck-undo")
def undo_flow(home: str, load_id: int) -> LoadResult:
    located = Home.locate(home)
    settings = read_settings(located)
    require_usable_home(located)
    upgrade_before_writing(located)
    with home_lock(located):
        entry = next_entry(located, LoadRequest("undo"))
        entries = read_entries(located)
        entry.undoes = require_undoable(entries, load_id).load_id
        take_baselines(located, settings)
        reach = reach_of(entries, load_id)
        replay, affected = _replay_within(located, settings, entries, reach)
        with (
            workspace(located, settings) as db,
            readable(db, replay.home.database, adoption.REPLAYED),
        ):
            write = Write(db, located, settings, entry, f"undo of {load_id}")
            with planning(write):
                entry.counts = adoption.adopt_undo(write, affected, reach)
            merged = merge(derive(write, wait_for=replay.last))
        discard_second_home(located)
        return notify(located, merged)


def _replay_within(
    home: Home, settings: Settings, entries: Sequence[JournalEntry], reach: Reach
) -> tuple[Replay, str]:
    """Start from the replaced versions and replay only what came later, for those works alone.

    Registries keep no replaced versions, so theirs are replayed from the start.
    Gives the replay, and those works as a relation.
    """
    undone, others = entries[reach.load_id - 1], [e for e in entries if e.load_id != reach.load_id]
    standing = standing_entries(others)
    paths = [home.scratch / name for name in ("affected.parquet", "start.parquet")]
    affected, listed = (f"(FROM {read_parquet([path])})" for path in paths)
    start = record_lists.as_before(reach.load_id, affected)
    if reach.registries and standing and standing[0].request.command == "compact":
        compacted = attachment_rows(home, standing[0].attachments[RECORD_LIST])
        start += f" UNION ALL BY NAME FROM {compacted} WHERE table_name IN {reach.registries}"
    with workspace(home, settings) as db, beside_warehouse(db, home):
        require_overwritten_rows(db, undone.format, reach.load_id, undone.request.harvest)
        write_parquet(db, adoption.affected_works(reach), paths[0])
        write_parquet(db, start, paths[1])
        start_files = record_lists.listed_files(db, listed, files_of(standing))
    earlier = [
        replace(entry, request=replace(entry.request, harvest=None))
        for entry in standing
        if entry.load_id < reach.load_id and set(entry.registries) & set(reach.registries)
    ]
    later = [entry for entry in standing if entry.load_id > reach.load_id]
    replay = Replay(open_second_home(home, uuid.uuid4().hex), settings, repeated_loads(others))
    replay.stage([*start_files, *files_of([*earlier, *later])])
    with (
        workspace(home, settings) as db,
        readable(db, home.database, "first"),
        publishing(db, replay.home, settings),
    ):
        adoption.copy_harvests_before(db, "first", reach.load_id)
    beginning = JournalEntry(
        undone.format, 0, "loaded", undone.started_at, LoadRequest("versions before")
    )
    replay.restore(beginning, listed, start_files)
    replay.run(earlier, among=_NO_WORKS)
    replay.run(later, among=affected)
    return replay, affected
