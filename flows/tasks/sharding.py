"""From staged files to finished shards, on local threads or on Dask."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

import msgspec
from msgspec.structs import replace
from prefect.client.schemas.objects import RunInput, TaskRunResult
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from crossduck.core.errors import CrossduckError
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.flows.tasks.handover import Load, Runs, Sharded
from crossduck.flows.tasks.shard import process_shard
from crossduck.flows.tasks.timing import SECONDS, timed
from crossduck.staging.decoding.shard_input import ShardInput, discard, written_out
from crossduck.staging.decoding.shard_writer import code_digest, is_disk_tight
from crossduck.staging.files import damage
from crossduck.staging.files.cutting import Picks, Unread, cut_shard_inputs
from crossduck.warehouse.history.recording import record_failure
from crossduck.warehouse.merge.frame_filter import is_shard_condition
from crossduck.warehouse.merge.shard_files import HARVESTED, Shard, finished_shard

_AFTER_DAMAGE = (
    "Nothing was loaded. Run again with a sound copy, or with --skip-damaged to go on without "
    "it; the work done on other files is kept."
)
# A run's edges travel in one event, whose size Prefect limits.
_MOST_EDGES = 500


def shard_all(load: Load, staged: Runs) -> Sharded:
    """Damage ends the load, unless it may go on without the damaged files."""
    request = load.request
    by_shard = request.where if request.where and is_shard_condition(request.where) else None
    shards, unread, runs = make_shards(load, by_shard, staged)
    damage.report_strays(damage.stray_members(request.files, unread))
    while unread.damaged:
        sound = damage.without_damage(request.files, unread)
        if not load.skip_damaged or not sound or sound == request.files:
            can_skip = sound and request.command == "load" and not load.skip_damaged
            next_step = _AFTER_DAMAGE if can_skip else "Nothing was loaded."
            message = damage.explain_damage(request.files, unread, next_step)
            record_failure(load.home, request, load.started_at, message)
            raise CrossduckError(message)
        left_out = damage.describe_damage(request.files, unread)
        for line in left_out:
            log.warning("Left out %s", line)
        # Cut again, as a damaged file's first records may sit in shards with sound ones.
        request = replace(request, files=sound, left_out=[*request.left_out, *left_out])
        load = replace(load, request=request)
        shards, unread, runs = make_shards(load, by_shard, runs)
    return Sharded(load, shards, None if by_shard else request.where, runs)


def make_shards(
    load: Load, where: str | None, after: Runs, picks: Picks | None = None
) -> tuple[list[Shard], Unread, Runs]:
    """A damaged file does not stop the others, whose shards a rerun will find done."""
    home, settings, files = load.home, load.settings, load.request.files
    unread, reused = Unread(), 0
    shards: list[Shard] = []
    runs: Runs = []
    if not files:
        return [], unread, after
    earlier = filter(None, (run.state_details.task_run_id for run in after))
    edges: dict[str, set[RunInput]] = {"shard_input": {TaskRunResult(id=run) for run in earlier}}
    options = msgspec.json.encode([code_digest(), where, settings.gate, settings.limits])
    shard_inputs = cut_shard_inputs(home, settings, files, unread, options=options, picks=picks)
    compress = is_disk_tight(home, sum(file.size for file in files))
    running: deque[tuple[ShardInput, PrefectFuture[Shard]]] = deque()
    with _task_runner(settings) as (runner, slots):
        while shard_input := _next_shard_input(shard_inputs):
            if load.request.harvest is not None:
                shard_input = replace(shard_input, key=shard_input.key + HARVESTED)
            if done := finished_shard(home.shards / shard_input.key):
                shards.append(done)
                reused += 1
                continue
            if settings.load.dask_scheduler:
                shard_input = written_out(shard_input, home.scratch)
            parameters = {
                "label": f"{load.label} #{len(shards) + len(running) + 1}",
                "root": str(home.root),
                "shard_input": shard_input,
                "where": where,
                "thresholds": settings.gate,
                "compress": compress,
            }
            future = runner.submit(cast(Any, process_shard), parameters, dependencies=edges)
            running.append((shard_input, future))
            # One shard input waits, so that no worker does; more would only take up room.
            if len(running) > slots:
                shards.append(_collect(*running.popleft(), runs))
        shards += [_collect(*each, runs) for each in running]
    if reused:
        log.info("Reused %d of %d shards from an earlier run.", reused, len(shards))
    return shards, unread, runs[-_MOST_EDGES:] or after


def _next_shard_input(shard_inputs: Iterator[ShardInput]) -> ShardInput | None:
    with timed("read"):
        return next(shard_inputs, None)


def _collect(shard_input: ShardInput, future: PrefectFuture[Shard], runs: Runs) -> Shard:
    shard: Shard = future.result()
    runs.append(future.state)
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
