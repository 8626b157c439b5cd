"""The merge's task: one transaction and one journal entry."""

from crossduck.core.results import LoadResult
from crossduck.flows.changes import recording_changes
from crossduck.flows.tasks.handover import Sharded, Verdict
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.raw_store import stored_path
from crossduck.warehouse.history.recording import recording, was_loaded_before
from crossduck.warehouse.merge import draft, incoming, load_findings, merging
from crossduck.warehouse.merge.shard_files import discard_shards, read_parquet
from crossduck.warehouse.storage.writing import workspace


# Not repeatable: a fault just after the commit would make it two loads.
@step("merge {sharded.load.label}")
@timed("merge")
def merge(sharded: Sharded, verdict: Verdict) -> LoadResult:
    load, shards = sharded.load, sharded.shards
    home, request = load.home, load.request
    successor = draft.draft_path(home) if draft.is_drafted(shards) else None
    with workspace(home, load.settings) as db:
        incoming.gather(db, request.files, shards)
        if selection := verdict.attachments.get("selection"):
            incoming.narrow(db, read_parquet([stored_path(home, selection)]))
        with recording(db, home, load.settings, request, load.started_at, successor) as entry:
            entry.checks, entry.attachments = verdict.checks, verdict.attachments
            repeats = was_loaded_before(db, request)
            entry.counts = verdict.counts | merging.plan_merge(db, repeats=repeats)
            load_findings.record_findings(db, shards, entry.load_id)
            with recording_changes(db, home, entry):
                written = merging.merge_load(db, shards, entry, repeats=repeats)
            entry.counts["registry_rows_changed"] = written
    discard_shards(home, shards, harvested=request.harvest is not None)
    if not draft.drafted_shards(home):
        draft.discard_draft(home)
    log_counts({"load": entry.load_id} | entry.counts)
    return LoadResult(entry.load_id, entry.counts)
