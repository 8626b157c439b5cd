"""Loading files: stage them, then ingest them."""

import sys
from pathlib import Path

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import printable, report_progress
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.core.text import known_encoding
from crossduck.flows.ingest import ingest
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.gate import checked_suites
from crossduck.flows.tasks.handover import Load
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed, write_timings
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.staging.files.damage import report_strays
from crossduck.staging.files.inputs import find_inputs
from crossduck.staging.raw_store import store_files, store_stream
from crossduck.staging.room import require_room
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.history.journal_entry import LoadRequest, RawFile
from crossduck.warehouse.history.recording import now, require_usable_home
from crossduck.warehouse.where.in_shards import check_where


@command_flow("crossduck-load")
def load_flow(
    home: str,
    paths: list[str],
    where: str | None = None,
    no_copy: bool = False,
    accept: list[str] | None = None,
    skip_damaged: bool = False,
    encoding: str | None = None,
) -> LoadResult:
    """Load files, folders and archives of Crossref JSON. The path "-" is standard input."""
    located, started_at = Home.locate(home), now()
    settings, encoding = read_settings(located), known_encoding(encoding)
    require_usable_home(located)
    checked_suites(located, settings, accept or [])
    upgrade_before_writing(located, hasher_version())
    if where is not None:
        check_where(located, where)
    label = _label(paths)
    # Standard input cannot be read twice.
    staging = stage_files.with_options(retries=0) if "-" in paths else stage_files
    with home_lock(located):
        staged = staging(
            located, settings, label, paths, not no_copy, bool(where), return_state=True
        )
        request = LoadRequest(
            "load", staged.result(), where=where, accept=accept or [], encoding=encoding
        )
        result = ingest(Load(located, settings, request, label, started_at, skip_damaged), [staged])
    write_timings()
    return result


@step("stage {label}", repeatable=True)
@timed("stage")
def stage_files(
    home: Home, settings: Settings, label: str, paths: list[str], copy: bool, is_slice: bool
) -> list[RawFile]:
    found, strays = find_inputs([path for path in paths if path != "-"], home, settings.limits)
    report_strays(strays)
    require_room(home, found, copy=copy, is_slice=is_slice)
    files = []
    for file in store_files(home, found, copy=copy):
        files.append(file)
        report_progress("Staging", len(files), len(found))
    if "-" in paths:
        files.append(store_stream(home, sys.stdin.buffer, "standard input"))
    log_counts({"files": len(files), "bytes": sum(file.size for file in files)})
    return files


def _label(paths: list[str]) -> str:
    first = printable(Path(paths[0]).name) if paths else ""
    return first + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
