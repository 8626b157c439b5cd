"""Processes that read and sift a slice's files. That work holds Python's lock, so threads won't do.

They import neither Prefect nor Great Expectations, and start in under a second.
"""

import signal
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

import loky  # type: ignore[import-untyped]

from crossduck.core.errors import CrossduckError
from crossduck.staging.shards.inputs import Item, read_planned, read_planned_into
from crossduck.staging.shards.plan import PlannedShard

# Also how long one outlives a flow that was killed.
_IDLE_SECONDS = 5

_pools: dict[str, loky.ProcessPoolExecutor] = {}


@contextmanager
def sifters(run: str, count: int) -> Iterator[None]:
    """Meanwhile this process hands the reading of that run's shards to `count` others."""
    pool = _pools[run] = loky.ProcessPoolExecutor(
        count,
        timeout=_IDLE_SECONDS,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={"POLARS_MAX_THREADS": "1"},
    )
    try:
        yield
    finally:
        del _pools[run]
        pool.shutdown(kill_workers=True)


def read_anywhere(planned: PlannedShard, scratch: Path) -> Iterator[Item]:
    if (pool := _pools.get(planned.reading.run)) is None:
        yield from read_planned(planned)
        return
    try:
        yield from pool.submit(read_planned_into, scratch, planned).result()
    except BrokenExecutor:
        raise CrossduckError(
            "A process that read the files was killed, perhaps for lack of memory. Run again, with "
            "a lower load.workers or load.shard_megabytes if so; finished shards are kept."
        ) from None
