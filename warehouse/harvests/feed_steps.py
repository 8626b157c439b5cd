"""What a sync records inside the merge's transaction.

A rebuild replays this from the journal, so it reads no clock and no settings.
"""

from typing import Any

import duckdb
import msgspec

from crossduck.warehouse.harvests.feed_progress import (
    BEGINNING,
    END_OF_TIME,
    FeedStep,
    TimeSpan,
    complete_spans,
    gaps,
    read_progress,
)
from crossduck.warehouse.harvests.overwriting import overwrite
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.tables.harvest import FEED_CHECKPOINTS, FEED_WINDOWS, FEED_WORKS

_MOMENT = "make_timestamp(?::BIGINT * 1000000)"


def feed_step_of(harvest: dict[str, Any] | None) -> FeedStep | None:
    return msgspec.convert(harvest, FeedStep) if harvest and "feed" in harvest else None


def brought_by(feed: str) -> str:
    """A relation of the works that a feed holds or has held."""
    return f"""(
        SELECT doi FROM feed_works WHERE feed = {literal(feed)}
        UNION ALL SELECT doi FROM ops.feed_departures WHERE feed = {literal(feed)}
    )"""


def apply_feed_step(db: duckdb.DuckDBPyConnection, load_id: int, step: FeedStep) -> None:
    """The temporary table `harvested` holds the DOIs that the step listed, and the feed wants."""
    before = read_progress(db, step.feed)
    if step.restarts or (before and before.definition != step.definition):
        before = None
        _end_membership(db, load_id, "feed = ?", step.feed)
        overwrite(db, FEED_WINDOWS, load_id, "feed = ?", step.feed)
    _record_members(db, load_id, step)
    _record_windows(db, load_id, step)

    checkpoint = _checkpoint(db, step)
    open_full = (before.full_load_id, before.full_started_at) if before else (None, None)
    if step.full:
        open_full = (load_id, step.synced_at) if step.full == "begins" else (None, None)
    overwrite(db, FEED_CHECKPOINTS, load_id, "feed = ?", step.feed)
    db.execute(
        f"INSERT INTO ops.feed_checkpoints VALUES (?, ?, {_MOMENT}, ?, {_MOMENT}, ?, {_MOMENT})",
        [step.feed, step.definition, checkpoint, load_id, step.synced_at, *open_full],
    )


def _record_members(db: duckdb.DuckDBPyConnection, load_id: int, step: FeedStep) -> None:
    overwrite(db, FEED_WORKS, load_id, "feed = ? AND doi IN (FROM harvested)", step.feed)
    members = "SELECT doi, ? AS feed, ? AS last_seen_load_id FROM harvested"
    db.execute(f"INSERT INTO feed_works BY NAME {members}", [step.feed, load_id])
    if step.dropped_dois:
        dropped = "feed = ? AND doi IN (SELECT unnest(?::VARCHAR[]))"
        _end_membership(db, load_id, dropped, step.feed, step.dropped_dois)


def _end_membership(
    db: duckdb.DuckDBPyConnection, load_id: int, where: str, *parameters: object
) -> None:
    db.execute(
        f"INSERT INTO ops.feed_departures SELECT feed, doi, {load_id} "
        f"FROM (FROM feed_works WHERE {where}) ANTI JOIN ops.feed_departures USING (feed, doi)",
        parameters,
    )
    overwrite(db, FEED_WORKS, load_id, where, *parameters)


def _record_windows(db: duckdb.DuckDBPyConnection, load_id: int, step: FeedStep) -> None:
    for position, window in enumerate(step.windows, 1):
        start = None if window.start == BEGINNING else window.start
        db.execute(
            "INSERT INTO ops.feed_windows "
            f"VALUES (?, ?, ?, {_MOMENT}, {_MOMENT}, ?, ?, ?, ?, ?, {_MOMENT})",
            [
                *(step.feed, load_id, position, start, window.end),
                *(window.expected, window.received, window.is_complete, window.is_settled),
                window.missing_dois or None,
                window.gap_since,
            ],
        )


def _checkpoint(db: duckdb.DuckDBPyConnection, step: FeedStep) -> int | None:
    """The end of the unbroken run of complete windows that starts where the feed does."""
    covered = complete_spans(db, step.feed)
    reached = gaps(TimeSpan(step.start, END_OF_TIME), covered)[0].start
    return None if reached == step.start else reached
