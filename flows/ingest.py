"""The one path from staged files to the tables, shared by load, fetch and sync."""

from crossduck.core.results import LoadResult
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.gate import announce, gate
from crossduck.flows.tasks.handover import Load, Runs
from crossduck.flows.tasks.merge import merge
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.sharding import shard_all
from crossduck.outputs.notify.watches import take_baselines


def ingest(load: Load, staged: Runs) -> LoadResult:
    """Call it inside a flow that holds the home's lock. A block raises GateBlockedError."""
    take_baselines(load.home, load.settings)
    sharded = shard_all(load, staged)
    verdict = gate(sharded, wait_for=sharded.runs)
    merged = merge(sharded, verdict)
    announce(load.home, merged.load_id, verdict.checks)
    return notify(load.home, derive(load.home, load.label, merged))
