"""When a feed stops waiting for works that Crossref counts but does not deliver."""

from collections.abc import Sequence

from msgspec.structs import replace

from crossduck.core.settings import SyncSettings
from crossduck.staging.api.slices import api_time
from crossduck.warehouse.harvests.feed_gaps import Shortfall
from crossduck.warehouse.harvests.feed_progress import BEGINNING, TimeSpan, Window

_MOST_NAMED = 10


def judged(
    window: Window, earlier: Sequence[Shortfall], settings: SyncSettings, now: int
) -> Window:
    """A window that has been short often enough becomes a gap, and stays one until it is whole."""
    same = [each for each in earlier if each.overlaps(window.span)]
    tries = 1 + max((each.tries for each in same), default=0)
    if window.is_complete or tries < settings.gap_after_syncs:
        return window
    return replace(window, gap_since=min((each.gap_since or now for each in same), default=now))


def resting(earlier: Sequence[Shortfall], settings: SyncSettings) -> list[TimeSpan]:
    """The gaps that this sync does not ask for."""
    return [
        each.span
        for each in earlier
        if each.gap_since and each.is_settled and each.loads_since + 1 < settings.gap_retry_syncs
    ]


def describe_gaps(found: Sequence[Shortfall]) -> list[str]:
    return [
        f"Since {api_time(each.gap_since)[:10]} the feed goes on without {each.missing:,} work(s) "
        "that Crossref counts but does not deliver, indexed "
        + ("" if each.span.start == BEGINNING else f"from {api_time(each.span.start)} ")
        + f"up to {api_time(each.span.end)}"
        + (f": {some_of(each.missing_dois)}." if each.missing_dois else ".")
        for each in found
        if each.gap_since
    ]


def some_of(dois: Sequence[str]) -> str:
    return ", ".join(dois[:_MOST_NAMED]) + (" and more" if len(dois) > _MOST_NAMED else "")
