"""The tasks that tell people. One that fails is red, and fails neither the others nor the run."""

from collections.abc import Sequence
from functools import partial

from crossduck.core.home import Home
from crossduck.core.results import FeedResult, LoadResult
from crossduck.core.settings import Settings
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.watching import for_each_watch, only_a_warning
from crossduck.outputs.notify.feed_alerts import report_outcomes
from crossduck.outputs.notify.watches import run_watch


def notify(home: Home, merged: LoadResult) -> LoadResult:
    """Run each watch, in a task of its own, and hand `merged` on."""
    for_each_watch(home, partial(_watch, wait_for=[merged]))
    return merged


def notify_of_feed(home: Home, result: FeedResult, after: Sequence[object]) -> None:
    with only_a_warning(f"Feed {result.feed}"):
        _outcome(home, result, wait_for=after)


@step("notify {name}")
def _watch(home: Home, settings: Settings, name: str) -> None:
    log_counts({"new rows": run_watch(home, settings, name)})


@step("notify outcome of {result.feed}")
def _outcome(home: Home, result: FeedResult) -> None:
    report_outcomes(home, [result])
