"""Removing works. It reads no records, so it needs no flow run."""

from collections.abc import Callable

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import read_settings
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.flows.watching import notify_without_flow
from crossduck.flows.writing import attach, commit, complete, planning
from crossduck.outputs.notify.watches import take_baselines
from crossduck.warehouse.history.journal_entry import SELECTION, LoadRequest
from crossduck.warehouse.history.recording import next_entry, require_usable_home
from crossduck.warehouse.merge.removal import plan_removal
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.storage.access import reading, require_warehouse
from crossduck.warehouse.storage.workspace import workspace
from crossduck.warehouse.where.in_warehouse import preview_matches, write_matches


def remove(home: Home, where: str, confirm: Callable[[int, list[str]], None]) -> LoadResult | None:
    """`confirm` gets the number of matches and a few, and raises to stop. None when none match."""
    require_warehouse(home)
    require_usable_home(home)
    settings = read_settings(home)
    upgrade_before_writing(home)
    # Asked without the lock, so that an open question holds up no nightly sync.
    with reading(home) as reader:
        shown, examples = preview_matches(reader, where)
    if not shown:
        return None
    confirm(shown, examples)
    with home_lock(home):
        matches = home.scratch / "matches.parquet"
        with reading(home) as reader:
            matching = write_matches(reader, where, matches)
        if matching != shown:
            confirm(matching, examples)
        take_baselines(home, settings)
        entry = next_entry(home, LoadRequest("remove", where=where))
        with workspace(home, settings) as db:
            write = Write(db, home, settings, entry, "removal")
            listed = attach(write, SELECTION, f"FROM {read_parquet([matches])} ORDER BY doi")
            with planning(write):
                entry.counts = {"works_removed": plan_removal(write, listed)}
            complete(write)
            removed = commit(write)
        notify_without_flow(home)
    return removed
