"""The task that follows every change of the tables."""

from copy import copy

from crossduck.core.home import Home
from crossduck.core.results import LoadResult
from crossduck.flows.derived import bring_up_to_date
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed


@step("derive {label}", repeatable=True)
@timed("derive")
def derive(home: Home, label: str, merged: LoadResult) -> LoadResult:
    """Hands the merge's result on as its own, so that what takes it depends on this task."""
    log_counts(bring_up_to_date(home))
    return copy(merged)
