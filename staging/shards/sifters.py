"""Processes that read and sift a slice's files. That work holds Python's lock, so threads won't do.

They import neither Prefect nor Great Expectations, and start in under a second.
"""

import os
import signal
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

import loky  # type: ignore[import-untyped]

from crossduck.core.errors import CrossduckError
from crossduck.staging.shards.inputs import Item, read_planned, read_planned_into
from crossduck.staging.shards.plan import PlannedShard

_pools: dict[str, loky.ProcessPoolExecutor] = {}


@contextmanager
def sifters(run: str, count: int) -> Iterator[None]:
    """Meanwhile this process hands the reading of that run's shards to `count` others."""
    pool = _pools[run] = loky.ProcessPoolExecutor(
        count,
        initializer=_follow,
        initargs=(os.getpid(),),
        env={"POLARS_MAX_THREADS": "1"},
    )
    try:
        yield
    finally:
        del _pools[run]
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the flow, and end when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def read_anywhere(planned: PlannedShard, scratch: Path) -> Generator[Item, None, None]:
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
