"""From staged files to finished shards, on local threads or on Dask."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.flows.shard import process_shard
from crossduck.flows.timing import SECONDS, timed
from crossduck.staging.decoding.shard_input import ShardInput, discard, written_out
from crossduck.staging.decoding.shard_writer import code_digest, is_disk_tight
from crossduck.staging.files.cutting import Picks, Unread, cut_shard_inputs
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.shard_files import HARVESTED, Shard, finished_shard


def make_shards(
    home: Home,
    settings: Settings,
    files: Sequence[RawFile],
    where: str | None = None,
    picks: Picks | None = None,
    *,
    harvested: bool = False,
) -> tuple[list[Shard], Unread]:
    """A damaged file does not stop the others, whose shards a rerun will find done."""
    unread, shards, reused = Unread(), [], 0
    if not files:
        return [], unread
    options = msgspec.json.encode([code_digest(), where, settings.gate, settings.limits])
    shard_inputs = cut_shard_inputs(home, settings, files, unread, options=options, picks=picks)
    compress = is_disk_tight(home, sum(file.size for file in files))
    running: deque[tuple[ShardInput, PrefectFuture[Shard]]] = deque()
    with _task_runner(settings) as (runner, slots):
        while shard_input := _next_shard_input(shard_inputs):
            if harvested:
                shard_input = msgspec.structs.replace(shard_input, key=shard_input.key + HARVESTED)
            if done := finished_shard(home.shards / shard_input.key):
                shards.append(done)
                reused += 1
                continue
            if settings.load.dask_scheduler:
                shard_input = written_out(shard_input, home.scratch)
            parameters = {
                "root": str(home.root),
                "shard_input": shard_input,
                "where": where,
                "thresholds": settings.gate,
                "compress": compress,
            }
            running.append((shard_input, runner.submit(process_shard, parameters)))
            # One shard input waits, so that no worker does; more would only take up room.
            if len(running) > slots:
                shards.append(_collect(*running.popleft()))
        shards += [_collect(*each) for each in running]
    if reused:
        log.info("Reused %d of %d shards from an earlier run.", reused, len(shards))
    return shards, unread


def _next_shard_input(shard_inputs: Iterator[ShardInput]) -> ShardInput | None:
    with timed("read"):
        return next(shard_inputs, None)


def _collect(shard_input: ShardInput, future: PrefectFuture[Shard]) -> Shard:
    shard: Shard = future.result()
    discard(shard_input)
    for stage, seconds in shard.seconds.items():
        SECONDS[stage] = SECONDS.get(stage, 0) + seconds
    return shard


@contextmanager
def _task_runner(settings: Settings) -> Iterator[tuple[TaskRunner[Any], int]]:
    """The runner, and how many shards it works on at once."""
    address = settings.load.dask_scheduler
    if address is None:
        with ThreadPoolTaskRunner[Any](max_workers=settings.load.workers) as threads:
            yield threads, settings.load.workers
        return
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise CrossduckError(
            "load.dask_scheduler is set, but Dask is not installed. Install crossduck with its "
            "`dask` extra, or remove the setting."
        ) from None
    with ExitStack() as stack:
        # Not the default client: that would reroute the caller's own Dask work.
        options = {"timeout": 10, "set_as_default": False}
        try:
            cluster = stack.enter_context(DaskTaskRunner(address=address, client_kwargs=options))
            slots = sum(cluster.client.nthreads().values())
        except (OSError, ValueError):
            raise CrossduckError(
                f"No Dask scheduler answers at {address}. Start it, or remove load.dask_scheduler."
            ) from None
        if not slots:
            log.info("The Dask scheduler at %s has no workers yet. Waiting for one.", address)
        yield cluster, max(slots, settings.load.workers)
