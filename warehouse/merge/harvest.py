"""What a sync or fetch records inside the merge's transaction.

A rebuild replays this from the journal, so it reads no clock and no settings.
"""

from typing import Any

import duckdb
import msgspec

from crossduck.warehouse.merge.feed_progress import (
    BEGINNING,
    END_OF_TIME,
    FeedStep,
    Span,
    complete_spans,
    gaps,
    read_progress,
)
from crossduck.warehouse.merge.lookups import Lookups, apply_lookups
from crossduck.warehouse.merge.overwriting import overwrite
from crossduck.warehouse.tables.harvest import FEED_CHECKPOINTS, FEED_WINDOWS, FEED_WORKS

_MOMENT = "make_timestamp(?::BIGINT * 1000000)"


def apply_harvest(db: duckdb.DuckDBPyConnection, load_id: int, harvest: dict[str, Any]) -> None:
    """Runs after the works are merged; incoming_dois holds every DOI that the load kept."""
    if "feed" in harvest:
        _apply_feed_step(db, load_id, msgspec.convert(harvest, FeedStep))
    if "lookups" in harvest:
        apply_lookups(db, load_id, msgspec.convert(harvest["lookups"], Lookups))


def _apply_feed_step(db: duckdb.DuckDBPyConnection, load_id: int, step: FeedStep) -> None:
    before = read_progress(db, step.feed)
    if step.restarts or (before and before.definition != step.definition):
        before = None
        for table in (FEED_WORKS, FEED_WINDOWS):
            overwrite(db, table, load_id, "feed = ?", step.feed)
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
    overwrite(db, FEED_WORKS, load_id, "feed = ? AND doi IN (FROM incoming_dois)", step.feed)
    db.execute(
        "INSERT INTO feed_works SELECT DISTINCT doi, ?, ? FROM incoming_dois", [step.feed, load_id]
    )
    if step.dropped_dois:
        dropped = "feed = ? AND doi IN (SELECT unnest(?::VARCHAR[]))"
        overwrite(db, FEED_WORKS, load_id, dropped, step.feed, step.dropped_dois)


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
    reached = gaps(Span(step.start, END_OF_TIME), covered)[0].start
    return None if reached == step.start else reached
