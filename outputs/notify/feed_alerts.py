"""One message when a feed starts failing, and one when it recovers."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.results import FeedResult
from crossduck.core.settings import read_settings
from crossduck.outputs.notify.message import Message
from crossduck.outputs.notify.sending import deliver
from crossduck.outputs.notify.wording import failure_message, recovery_message


class _Alerts(msgspec.Struct):
    # The feeds whose last message is of a failure.
    failing: set[str] = set()
    outbox: list[Message] = []
    problem: str | None = None


def report_outcomes(home: Home, results: Sequence[FeedResult]) -> None:
    """Send what has changed, and what waits. Raises when something has to go on waiting."""
    if not (addresses := read_settings(home).notify):
        return

    def save() -> None:
        # A full disk is worth a message, even one that may come twice.
        with suppress(OSError):
            write_atomically(_path(home), msgspec.json.encode(alerts))

    with ExitStack() as stack:
        # Not the home's lock: a sync can fail before it has that.
        with suppress(OSError):
            stack.enter_context(FileLock(home.root / "work" / "alerts.lock"))
        alerts = _read(home)
        for result in results:
            _note(home, alerts, result)
        alerts.problem = None
        save()
        try:
            deliver(alerts.outbox, addresses, save)
        except CrossduckError as error:
            alerts.problem = str(error)
            save()
            raise CrossduckError(alert_problem(home) or alerts.problem) from None


def report_failure(home: Home, feeds: Sequence[str], reason: str) -> None:
    """For a sync that could not report for itself."""
    try:
        report_outcomes(home, [FeedResult(feed, "failed", reason) for feed in feeds])
    except CrossduckError as error:
        log.warning("%s", error)


def alert_problem(home: Home) -> str | None:
    alerts = _read(home)
    waiting = f" {len(alerts.outbox)} message(s) wait for the next sync." if alerts.outbox else ""
    return alerts.problem and f"The setting `notify` fails. {alerts.problem}{waiting}"


def _note(home: Home, alerts: _Alerts, result: FeedResult) -> None:
    feed = result.feed
    if result.outcome == "succeeded" and feed in alerts.failing:
        alerts.failing.remove(feed)
        alerts.outbox.append(recovery_message(feed, result.gaps))
    elif result.outcome != "succeeded" and feed not in alerts.failing:
        alerts.failing.add(feed)
        is_blocked = result.outcome == "blocked"
        alerts.outbox.append(
            failure_message(home, feed, result.reason or "", is_blocked=is_blocked)
        )


def _path(home: Home) -> Path:
    return home.root / "notify" / "feeds.json"


def _read(home: Home) -> _Alerts:
    try:
        return msgspec.json.decode(_path(home).read_bytes(), type=_Alerts)
    except (OSError, msgspec.DecodeError):
        return _Alerts()
