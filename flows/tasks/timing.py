"""Seconds spent in each stage, for benchmarks."""

import json
import os
import time
from contextlib import ContextDecorator
from pathlib import Path

# For the whole process. Shards run side by side, so the sum can pass the wall time.
SECONDS: dict[str, float] = {}
# What the whole process used while a stage ran in it.
_CPU: dict[str, float] = {}


class timed(ContextDecorator):
    """A class, since Dask pickles the tasks that it decorates, and a generator cannot be."""

    def __init__(self, stage: str, seconds: dict[str, float] = SECONDS) -> None:
        self._stage, self._seconds = stage, seconds

    def __enter__(self) -> None:
        self._add(-time.perf_counter(), -time.process_time())

    def __exit__(self, *_: object) -> None:
        self._add(time.perf_counter(), time.process_time())

    def _add(self, seconds: float, cpu: float) -> None:
        _CPU[self._stage] = _CPU.get(self._stage, 0) + cpu
        self._seconds[self._stage] = self._seconds.get(self._stage, 0) + seconds


def write_timings() -> None:
    if target := os.environ.get("CROSSDUCK_TIMINGS_FILE"):
        spent = {k: {"seconds": v, "cpu": _CPU.get(k, 0)} for k, v in SECONDS.items()}
        Path(target).write_text(json.dumps(spent | {"all": {"cpu": time.process_time()}}))
