"""From staged files to finished shards, on local threads or on Dask."""

import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from typing import Any, cast

from msgspec.structs import replace
from prefect.client.schemas.objects import RunInput, TaskRunResult
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from crossduck.core.errors import CrossduckError
from crossduck.core.machine import resources
from crossduck.core.messages import counted, log, report_progress
from crossduck.core.settings import Settings
from crossduck.flows.tasks.draft import Drafting
from crossduck.flows.tasks.handover import Load, Runs, Sharded
from crossduck.flows.tasks.shard import process_shard
from crossduck.flows.tasks.timing import timed
from crossduck.staging.decoding.work_shape import SHAPE_DEPTH
from crossduck.staging.files import damage
from crossduck.staging.shards.parts import close_files
from crossduck.staging.shards.plan import (
    PlannedShard,
    Reading,
    expected_works,
    plan_shards,
    reading_for,
)
from crossduck.staging.shards.results import ShardResult, kept_results, unread_of
from crossduck.staging.shards.writing import is_disk_tight
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.history.recording import record_failure
from crossduck.warehouse.merge.record_hashes import write_record_hashes
from crossduck.warehouse.merge.shard_files import Shard
from crossduck.warehouse.storage.access import is_held_for_writing
from crossduck.warehouse.storage.workspace import beside_warehouse, workspace
from crossduck.warehouse.where.in_shards import is_shard_condition

_AFTER_DAMAGE = (
    "Nothing was loaded. Run again with a sound copy, or with --skip-damaged to go on without "
    "it; the work done on other files is kept."
)
_SLOW_CONDITION = (
    "This --where is not decided by each work's own rows, so every record is decoded and written "
    "to disk first. A condition on works and its work_... tables alone is many times faster."
)
# A run's edges travel in one event, whose size Prefect limits.
_MOST_EDGES = 500
# For each worker, so that none stands idle while the flow merges.
_SHARDS_QUEUED = 4


def shard_all(load: Load, staged: Runs) -> Sharded:
    """Damage ends the load, unless it may go on without the damaged files."""
    request, drafting = load.request, Drafting(load)
    by_shard = shard_condition(request)
    # A sync has downloaded every record anyway, and would repeat the advice at each load.
    if request.where and not by_shard and request.command == "load":
        log.info(_SLOW_CONDITION)
    reading = replace(reading_for(load.settings, by_shard), encoding=request.encoding)
    shards, unread, runs = make_shards(load, reading, staged, drafting)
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
        # Plan again, as a damaged file's first records may sit in shards with sound ones.
        request = replace(request, files=sound, left_out=[*request.left_out, *left_out])
        load = replace(load, request=request)
        shards, unread, runs = make_shards(load, reading, runs, drafting)
    request = replace(request, files=damage.with_encodings(request.files, unread))
    load = replace(load, request=request)
    shards, runs = drafting.finish(shards, runs)
    return Sharded(load, shards, None if by_shard else request.where, runs)


def shard_condition(request: LoadRequest) -> str | None:
    """Its --where, if shards can apply it. A feed's waits for the gate, to keep works current."""
    is_early = request.where and request.harvest is None and is_shard_condition(request.where)
    return request.where if is_early else None


def make_shards(
    load: Load, reading: Reading, after: Runs, drafting: Drafting
) -> tuple[list[Shard], damage.Unread, Runs]:
    """A damaged file does not stop the others, whose shards a rerun will find done."""
    home, request = load.home, load.request
    harvested = request.harvest is not None
    plan = plan_shards(home, request.files, _with_held_hashes(load, reading), harvested=harvested)
    results, reasons = kept_results(home, plan)
    if results:
        log.info("Reused %d of %d shards from an earlier run.", len(results), len(plan))
    for reason, count in reasons.items():
        log.info("Cannot reuse %s of an earlier run: %s.", counted(count, "shard"), reason)
    to_do = {place: each for place, each in enumerate(plan, 1) if each.key not in results}
    runs: Runs = []
    with drafting.filling, closing(_run(load, to_do, after, runs)) as finished:
        drafting.add([shard for result in results.values() for shard in result.shards], after)
        for result in finished:
            results[result.key] = result
            drafting.add(result.shards, runs[-1:], is_ending=len(plan) - len(results) == 2)
    in_order = [results[planned.key] for planned in plan]
    shards = [shard for result in in_order for shard in result.shards]
    return shards, unread_of(request.files, in_order), runs[-_MOST_EDGES:] or after


def _with_held_hashes(load: Load, reading: Reading) -> Reading:
    """A condition, or a limit that ordinary works may break, must see each record itself."""
    home, sees_all = load.home, load.request.where or reading.limits.nesting < SHAPE_DEPTH
    # While another program writes, a load does all but its merge.
    if sees_all or not home.database.exists() or is_held_for_writing(home):
        return reading
    path, incoming = home.scratch / uuid.uuid4().hex, expected_works(home, load.request.files)
    with timed("plan"), workspace(home, load.settings) as db, beside_warehouse(db, home):
        digest = write_record_hashes(db, path, hasher_version(), incoming)
    return replace(reading, held_hashes=str(path), held_digest=digest) if digest else reading


def _run(
    load: Load, plan: Mapping[int, PlannedShard], after: Runs, runs: Runs
) -> Generator[ShardResult, None, None]:
    """Results come in the order of the plan. Their task runs are added to `runs`."""
    if not plan:
        return
    home, settings = load.home, load.settings
    earlier = filter(None, (run.state_details.task_run_id for run in after))
    edges: dict[str, set[RunInput]] = {"planned": {TaskRunResult(id=run) for run in earlier}}
    pace = _Pace(sum(planned.input_bytes for planned in plan.values()))
    common = {
        "root": str(home.root),
        "compress": is_disk_tight(home, pace.total),
    }
    running: deque[PrefectFuture[ShardResult]] = deque()
    with ExitStack() as stack:
        stack.callback(close_files)
        runner, slots = stack.enter_context(_task_runner(settings))
        for count, (place, planned) in enumerate(plan.items(), 1):
            parameters = common | {"label": f"{load.label} #{place}", "planned": planned}
            running.append(runner.submit(cast(Any, process_shard), parameters, dependencies=edges))
            while len(running) > (slots * _SHARDS_QUEUED if count < len(plan) else 0):
                future = running.popleft()
                result: ShardResult = future.result()
                runs.append(future.state)
                pace.note(result)
                yield result


class _Pace:
    def __init__(self, total: int) -> None:
        self.total = total
        self._bytes = self._records = 0
        self._started = time.monotonic()
        report_progress("Reading", 0, total)

    def note(self, result: ShardResult) -> None:
        self._bytes += result.input_bytes
        self._records += sum(shard.records_read for shard in result.shards)
        spent = time.monotonic() - self._started
        left = timedelta(seconds=round(spent * (self.total - self._bytes) / max(self._bytes, 1)))
        note = f"{self._records:,} records, {self._records / spent:,.0f} a second, {left} left"
        report_progress("Reading", self._bytes, self.total, note)


@contextmanager
def _task_runner(settings: Settings) -> Iterator[tuple[TaskRunner[Any], int]]:
    """The runner, and how many shards it works on at once."""
    address, workers = settings.load.dask_scheduler, resources(settings.load).workers
    if address is None:
        with ThreadPoolTaskRunner[Any](max_workers=workers) as threads:
            yield threads, workers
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
        yield cluster, max(slots, workers)
