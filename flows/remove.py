"""Removing works. It reads no records, so it needs no flow run."""

from collections.abc import Callable

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import read_settings
from crossduck.flows.changes import recording_changes
from crossduck.flows.derived import bring_up_to_date
from crossduck.flows.watching import notify_without_flow
from crossduck.outputs.notify.watches import take_baselines
from crossduck.staging.raw_store import store_attachment, stored_path
from crossduck.warehouse.changes.noting import compare_versions
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.history.recording import recording, require_usable_home
from crossduck.warehouse.merge.removal import preview_matches, remove_works, write_matches
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.storage.access import reading, require_warehouse
from crossduck.warehouse.storage.writing import workspace


def remove(home: Home, where: str, confirm: Callable[[int, list[str]], None]) -> LoadResult | None:
    """`confirm` gets the number of matches and a few, and raises to stop. None when none match."""
    require_warehouse(home)
    require_usable_home(home)
    settings = read_settings(home)
    # Asked without the lock, so that an open question holds up no nightly sync.
    with reading(home) as reader:
        shown, examples = preview_matches(reader, where)
    if not shown:
        return None
    confirm(shown, examples)
    with home_lock(home):
        matches = home.scratch / "selection.parquet"
        with reading(home) as reader:
            matching = write_matches(reader, where, matches)
        if matching != shown:
            confirm(matching, examples)
        take_baselines(home, settings)
        selection = store_attachment(home, matches)
        request = LoadRequest("remove", where=where)
        with workspace(home, settings) as db, recording(db, home, settings, request) as entry:
            listed = read_parquet([stored_path(home, selection)])
            entry.attachments = {"selection": selection}
            with recording_changes(db, home, entry, compare_versions(db, listed, None)):
                entry.counts = {"works_removed": remove_works(db, listed, entry.load_id)}
        bring_up_to_date(home)
        notify_without_flow(home)
    return LoadResult(entry.load_id, entry.counts)
