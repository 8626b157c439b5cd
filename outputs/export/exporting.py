"""Exporting one snapshot of the warehouse: a request, a format and a destination."""

import errno
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError, is_full_disk
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.results import ExportResult
from crossduck.outputs.export.csv_files import write_csv
from crossduck.outputs.export.destination import Bucket, drafting, locate, names_a_workbook
from crossduck.outputs.export.job import ExportedFile, Job
from crossduck.outputs.export.manifest import MANIFEST, build_manifest
from crossduck.outputs.export.parquet import write_parquet
from crossduck.outputs.export.plan import make_plan
from crossduck.outputs.export.raw_records import write_records
from crossduck.outputs.export.request import Request
from crossduck.outputs.export.workbook import write_workbook
from crossduck.warehouse.storage.snapshot import snapshot

# Each gives the files of every resource, in the plan's order.
_WRITERS: dict[str, Callable[[Job], list[list[ExportedFile]]]] = {
    "parquet": write_parquet,
    "csv": write_csv,
    "xlsx": write_workbook,
    "jsonl": write_records,
}


def export_warehouse(
    home: Home,
    destination: str | os.PathLike[str],
    *,
    where: str | None = None,
    tables: Sequence[str] | str | None = None,
    query: str | None = None,
    since_load: int | None = None,
    partition_by: str | None = None,
    format: str | None = None,
    exact: bool = False,
) -> ExportResult:
    place = locate(destination)
    names = tables.split(",") if isinstance(tables, str) else tables
    is_workbook = names_a_workbook(place)
    request = Request(
        where=where,
        tables=None if names is None else list(names),
        query=query,
        since_load=since_load,
        partition_by=partition_by,
        format=(format or ("xlsx" if is_workbook else "parquet")).lower(),
        exact=exact,
    )
    request.check(list(_WRITERS), is_workbook=is_workbook)
    try:
        with drafting(home, place) as draft:
            return _write(home, request, draft, place)
    except OSError as error:
        advice = (
            f"The files are written in {home.root} first, so make room there."
            if isinstance(place, Bucket)
            else "Choose a place where you can write to the folder and its parent, and that "
            "has room."
        )
        raise CrossduckError(f"Cannot export to {place}: {error.strerror}. {advice}") from None


@contextmanager
def _writing(db: duckdb.DuckDBPyConnection, draft: Path) -> Iterator[None]:
    """The writers' settings are shared with any connection of the program, so they are put back."""
    [(threads, keeps_order)] = db.execute(
        "SELECT current_setting('threads'), current_setting('preserve_insertion_order')"
    ).fetchall()
    try:
        yield
    except duckdb.IOException as error:
        if is_full_disk(error, draft):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        # DuckDB has removed the unfinished file, which may have been what filled the disk.
        free = shutil.disk_usage(draft).free >> 20
        cause = f"writing a file failed, probably at a quota or for want of more than {free:,} MB"
        raise OSError(errno.EIO, cause) from error
    finally:
        # After Ctrl-C, the connection may refuse.
        with suppress(duckdb.Error):
            db.execute(
                f"SET threads = {threads}; SET GLOBAL preserve_insertion_order = {keeps_order}"
            )


def _write(home: Home, request: Request, draft: Path, place: Path | Bucket) -> ExportResult:
    with snapshot(home, capped=True, spill=draft.parent / "spill") as db:
        job = Job(home, db, request, make_plan(db, request), draft)
        with _writing(db, draft):
            manifest = build_manifest(job, _WRITERS[request.format](job))
    text = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
    (draft / MANIFEST).write_text(text, encoding="utf-8")
    if omitted := job.plan.omitted:
        log.info("Left out, as they sum up the whole warehouse: %s.", ", ".join(omitted))
    rows = {resource["name"]: resource["rows"] for resource in manifest["resources"]}
    return ExportResult(place if isinstance(place, Path) else str(place), manifest["load_id"], rows)
