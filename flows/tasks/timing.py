"""Seconds spent in each stage, for benchmarks."""

import json
import os
import time
from contextlib import ContextDecorator
from pathlib import Path

# For the whole process. Shards run side by side, so the sum can pass the wall time.
SECONDS: dict[str, float] = {}


class timed(ContextDecorator):
    """A class, since Dask pickles the tasks that it decorates, and a generator cannot be."""

    def __init__(self, stage: str, seconds: dict[str, float] = SECONDS) -> None:
        self._stage, self._seconds = stage, seconds

    def __enter__(self) -> None:
        self._add(-time.perf_counter())

    def __exit__(self, *_: object) -> None:
        self._add(time.perf_counter())

    def _add(self, seconds: float) -> None:
        self._seconds[self._stage] = self._seconds.get(self._stage, 0) + seconds


def write_timings() -> None:
    if target := os.environ.get("CROSSDUCK_TIMINGS_FILE"):
        Path(target).write_text(json.dumps({k: {"seconds": v} for k, v in SECONDS.items()}))
