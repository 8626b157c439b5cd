"""Each feed's last run, in a small file: a run can fail or be killed before it merges anything."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from crossduck.core.durable import write_atomically
from crossduck.core.errors import GateBlockedError
from crossduck.core.home import Home
from crossduck.core.settings_file import path_for_name

Outcome = Literal["added", "running", "succeeded", "failed", "blocked", "interrupted"]
BAD_OUTCOMES = ("failed", "blocked", "interrupted")
KILLED = "The process ended before the sync did."


class FeedRun(msgspec.Struct):
    outcome: Outcome
    started_at: datetime
    # Why it went wrong. While it is running: why the run before it did.
    reason: str | None = None
    expected: int | None = None
    received: int | None = None
    finished_at: datetime | None = None


def feed_path(home: Home, feed: str, suffix: str) -> Path:
    return path_for_name(home.root / "feeds", feed, suffix)


def last_run(home: Home, feed: str) -> FeedRun | None:
    run = _read(home, feed)
    if run is None or run.outcome != "running" or _is_running(home, feed):
        return run
    # It may have finished between the two looks.
    run = _read(home, feed)
    if run and run.outcome == "running":
        run.outcome, run.reason = "interrupted", KILLED
    return run


@contextmanager
def recorded_run(home: Home, feed: str) -> Iterator[FeedRun]:
    """Record the start, and then the outcome with the counts that the caller fills in."""
    before = last_run(home, feed)
    run = FeedRun("running", datetime.now(UTC), reason=before.reason if before else None)
    path = feed_path(home, feed, "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _write(home, feed, run)
        try:
            yield run
        except BaseException as error:
            if isinstance(error, Exception):
                run.outcome = "blocked" if isinstance(error, GateBlockedError) else "failed"
                run.reason = str(error) or type(error).__name__
            else:
                run.outcome, run.reason = "interrupted", "It was stopped."
            # On a full disk the record stays "running", which then reads as interrupted.
            with suppress(OSError):
                _write(home, feed, run)
            raise
        run.outcome, run.reason, run.finished_at = "succeeded", None, datetime.now(UTC)
        _write(home, feed, run)


def note_added(home: Home, feed: str) -> None:
    _write(home, feed, FeedRun("added", datetime.now(UTC)))


def note_failed_start(home: Home, feeds: list[str], reason: str) -> None:
    """For a sync that could not even begin, as when Prefect's server is down."""
    with suppress(OSError):
        for feed in feeds:
            if not _is_running(home, feed):
                _write(home, feed, FeedRun("failed", datetime.now(UTC), reason))


def note_removed(home: Home, feed: str) -> None:
    """A later feed of this name must start afresh: the works may have been removed too."""
    write_atomically(removal_marker(home, feed), b"")
    feed_path(home, feed, "json").unlink(missing_ok=True)


def removal_marker(home: Home, feed: str) -> Path:
    return feed_path(home, feed, "removed")


def _read(home: Home, feed: str) -> FeedRun | None:
    try:
        return msgspec.json.decode(feed_path(home, feed, "json").read_bytes(), type=FeedRun)
    except (OSError, msgspec.DecodeError):
        return None


def _write(home: Home, feed: str, run: FeedRun) -> None:
    write_atomically(feed_path(home, feed, "json"), msgspec.json.encode(run))


def _is_running(home: Home, feed: str) -> bool:
    """Opens the lock for reading only, so that a monitor needs no right to write."""
    try:
        with feed_path(home, feed, "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
