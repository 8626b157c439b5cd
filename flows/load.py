"""Loading files: stage them, then ingest them."""

import sys

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import report_progress
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.ingest import checked_suites, ingest
from crossduck.flows.timing import timed, write_timings
from crossduck.staging.files.damage import report_strays
from crossduck.staging.files.inputs import find_inputs
from crossduck.staging.raw_store import store_files, store_stream
from crossduck.warehouse.history.journal_entry import LoadRequest, RawFile
from crossduck.warehouse.history.recording import now, require_usable_home
from crossduck.warehouse.merge.frame_filter import check_where


@flow(name="crossduck-load", persist_result=False)
def load_flow(
    home: str,
    paths: list[str],
    where: str | None = None,
    no_copy: bool = False,
    accept: list[str] | None = None,
    skip_damaged: bool = False,
) -> LoadResult:
    """Load files, folders and archives of Crossref JSON. The path "-" is standard input."""
    located, started_at = Home.locate(home), now()
    settings = read_settings(located)
    require_usable_home(located)
    checked_suites(located, accept or [])
    if where is not None:
        check_where(located, where)
    with home_lock(located):
        with timed("stage"):
            files = _stage(located, settings, paths, not no_copy)
        request = LoadRequest("load", files, where=where, accept=accept or [])
        entry = ingest(located, settings, request, skip_damaged=skip_damaged, started_at=started_at)
    write_timings()
    return LoadResult(entry.load_id, entry.counts)


@task(name="stage", cache_policy=NO_CACHE, persist_result=False)
def _stage(home: Home, settings: Settings, paths: list[str], copy: bool) -> list[RawFile]:
    found, strays = find_inputs([path for path in paths if path != "-"], home, settings.limits)
    report_strays(strays)
    files = []
    for file in store_files(home, found, copy=copy):
        files.append(file)
        report_progress("Staging", len(files), len(found))
    if "-" in paths:
        files.append(store_stream(home, sys.stdin.buffer, "standard input"))
    return files
