"""Cutting index time into windows, and proving that each window arrived whole."""

from collections.abc import Iterator
from itertools import pairwise

import msgspec

from crossduck.staging.api.doi_batches import batches, halves
from crossduck.staging.api.listing import NAMELESS, Lister, Listing, unless_rejected
from crossduck.warehouse.harvests.feed_progress import TimeSpan, Window
from crossduck.warehouse.history.journal_entry import RawFile

# 2000-01-01, before Crossref's first record: where the halving of an open span starts.
_EARLIEST_INDEXING = 946_684_800
# A window of at most this many works that breaks the server is fetched by DOI.
_FEW_WORKS = 200
# Other orders put the page breaks, where works get lost, elsewhere.
_ORDERS = (None, {"sort": "created", "order": "desc"}, {"sort": "deposited", "order": "asc"})
# With more trouble than this in one planned window, the fault is general and digging is futile.
_MOST_SHORT_PIECES = 3
_MOST_MISSING_WORKS = 50


class Download(msgspec.Struct):
    """A planned window: the pieces that it ended up in, and their staged pages."""

    windows: list[Window] = []
    files: list[RawFile] = []

    @property
    def span(self) -> TimeSpan:
        return TimeSpan(self.windows[0].start, self.windows[-1].end)

    @property
    def received(self) -> int:
        return sum(window.received for window in self.windows)


def plan(lister: Lister, span: TimeSpan, total: int, most_works: int) -> Iterator[TimeSpan]:
    """Windows of about `most_works` or fewer, in order. The counts guide but prove nothing."""
    start, held = span.start, 0
    for piece, works in _halve(lister, span, total, most_works):
        if held and works and held + works > most_works:
            yield TimeSpan(start, piece.start)
            start, held = piece.start, 0
        held += works
    yield TimeSpan(start, span.end)


def _halve(
    lister: Lister, span: TimeSpan, total: int, most_works: int
) -> Iterator[tuple[TimeSpan, int]]:
    middle = (max(span.start, _EARLIEST_INDEXING) + span.end) // 2
    if total <= most_works or not max(span.start, _EARLIEST_INDEXING) < middle < span.end:
        yield span, total
        return
    early = TimeSpan(span.start, middle)
    early_total = min(lister.count(early).works, total)
    yield from _halve(lister, early, early_total, most_works)
    yield from _halve(lister, TimeSpan(middle, span.end), total - early_total, most_works)


def download(lister: Lister, span: TimeSpan, *, is_settled: bool) -> Download:
    """Walk the span. Where works are missing, split it and walk the pieces."""
    done, waiting = Download(), [span]
    while waiting:
        span = waiting.pop()
        listing = lister.walk(span)
        done.files += listing.files
        is_complete = listing.is_complete(is_settled=is_settled)
        if is_complete or _is_futile(done):
            expected = listing.expected(is_settled=is_settled)
            if listing.is_broken:
                expected = lister.count(span).works
            done.windows.append(
                Window(*span, expected, len(listing.works), is_complete, is_settled)
            )
        elif len(pieces := _split(lister, span, listing)) > 1:
            waiting += reversed(pieces)
        else:
            done.windows.append(_recover(lister, span, listing, is_settled, done.files))
    return done


def _is_futile(done: Download) -> bool:
    short = sum(not window.is_complete and not window.missing_dois for window in done.windows)
    missing = sum(len(window.missing_dois) for window in done.windows)
    return short >= _MOST_SHORT_PIECES or missing >= _MOST_MISSING_WORKS


def _split(lister: Lister, span: TimeSpan, listing: Listing) -> list[TimeSpan]:
    if listing.is_broken:
        total = lister.count(span).works
        return list(plan(lister, span, total, max(total // 4, _FEW_WORKS)))
    times = sorted({t for t in listing.works.values() if t and span.start <= t <= span.end})
    if not times:
        return [span]
    cuts = [times[(len(times) - 1) // 2] + 1]
    if len(times) == 1 or cuts[0] >= span.end:
        # What arrived cannot be parted, but it can be parted from the rest of the span.
        cuts = [times[0] - 1, times[-1] + 1]
    inside = [cut for cut in cuts if span.start < cut < span.end]
    return [TimeSpan(*ends) for ends in pairwise([span.start, *inside, span.end])]


def _recover(
    lister: Lister, span: TimeSpan, walked: Listing, is_settled: bool, files: list[RawFile]
) -> Window:
    """For a span that splitting cannot help: learn its DOIs, then ask for those that are due."""
    named, expected = set(walked.works), walked.expected(is_settled=is_settled)
    for order in _ORDERS:
        names = lister.names(span, order=order)
        if names.is_complete(is_settled=is_settled):
            named, expected = set(names.works), names.expected(is_settled=is_settled)
        else:
            named.update(names.works)
            expected = max(expected, names.expected(is_settled=is_settled))
        if len(named) >= expected:
            break
    due = sorted(doi for doi in named - walked.works.keys() if not doi.startswith(NAMELESS))
    arrived = set(walked.works)
    withheld = 0
    for batch in batches(due):
        if withheld < _MOST_MISSING_WORKS:
            fetch_records(lister, batch, arrived, files)
            withheld += sum(doi not in arrived for doi in batch)
    missing = [doi for doi in due if doi not in arrived]
    # Records without a DOI cannot be matched with their place in the list, only counted.
    nameless = min(sum(key.startswith(NAMELESS) for key in keys) for keys in (named, arrived))
    received = nameless + sum(not doi.startswith(NAMELESS) for doi in named & arrived)
    is_complete = received >= expected and not missing
    return Window(*span, expected, received, is_complete, is_settled, missing)


def fetch_records(lister: Lister, dois: list[str], arrived: set[str], files: list[RawFile]) -> None:
    """Ask for all at once, and halve what does not come, down to single works."""
    listing = Listing()
    if len(dois) == 1:
        listing = lister.record(dois[0])
    else:
        with unless_rejected():
            listing = lister.records(dois)
    arrived.update(listing.works)
    files += listing.files
    if len(dois) > 1:
        for half in halves([doi for doi in dois if doi not in arrived]):
            fetch_records(lister, half, arrived, files)
