"""The merge's task: one transaction and one journal entry."""

from crossduck.core.results import LoadResult
from crossduck.flows.tasks.handover import Load
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.flows.writing import clear_up, commit
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.recording import fingerprint, settle
from crossduck.warehouse.merge import draft
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.storage.publishing import filled_up_to, finish_succession
from crossduck.warehouse.storage.workspace import workspace


# Not repeatable: a fault just after the commit would make it two loads.
@step("merge {write.label}")
@timed("merge")
def merge(write: Write) -> LoadResult:
    merged = commit(write)
    log_counts({"load": merged.load_id} | merged.counts)
    return merged


def finish_killed_merge(load: Load) -> LoadResult | None:
    """If this very load was killed as its draft took the warehouse's name, just before or after."""
    home, shards = load.home, draft.drafted_shards(load.home)
    if not shards or not (ids := [*journal.entry_ids(home), *journal.pending_ids(home)]):
        return None
    entry = journal.read_entry(home, max(ids))
    is_same = fingerprint(entry.request) == fingerprint(load.request)
    if entry.status != "loaded" or entry.request.command != "load" or not is_same:
        return None
    with workspace(home, load.settings) as db:
        if draft.draft_path(home).exists():
            if filled_up_to(db, home, draft.draft_path(home)) != entry.load_id:
                return None
            finish_succession(db, home, draft.draft_path(home))
        settle(home)
        if entry.load_id not in journal.entry_ids(home):
            return None
        clear_up(Write(db, home, load.settings, entry, load.label, shards))
    return LoadResult(entry.load_id, entry.counts)
