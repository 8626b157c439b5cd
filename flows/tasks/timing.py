"""Seconds spent in each stage, for benchmarks."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# For the whole process. Shards run side by side, so the sum can pass the wall time.
SECONDS: dict[str, float] = {}


@contextmanager
def timed(stage: str, seconds: dict[str, float] = SECONDS) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - started


def write_timings() -> None:
    if target := os.environ.get("CROSSDUCK_TIMINGS_FILE"):
        Path(target).write_text(json.dumps({k: {"seconds": v} for k, v in SECONDS.items()}))
