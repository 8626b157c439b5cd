"""How each feed stands, for people and for monitoring."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import duckdb

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import Feed, Settings
from crossduck.staging.feeds.definition import slice_of
from crossduck.staging.feeds.feed_runs import (
    BAD_OUTCOMES,
    FeedRun,
    Outcome,
    last_run,
    removal_marker,
)
from crossduck.staging.feeds.gaps import describe_gaps
from crossduck.warehouse.harvests.feed_gaps import shortfalls

# The first time of a cron schedule after a moment.
NextDue = Callable[[str, datetime], datetime]


@dataclass(frozen=True)
class FeedStatus:
    name: str
    feed: Feed
    checkpoint: datetime | None
    last_run_at: datetime | None
    # None before the first run.
    outcome: Outcome | None
    reason: str | None
    # Summed over the windows of the last run.
    expected: int | None
    received: int | None
    works: int
    # Set when someone should look: the last run went wrong, or the next one is overdue.
    problem: str | None
    gaps: list[str]


def feed_statuses(
    home: Home, settings: Settings, db: duckdb.DuckDBPyConnection | None, next_due: NextDue
) -> list[FeedStatus]:
    return [_status(home, settings, db, name, next_due) for name in settings.feeds]


def suggested_since(db: duckdb.DuckDBPyConnection) -> date | None:
    """A safe --since for a feed that carries on from the largest load of files.

    A bulk file is written over days, so its newest index time is later than the moment up to
    which it is whole. Its newest registration is not, and no later fetch of a work moves that.
    """
    row = db.execute(
        """
        SELECT least(
            max(created_at),
            max(deposited_at) FILTER (works.load_id = first_load_id),
            max(indexed_at)
        )::DATE - 1 AS since
        FROM works JOIN ops.loads AS loads ON loads.load_id = first_load_id
        WHERE command = 'load'
        GROUP BY first_load_id, records_read
        HAVING since IS NOT NULL
        ORDER BY records_read DESC, since
        LIMIT 1
        """
    ).fetchone()
    return row[0] if row else None


def _status(
    home: Home,
    settings: Settings,
    db: duckdb.DuckDBPyConnection | None,
    name: str,
    next_due: NextDue,
) -> FeedStatus:
    feed, run = settings.feeds[name], last_run(home, name)
    checkpoint, works, gaps = None, 0, []
    try:
        definition = slice_of(feed).definition
        if db is not None and not removal_marker(home, name).exists():
            checkpoint, works, last_load = _stored(db, name, definition)
            gaps = describe_gaps(shortfalls(db, name))
            # A home that was made again from raw/ has no run records.
            run = run or last_load
        problem = _failure(run) or _lateness(home, settings, feed, run, next_due)
    except UsageError as error:
        problem = f"Its settings are wrong: {error}"
    run = None if run and run.outcome == "added" else run
    return FeedStatus(
        name=name,
        feed=feed,
        checkpoint=checkpoint,
        last_run_at=run.started_at if run else None,
        outcome=run.outcome if run else None,
        reason=run.reason if run else None,
        expected=run.expected if run else None,
        received=run.received if run else None,
        works=works,
        problem=problem,
        gaps=gaps,
    )


def _stored(
    db: duckdb.DuckDBPyConnection, name: str, definition: str
) -> tuple[datetime | None, int, FeedRun | None]:
    row = db.execute(
        """
        SELECT checkpoint_at, (SELECT count(*) FROM feed_works WHERE feed = $name), synced_at,
            sum(expected), sum(received), count(*) FILTER (NOT is_complete AND gap_since IS NULL)
        FROM ops.feed_checkpoints LEFT JOIN ops.feed_windows USING (feed, load_id)
        WHERE feed = $name AND definition = $definition
        GROUP BY checkpoint_at, synced_at
        """,
        {"name": name, "definition": definition},
    ).fetchone()
    if row is None:
        return None, 0, None
    checkpoint, works, synced_at, expected, received, incomplete = row
    run = FeedRun("succeeded", synced_at.replace(tzinfo=UTC), None, expected, received)
    if incomplete:
        run.outcome, run.reason = "failed", "A window is incomplete; see ops.feed_windows."
    return checkpoint and checkpoint.replace(tzinfo=UTC), works, run


def _failure(run: FeedRun | None) -> str | None:
    if run is None or run.reason is None:
        return None
    if run.outcome in BAD_OUTCOMES:
        ended = "failed" if run.outcome == "failed" else f"was {run.outcome}"
        return f"The last sync {ended}: {run.reason}"
    return f"The sync before this one failed: {run.reason}"


def _lateness(
    home: Home, settings: Settings, feed: Feed, run: FeedRun | None, next_due: NextDue
) -> str | None:
    if not feed.cron or (run and run.outcome == "running"):
        return None
    if run is None:
        run = FeedRun("added", datetime.fromtimestamp(home.settings_file.stat().st_mtime, UTC))
    due = next_due(feed.cron, run.finished_at or run.started_at)
    if datetime.now(UTC) <= due + timedelta(hours=settings.sync.overdue_hours):
        return None
    return (
        f"It is overdue: a sync was due at {due:%Y-%m-%d %H:%M} UTC. "
        "Start `crossduck serve`, or run `crossduck sync`."
    )
