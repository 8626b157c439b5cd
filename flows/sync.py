"""Bringing feeds up to date: download windows, ingest them, refresh the export."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import msgspec
from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log
from crossduck.core.results import FeedResult, require_success
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.ingest import checked_suites, ingest
from crossduck.outputs.export.exporting import export_warehouse
from crossduck.staging.api.client import CrossrefClient
from crossduck.staging.feeds.definition import chosen_feeds
from crossduck.staging.feeds.feed_runs import Run, recorded_run
from crossduck.staging.feeds.feed_sync import FeedSync
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.history.recording import require_usable_home


@flow(name="crossduck-sync", persist_result=False)
def sync_flow(
    home: str, feeds: list[str] | None = None, full: bool = False, accept: list[str] | None = None
) -> list[FeedResult]:
    """Sync the named feeds, or all. The run fails if any of them does, after trying each."""
    place = Home.locate(home)
    require_usable_home(place)
    if accept:
        checked_suites(place, accept)
    with home_lock(place), ExitStack() as stack:
        settings = read_settings(place)
        # One client paces all feeds. It opens late, so that a bad token is each feed's failure.
        client = cache(lambda: stack.enter_context(CrossrefClient(settings)))
        results = [
            _try_feed(place, settings, client, name, full, accept or [])
            for name in chosen_feeds(settings, feeds)
        ]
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
    try:
        with recorded_run(home, name) as run:
            sync = FeedSync(home, settings, client(), name, full=full)
            _ingest_windows(home, settings, sync, accept, result, run)
            sync.require_complete()
            if folder := settings.feeds[name].export:
                result.exported_to = refresh_export(home, folder)
    except GateBlockedError as error:
        result.outcome, result.reason = "blocked", str(error)
    except (CrossduckError, OSError) as error:
        result.outcome, result.reason = "failed", str(error)
    except Exception as error:
        log.exception("Feed %s met an unforeseen error.", name)
        result.outcome, result.reason = "failed", f"{type(error).__name__}: {error}"
    return result


def _ingest_windows(
    home: Home,
    settings: Settings,
    sync: FeedSync,
    accept: list[str],
    result: FeedResult,
    run: Run,
) -> None:
    try:
        with closing(sync.loads()) as loads:
            while request := download_windows(loads):
                entry = ingest(home, settings, msgspec.structs.replace(request, accept=accept))
                result.load_ids.append(entry.load_id)
                for key, count in entry.counts.items():
                    result.counts[key] = result.counts.get(key, 0) + count
    except GateBlockedError:
        # The next run should see what Crossref has by then, which may have been corrected.
        sync.pending.clear()
        raise
    finally:
        result.works_dropped = sync.works_dropped
        if sync.windows:
            result.expected = run.expected = sum(window.expected for window in sync.windows)
            result.received = run.received = sum(window.received for window in sync.windows)


@task(name="download", cache_policy=NO_CACHE, persist_result=False)
def download_windows(loads: Iterator[LoadRequest]) -> LoadRequest | None:
    return next(loads, None)


@task(name="export", cache_policy=NO_CACHE, persist_result=False)
def refresh_export(home: Home, folder: str) -> Path:
    target = home.root / Path(folder).expanduser()
    try:
        export_warehouse(home, target)
    except CrossduckError as error:
        raise CrossduckError(f"The feed is up to date, but its export failed. {error}") from None
    return target
