"""What each feed has listed so far. Times are whole seconds since 1970, in UTC."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import duckdb
import msgspec

# These stand for "no lower bound" and "no upper bound".
BEGINNING = 0
END_OF_TIME = 1 << 40


class TimeSpan(NamedTuple):
    """Index times, both ends included.

    Neighbours share a second, so nothing falls between them however Crossref rounds.
    """

    start: int
    end: int


class Window(msgspec.Struct, frozen=True, omit_defaults=True):
    """A span that was listed, with the result. Part of the journal's format."""

    start: int
    end: int
    expected: int
    received: int
    is_complete: bool
    is_settled: bool
    missing_dois: list[str] = []
    # Set on a short one that the feed no longer waits for.
    gap_since: int | None = None

    @property
    def span(self) -> TimeSpan:
        return TimeSpan(self.start, self.end)


class FeedStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """The harvest of one load of a sync. Part of the journal's format."""

    feed: str
    definition: str
    # Where the feed begins.
    start: int
    synced_at: int
    windows: list[Window] = []
    # The feed forgets all it had: it is new, or was defined anew.
    restarts: bool = False
    # Set on the first and the last load of a --full.
    full: Literal["begins", "ends"] | None = None
    dropped_dois: list[str] = []
    # Not part of a --full.
    is_plain: bool = False


@dataclass(frozen=True)
class Progress:
    definition: str
    checkpoint: int | None
    full_load_id: int | None
    full_started_at: int | None


def read_progress(db: duckdb.DuckDBPyConnection, feed: str) -> Progress | None:
    row = db.execute(
        "SELECT definition, epoch(checkpoint_at)::BIGINT, full_load_id, "
        "epoch(full_started_at)::BIGINT FROM ops.feed_checkpoints WHERE feed = ?",
        [feed],
    ).fetchone()
    return Progress(*row) if row else None


def complete_spans(db: duckdb.DuckDBPyConnection, feed: str) -> list[TimeSpan]:
    """With the gaps, which the checkpoint passes."""
    return [span for span, complete, _, is_gap in _windows(db, feed, 0) if complete or is_gap]


def finished_spans(
    db: duckdb.DuckDBPyConnection, feed: str, from_load_id: int = 0
) -> list[TimeSpan]:
    """What need not be listed again: complete and settled, and not found short since."""
    always = TimeSpan(BEGINNING, END_OF_TIME)
    due = [always]
    for span, is_complete, is_settled, _ in _windows(db, feed, from_load_id):
        if not is_complete:
            due = gaps(always, gaps(always, [*due, span]))
        elif is_settled:
            due = [part for gap in due for part in gaps(gap, [span])]
    return gaps(always, due)


def _windows(
    db: duckdb.DuckDBPyConnection, feed: str, from_load_id: int
) -> list[tuple[TimeSpan, bool, bool, bool]]:
    rows = db.execute(
        "SELECT coalesce(epoch(indexed_from)::BIGINT, ?), epoch(indexed_until)::BIGINT, "
        "is_complete, is_settled, gap_since IS NOT NULL FROM ops.feed_windows "
        "WHERE feed = ? AND load_id >= ? ORDER BY load_id, position",
        [BEGINNING, feed, from_load_id],
    ).fetchall()
    return [(TimeSpan(start, end), whole, settled, gap) for start, end, whole, settled, gap in rows]


def gaps(whole: TimeSpan, covered: Iterable[TimeSpan]) -> list[TimeSpan]:
    """The parts of `whole` that no span covers, in order."""
    found, reached = [], whole.start
    for span in sorted(covered):
        if span.start > reached:
            found.append(TimeSpan(reached, min(span.start, whole.end)))
        reached = max(reached, span.end)
    found.append(TimeSpan(reached, whole.end))
    return [gap for gap in found if gap.start < gap.end]


def unseen_dois(
    db: duckdb.DuckDBPyConnection, feed: str, since_load_id: int, after_doi: str, limit: int
) -> list[str]:
    """One page of the works that the feed holds but has not listed since that load."""
    rows = db.execute(
        "SELECT doi FROM feed_works WHERE feed = ? AND last_seen_load_id < ? AND doi > ? "
        "ORDER BY doi LIMIT ?",
        [feed, since_load_id, after_doi, limit],
    ).fetchall()
    return [doi for (doi,) in rows]


def still_unseen(
    db: duckdb.DuckDBPyConnection, feed: str, since_load_id: int, dois: list[str]
) -> list[str]:
    rows = db.execute(
        "SELECT doi FROM feed_works WHERE feed = ? AND last_seen_load_id < ? "
        "AND doi IN (SELECT unnest(?::VARCHAR[])) ORDER BY doi",
        [feed, since_load_id, dois],
    ).fetchall()
    return [doi for (doi,) in rows]
