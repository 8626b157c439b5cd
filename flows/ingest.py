"""The one path from staged files to the tables, shared by load, fetch and sync."""

from crossduck.core.messages import log
from crossduck.core.results import LoadResult
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.gate import announce, gate
from crossduck.flows.tasks.handover import Load, Runs
from crossduck.flows.tasks.merge import finish_killed_merge, merge
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.sharding import shard_all
from crossduck.outputs.notify.watches import take_baselines
from crossduck.warehouse.storage.workspace import workspace


def ingest(load: Load, staged: Runs) -> LoadResult:
    """Call it inside a flow that holds the home's lock. A block raises GateBlockedError."""
    take_baselines(load.home, load.settings)
    if merged := finish_killed_merge(load):
        log.info("Reused all the work of an earlier run, which was stopped at its very end.")
        return notify(load.home, merged)
    sharded = shard_all(load, staged)
    with workspace(load.home, load.settings) as db:
        write = gate(db, sharded, wait_for=sharded.runs)
        merged = merge(derive(write))
    announce(load.home, merged.load_id, write.entry.checks)
    return notify(load.home, merged)
