"""The Python API. Importing it is cheap: each function imports what it needs."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from crossduck.core.check_results import CheckResult
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.results import ExportResult, FeedResult, FetchResult, LoadResult, NetworkResult
from crossduck.core.text import known_encoding
from crossduck.outputs.network.kinds import DEFAULT_TOP
from crossduck.outputs.selection.request import Selection, SelectionOptions

if TYPE_CHECKING:
    import duckdb

PathLike = str | os.PathLike[str]


def connect(home: PathLike | None = None) -> "duckdb.DuckDBPyConnection":
    """A read-only connection that sees the latest load. Connect again to see a later one."""
    from crossduck.warehouse.storage.access import open_reader

    return open_reader(home_to_read(home))


def load(
    paths: PathLike | Iterable[PathLike],
    *,
    home: PathLike | None = None,
    where: str | None = None,
    no_copy: bool = False,
    accept: Iterable[str] = (),
    skip_damaged: bool = False,
    encoding: str | None = None,
) -> LoadResult:
    """Load files, folders and archives. Raises GateBlockedError when the gate says no."""
    from crossduck.flows.runtime.startup import ready_to_load
    from crossduck.staging.files.inputs import check_paths_exist

    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    names = [os.fspath(path) for path in given]
    if not names:
        raise UsageError("There is nothing to load. Name a file or folder.")
    check_paths_exist(names)
    encoding = known_encoding(encoding)
    located = Home.locate(home)
    with ready_to_load(located):
        from crossduck.flows.load import load_flow

        return load_flow(
            str(located.root), names, where, no_copy, _listed(accept), skip_damaged, encoding
        )


def sync(
    feeds: str | Iterable[str] | None = None,
    *,
    home: PathLike | None = None,
    full: bool = False,
    accept: Iterable[str] = (),
) -> list[FeedResult]:
    """Bring the named feeds, or all, up to date. Raises SyncFailedError after trying each."""
    from crossduck.core.settings import read_settings
    from crossduck.flows.runtime.startup import ready_to_load
    from crossduck.outputs.notify.feed_alerts import report_failure
    from crossduck.staging.api.reachability import require_network
    from crossduck.staging.feeds.definition import chosen_feeds
    from crossduck.staging.feeds.feed_runs import note_failed_start
    from crossduck.warehouse.history.recording import require_usable_home

    located = Home.locate(home)
    settings = read_settings(located)
    names = chosen_feeds(settings, _listed(feeds))
    with ExitStack() as stack:
        try:
            require_usable_home(located)
            require_network(settings)
            stack.enter_context(ready_to_load(located))
        except CrossduckError as error:
            note_failed_start(located, names, str(error))
            report_failure(located, names, str(error))
            raise
        from crossduck.flows.sync import sync_flow

        return sync_flow(str(located.root), names, full, _listed(accept))


def fetch(
    dois: str | Iterable[str] = (),
    *,
    home: PathLike | None = None,
    from_file: PathLike | None = None,
    columns: str | Iterable[str] = (),
    cited: bool = False,
    min_citations: int = 1,
    funders: bool = False,
    accept: Iterable[str] = (),
    encoding: str | None = None,
    **selection: Unpack[SelectionOptions],
) -> FetchResult:
    """Load named works from Crossref, then what the chosen works cite, then their funders."""
    from crossduck.core.settings import read_settings
    from crossduck.flows.runtime.startup import ready_to_load
    from crossduck.staging.api.reachability import require_network
    from crossduck.staging.lists.bibliographies import wanted_from_file
    from crossduck.staging.lists.fetch_usage import check_cited, check_named
    from crossduck.staging.lists.pipes import rereadable
    from crossduck.warehouse.storage.access import require_warehouse

    located, citing = Home.locate(home), Selection.of(selection).options()
    named = [str(doi).encode(errors="replace").decode() for doi in _listed(dois)]
    columns, encoding = [str(column) for column in _listed(columns)], known_encoding(encoding)
    check_cited(min_citations, citing, cited=cited)
    check_named(named, columns, has_file=from_file is not None, expands=cited or funders)
    with ExitStack() as stack:
        # Whatever can be refused at once is refused before the wait for Prefect.
        if from_file is not None:
            from_file = stack.enter_context(rereadable(Path(from_file)))
            wanted_from_file(from_file, columns, encoding)
        elif not named:
            require_warehouse(located)
        require_network(read_settings(located))
        stack.enter_context(ready_to_load(located))
        from crossduck.flows.fetch import fetch_flow

        return fetch_flow(
            str(located.root),
            named,
            None if from_file is None else str(from_file),
            columns,
            cited,
            funders,
            _listed(accept),
            encoding,
            min_citations,
            citing,
        )


def export(
    folder: PathLike,
    *,
    home: PathLike | None = None,
    tables: str | Sequence[str] | None = None,
    query: str | None = None,
    since_load: int | None = None,
    partition_by: str | None = None,
    format: str | None = None,
    exact: bool = False,
    **selection: Unpack[SelectionOptions],
) -> ExportResult:
    """Write a folder of files with a manifest, or the one file that a known suffix names."""
    from crossduck.outputs.export.exporting import export_warehouse

    return export_warehouse(
        home_to_read(home),
        folder,
        tables=tables,
        query=query,
        since_load=since_load,
        partition_by=partition_by,
        format=format,
        exact=exact,
        **selection,
    )


def check(
    file: PathLike,
    *,
    home: PathLike | None = None,
    columns: str | Iterable[str] = (),
    max_age: float | None = None,
    offline: bool = False,
    encoding: str | None = None,
) -> CheckResult:
    """Find the retracted works and wrong DOIs in a list of references. `max_age` is in days."""
    from crossduck.outputs.check.checking import check_bibliography
    from crossduck.staging.lists.bibliographies import read_bibliography

    if max_age is not None and not 0 <= max_age <= 36_500:
        raise UsageError(f"max_age is a number of days from 0 to 36,500; not {max_age}.")
    return check_bibliography(
        home_to_read(home),
        read_bibliography(Path(file), _listed(columns), known_encoding(encoding)),
        max_age=None if max_age is None else timedelta(days=max_age),
        offline=offline,
    )


def report(
    file: PathLike | None = None,
    *,
    home: PathLike | None = None,
    title: str | None = None,
    **selection: Unpack[SelectionOptions],
) -> Path:
    """Write the warehouse, or a selection, as one offline HTML page. Gives the file's path."""
    from crossduck.outputs.report.page import write_report

    chosen = Selection.of(selection)
    return write_report(home_to_read(home), None if file is None else Path(file), chosen, title)


def network(
    file: PathLike,
    *,
    kind: str,
    top: int = DEFAULT_TOP,
    home: PathLike | None = None,
    **selection: Unpack[SelectionOptions],
) -> NetworkResult:
    """Write a network: as a map to .html, for VOSviewer to .json, or to .graphml."""
    from crossduck.outputs.network.writing import write_network

    chosen = Selection.of(selection)
    return write_network(home_to_read(home), Path(file), kind, top, chosen)


def home_to_read(home: PathLike | None) -> Home:
    """Brought up to date first, if that can be done here and now."""
    from crossduck.flows.upgrading import upgrade_before_reading

    return upgrade_before_reading(Home.locate(home))


def _listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)
