"""The spans of a feed for which Crossref counts works that it has not delivered."""

from dataclasses import dataclass, replace

import duckdb

from crossduck.warehouse.harvests.feed_progress import BEGINNING, TimeSpan, gaps


@dataclass(frozen=True)
class Shortfall:
    span: TimeSpan
    # How many syncs in a row found it short, and how many loads the feed has had since the last.
    tries: int
    loads_since: int
    # When the feed stopped waiting for it, which makes it a gap.
    gap_since: int | None
    is_settled: bool
    missing: int
    missing_dois: list[str]

    def overlaps(self, span: TimeSpan) -> bool:
        """Neighbours share a second, and do not overlap."""
        return span.start < self.span.end and self.span.start < span.end


def shortfalls(db: duckdb.DuckDBPyConnection, feed: str) -> list[Shortfall]:
    """Those that no later listing has made good."""
    windows = db.execute(
        """
        SELECT coalesce(epoch(indexed_from)::BIGINT, ?), epoch(indexed_until)::BIGINT, is_complete,
            dense_rank() OVER (ORDER BY load_id DESC) - 1, epoch(gap_since)::BIGINT, is_settled,
            expected - received, coalesce(missing_dois, [])
        FROM ops.feed_windows WHERE feed = ? ORDER BY load_id, position
        """,
        [BEGINNING, feed],
    ).fetchall()
    found: list[Shortfall] = []
    for start, end, is_complete, loads_since, gap_since, is_settled, missing, dois in windows:
        span = TimeSpan(start, end)
        tries = 1 + max((each.tries for each in found if each.overlaps(span)), default=0)
        found = [replace(each, span=rest) for each in found for rest in gaps(each.span, [span])]
        if not is_complete:
            missing = max(missing, len(dois))
            found.append(Shortfall(span, tries, loads_since, gap_since, is_settled, missing, dois))
    return found
