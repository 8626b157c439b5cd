"""Bringing feeds up to date: download windows, ingest them, refresh the export."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace
from prefect.client.schemas.objects import State

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log
from crossduck.core.results import FeedResult, LoadResult, require_success
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.ingest import ingest
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.gate import checked_suites
from crossduck.flows.tasks.handover import Load
from crossduck.flows.tasks.notify import notify_of_feed
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.sync_summary import announce_changes
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.flows.watching import for_each_watch
from crossduck.outputs.export.destination import locate
from crossduck.outputs.export.exporting import export_warehouse
from crossduck.outputs.notify.feed_alerts import report_failure
from crossduck.outputs.notify.watches import send_waiting
from crossduck.staging.api.client import CrossrefClient
from crossduck.staging.api.slices import api_time
from crossduck.staging.feeds.definition import chosen_feeds
from crossduck.staging.feeds.feed_runs import KILLED, FeedRun, last_run, recorded_run
from crossduck.staging.feeds.feed_sync import FeedSync
from crossduck.staging.feeds.windows import Download
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.harvests.feed_progress import BEGINNING, TimeSpan
from crossduck.warehouse.history.recording import require_usable_home
from crossduck.warehouse.where.in_shards import check_where


@command_flow("crossduck-sync")
def sync_flow(
    home: str, feeds: list[str] | None = None, full: bool = False, accept: list[str] | None = None
) -> list[FeedResult]:
    """Sync the named feeds, or all. The run fails if any of them does, after trying each."""
    place = Home.locate(home)
    require_usable_home(place)
    if accept:
        checked_suites(place, read_settings(place), accept)
    upgrade_before_writing(place, hasher_version())
    with home_lock(place), ExitStack() as stack:
        settings = read_settings(place)
        # One client paces all feeds. It opens late, so that a bad token is each feed's failure.
        client = cache(lambda: stack.enter_context(CrossrefClient(settings)))
        results = [
            _try_feed(place, settings, client, name, full, accept or [])
            for name in chosen_feeds(settings, feeds)
        ]
        if not any(result.load_ids for result in results):
            for_each_watch(place, send_waiting)
    require_success(results)
    return results


def _try_feed(
    home: Home,
    settings: Settings,
    client: Callable[[], CrossrefClient],
    name: str,
    full: bool,
    accept: list[str],
) -> FeedResult:
    result = FeedResult(name)
    loaded: list[LoadResult] = []
    if (before := last_run(home, name)) and before.reason == KILLED:
        report_failure(home, [name], f"{KILLED} See whether the machine ran out of memory.")
    try:
        with recorded_run(home, name) as run:
            if where := settings.feeds[name].where:
                check_where(home, where)
            staged: dict[TimeSpan, State[Download]] = {}
            stage = partial(_stage, name, staged)
            sync = FeedSync(home, settings, client(), name, stage, full=full)
            loaded = _ingest_windows(home, settings, sync, staged, accept, result, run)
            result.gaps = sync.open_gaps()
            sync.require_complete()
            if folder := settings.feeds[name].export:
                result.exported_to = export(home, name, folder, wait_for=loaded)
    except GateBlockedError as error:
        result.outcome, result.reason = "blocked", str(error)
    except (CrossduckError, OSError) as error:
        result.outcome, result.reason = "failed", str(error)
    except Exception as error:
        log.exception("Feed %s met an unforeseen error.", name)
        result.outcome, result.reason = "failed", f"{type(error).__name__}: {error}"
    if result.load_ids:
        announce_changes(home, result)
    if settings.notify:
        notify_of_feed(home, result, loaded)
    return result


def _ingest_windows(
    home: Home,
    settings: Settings,
    sync: FeedSync,
    staged: dict[TimeSpan, State[Download]],
    accept: list[str],
    result: FeedResult,
    run: FeedRun,
) -> list[LoadResult]:
    loaded: list[LoadResult] = []
    try:
        with closing(sync.loads()) as loads:
            for request, spans in loads:
                load = Load(home, settings, replace(request, accept=accept), result.feed)
                loaded.append(ingest(load, [staged.pop(span) for span in spans if span in staged]))
                result.load_ids.append(loaded[-1].load_id)
                for key, count in loaded[-1].counts.items():
                    result.counts[key] = result.counts.get(key, 0) + count
        return loaded[-1:]
    except GateBlockedError:
        # The next run should see what Crossref has by then, which may have been corrected.
        sync.pending.clear()
        raise
    finally:
        result.works_dropped = sync.works_dropped
        if sync.windows:
            result.expected = run.expected = sum(window.expected for window in sync.windows)
            result.received = run.received = sum(window.received for window in sync.windows)


def _stage(
    feed: str,
    staged: dict[TimeSpan, State[Download]],
    span: TimeSpan,
    download: Callable[[], Download],
) -> Download:
    start = "" if span.start == BEGINNING else api_time(span.start)[:10]
    days = f"{start}..{api_time(span.end - 1)[:10]}"
    staged[span] = stage_window(feed, days, download, return_state=True)
    return staged[span].result()


@step("stage {feed} {days}", repeatable=True)
def stage_window(feed: str, days: str, download: Callable[[], Download]) -> Download:
    arrived = download()
    expected = sum(window.expected for window in arrived.windows)
    log_counts({"expected": expected, "received": arrived.received, "files": len(arrived.files)})
    return arrived


@step("export {feed}", repeatable=True)
def export(home: Home, feed: str, folder: str) -> Path | str:
    try:
        result = export_warehouse(home, str(locate(folder, home.root)))
    except CrossduckError as error:
        raise CrossduckError(f"The feed is up to date, but its export failed. {error}") from None
    log_counts(result.rows)
    return result.folder
