"""CPU-seconds spent in each step, for benchmarks."""

import json
import os
import time
from contextlib import ContextDecorator
from pathlib import Path

# What the whole process used while a step ran. Steps that overlap each count the other's.
_CPU: dict[str, float] = {}


class timed(ContextDecorator):
    """A class, since Dask pickles the tasks that it decorates, and a generator cannot be."""

    def __init__(self, step: str) -> None:
        self._step = step

    def __enter__(self) -> None:
        _CPU[self._step] = _CPU.get(self._step, 0) - time.process_time()

    def __exit__(self, *_: object) -> None:
        _CPU[self._step] += time.process_time()


def write_timings() -> None:
    if target := os.environ.get("CROSSDUCK_TIMINGS_FILE"):
        Path(target).write_text(json.dumps(_CPU | {"all": time.process_time()}))
