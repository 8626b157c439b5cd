"""Exporting one snapshot of the warehouse: a request, a format and a destination."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Unpack

import duckdb

from crossduck.core.errors import CrossduckError, is_full_disk
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.results import ExportResult
from crossduck.outputs.export.catalog import DECLARED
from crossduck.outputs.export.computed_views import compute_views
from crossduck.outputs.export.destination import Bucket, delivering, file_suffix, locate
from crossduck.outputs.export.increment import increment
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.ledger import Ledger, is_noted
from crossduck.outputs.export.manifest import MANIFEST, build_manifest, manifest_bytes
from crossduck.outputs.export.parquet import write_parquet
from crossduck.outputs.export.plan import (
    Plan,
    can_be_cut,
    choose_works,
    full_plan,
    partitioned,
)
from crossduck.outputs.export.records import write_records
from crossduck.outputs.export.request import Request
from crossduck.outputs.export.sheets import as_sheets
from crossduck.outputs.export.text_files import write_csv, write_json_lines
from crossduck.outputs.export.workbook import write_workbook
from crossduck.outputs.selection.request import Selection, SelectionOptions
from crossduck.warehouse.storage.snapshot import snapshot
from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.works import WORKS

# Each gives the files of every resource, in the plan's order.
_WRITERS: dict[str, Callable[[ExportJob], list[list[ExportedFile]]]] = {
    "parquet": write_parquet,
    "csv": write_csv,
    "xlsx": write_workbook,
    "jsonl": write_json_lines,
}


def export_warehouse(
    home: Home,
    destination: str | os.PathLike[str],
    *,
    tables: Sequence[str] | str | None = None,
    query: str | None = None,
    since_load: int | None = None,
    partition_by: str | None = None,
    format: str | None = None,
    exact: bool = False,
    **selection: Unpack[SelectionOptions],
) -> ExportResult:
    place = locate(destination)
    names = tables.split(",") if isinstance(tables, str) else tables
    request = Request(
        selection=Selection.of(selection),
        tables=None if names is None else list(names),
        query=query,
        since_load=since_load,
        partition_by=partition_by,
        format=(format or "").lower(),
        exact=exact,
    ).for_suffix(file_suffix(place))
    request.check()
    try:
        with delivering(home, place, is_one_file=request.is_one_file) as unfinished:
            return _write(home, request, unfinished, place)
    except OSError as error:
        advice = (
            f"The files are written in {home.root} first, so make room there."
            if isinstance(place, Bucket)
            else "Choose a place where you can write to the folder and its parent, and that "
            "has room."
        )
        raise CrossduckError(f"Cannot export to {place}: {error.strerror}. {advice}") from None


@contextmanager
def _writing(db: duckdb.DuckDBPyConnection, unfinished: Path) -> Iterator[None]:
    """The writers' settings are shared with any connection of the program, so they are put back."""
    [(threads, keeps_order)] = db.execute(
        "SELECT current_setting('threads'), current_setting('preserve_insertion_order')"
    ).fetchall()
    try:
        # Views read the clock, which stands still in a transaction.
        db.begin()
        yield
    except duckdb.IOException as error:
        if is_full_disk(error, unfinished):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        # DuckDB has removed the unfinished file, which may have been what filled the disk.
        free = shutil.disk_usage(unfinished).free >> 20
        cause = f"writing a file failed, probably at a quota or for want of more than {free:,} MB"
        raise OSError(errno.EIO, cause) from error
    finally:
        # After Ctrl-C, the connection may refuse.
        with suppress(duckdb.Error):
            db.rollback()
            db.execute(
                f"SET threads = {threads}; SET GLOBAL preserve_insertion_order = {keeps_order}"
            )


def _plan(
    db: duckdb.DuckDBPyConnection, home: Home, request: Request, ledger: Ledger, scratch: Path
) -> Plan:
    plan = full_plan(db, request, ledger.chosen)
    # A selection needs only a part of each view, and whole Parquet files serve as they are.
    if request.can_start_a_copy and not (request.selection or request.writes_whole_parquet):
        compute_views(db, [each.table for each in plan.resources], ledger.chosen, scratch)
    if request.since_load is not None:
        plan = increment(db, home, plan, ledger, request.since_load)
    if request.format == "xlsx":
        return as_sheets(db, plan, request)
    return partitioned(plan, request) if request.partition_by else plan


def _tables_to_note(job: ExportJob, files: list[list[ExportedFile]]) -> dict[Table, Path | None]:
    tables: dict[Table, Path | None] = {WORKS: None}
    for resource, (first, *_) in zip(job.plan.resources, files, strict=True):
        table = DECLARED.get(resource.table.name)
        if table and can_be_cut(table) and is_noted(table):
            is_whole = resource.holds == "all" and not resource.is_partitioned
            is_readable = is_whole and first.path.endswith(".parquet")
            tables[table] = job.folder / first.path if is_readable else None
    return tables


def _write(home: Home, request: Request, unfinished: Path, place: Path | Bucket) -> ExportResult:
    with (
        snapshot(home, capped=True, spill=unfinished.parent / "spill") as db,
        _writing(db, unfinished),
    ):
        ledger = Ledger(db, home, choose_works(db, request))
        plan = _plan(db, home, request, ledger, unfinished.parent)
        job = ExportJob(home, db, request, plan, unfinished)
        files = (write_records if request.writes_records else _WRITERS[request.format])(job)
        manifest = build_manifest(job, files)
        # Before the export is published, so that no copy can hold what the ledger does not know.
        if request.can_start_a_copy:
            ledger.note(_tables_to_note(job, files), request.since_load)
    if not request.is_one_file:
        (unfinished / MANIFEST).write_bytes(manifest_bytes(manifest))
    if omitted := plan.omitted:
        log.info("Left out, as they are about the whole warehouse: %s.", ", ".join(omitted))
    rows = {resource["name"]: resource["rows"] for resource in manifest["resources"]}
    return ExportResult(place if isinstance(place, Path) else str(place), manifest["load_id"], rows)
