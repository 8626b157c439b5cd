"""Keeping requests within the rate and concurrency that Crossref advertises."""

import math
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from crossduck.core.errors import CrossduckError

# Crossref counts requests for one record and requests for lists apart.
RequestKind = Literal["single", "list"]

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}


class StoppedError(CrossduckError):
    """Ends a thread's work once nobody waits for its result."""


@dataclass
class _Allowance:
    requests: int
    seconds: float = 1.0
    in_flight: int = 0
    finished: deque[float] = field(default_factory=deque)

    def wait_needed(self, now: float) -> float:
        """A request counts until a whole interval after its end.

        The server saw it at some moment before that end, so no delay on the way can bunch
        requests up beyond the limit.
        """
        while self.finished and self.finished[0] + self.seconds <= now:
            self.finished.popleft()
        if self.in_flight + len(self.finished) < self.requests:
            return 0
        return self.finished[0] + self.seconds - now if self.finished else math.inf


class Pacer:
    """Shared by all threads. It keeps to the public pool's limits until it is told others."""

    def __init__(self, max_concurrency: int) -> None:
        self.concurrency = 1
        self._max_concurrency = max_concurrency
        self._allowances = {"single": _Allowance(5), "list": _Allowance(1)}
        self._paused_until = 0.0
        self._stopped = threading.Event()
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, kind: RequestKind) -> Iterator[None]:
        allowance = self._allowances[kind]
        with self._changed:
            while (wait := self._wait_needed(allowance)) > 0:
                self._changed.wait(min(wait, 1))
            allowance.in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                allowance.in_flight -= 1
                allowance.finished.append(time.monotonic())
                self._changed.notify_all()

    def learn(self, kind: RequestKind, headers: Mapping[str, str]) -> None:
        """A header that is absent or makes no sense leaves the limit as it was."""
        rate = headers.get("x-rate-limit-limit") or headers.get("x-ratelimit-limit")
        interval = headers.get("x-rate-limit-interval") or headers.get("x-ratelimit-interval")
        concurrency = _smallest_count(headers.get("x-concurrency-limit"))
        if concurrency is None and headers.get("x-api-pool", "").startswith("plus"):
            concurrency = self._max_concurrency
        with self._changed:
            allowance = self._allowances[kind]
            allowance.requests = _smallest_count(rate) or allowance.requests
            allowance.seconds = _longest_interval(interval) or allowance.seconds
            self.concurrency = min(concurrency or self.concurrency, self._max_concurrency)
            self._changed.notify_all()

    def pause_everyone(self, seconds: float) -> None:
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def sleep(self, seconds: float) -> None:
        """Ends early on stop(), after which the next turn raises."""
        self._stopped.wait(seconds)

    def stop(self) -> None:
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()

    def _wait_needed(self, allowance: _Allowance) -> float:
        if self._stopped.is_set():
            raise StoppedError("The connection to Crossref was closed.")
        if sum(each.in_flight for each in self._allowances.values()) >= self.concurrency:
            return math.inf
        now = time.monotonic()
        return max(self._paused_until - now, allowance.wait_needed(now))


def _smallest_count(header: str | None) -> int | None:
    """A header that was sent twice arrives as "50, 50"."""
    parts = [part.strip() for part in (header or "").split(",")]
    return min((int(part) for part in parts if re.fullmatch("[1-9][0-9]{0,8}", part)), default=None)


def _longest_interval(header: str | None) -> float | None:
    pattern = re.compile(r"\s*([0-9]{1,6}(?:\.[0-9]+)?)\s*(ms|s|m|h|)\s*")
    matches = [pattern.fullmatch(part) for part in (header or "").split(",")]
    return max((float(m[1]) * _UNIT_SECONDS[m[2]] for m in matches if m), default=None)
