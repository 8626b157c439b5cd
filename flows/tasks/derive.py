"""The task that works out a write's derived rows, while the warehouse is only read."""

from copy import copy

from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.flows.writing import complete
from crossduck.warehouse.merge.write import Write


@step("derive {write.label}", repeatable=True)
@timed("derive")
def derive(write: Write, earlier_statuses: str | None = None) -> Write:
    """Gives a write of its own, so that what takes it depends on this task."""
    completed = copy(write)
    log_counts({"derived tables": len(complete(completed, earlier_statuses))})
    return completed
