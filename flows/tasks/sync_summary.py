"""Saying what a sync changed, in its result and as an artifact of its run."""

from prefect.artifacts import create_markdown_artifact

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.results import FeedResult
from crossduck.expectations.explain import markdown_text
from crossduck.outputs.answers import load_changes
from crossduck.warehouse.storage.snapshot import snapshot


def announce_changes(home: Home, result: FeedResult) -> None:
    """The loads stand, so a failure to read them back does not fail the feed."""
    try:
        with snapshot(home) as db:
            result.retractions = load_changes.name_retractions(db, result.load_ids)
            counts = load_changes.count_changes(db, f"load_id IN {result.load_ids}")
    except CrossduckError as error:
        log.warning("Feed %s: see `crossduck changes` for what changed. %s", result.feed, error)
        return
    heading = markdown_text(f"Feed {result.feed}: {load_changes.describe_changes(counts)}")
    lines = [f"# {heading}", "", *(f"- {markdown_text(line)}" for line in result.retractions)]
    create_markdown_artifact("\n".join(lines), "crossduck-changes", f"Changes of {result.feed}")
