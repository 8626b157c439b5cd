"""Exporting one snapshot of the warehouse as a folder of Parquet files with a manifest."""

import json
from collections.abc import Sequence
from pathlib import Path

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.messages import log, report_progress
from crossduck.core.results import ExportResult
from crossduck.outputs.export.folder import replacing
from crossduck.outputs.export.manifest import MANIFEST, build_manifest
from crossduck.outputs.export.parquet import write_resource
from crossduck.outputs.export.plan import PARTITION_KEY, plan_query, plan_tables
from crossduck.warehouse.storage.snapshot import latest_load_id, snapshot


def export_warehouse(
    home: Home,
    folder: Path,
    *,
    where: str | None = None,
    tables: Sequence[str] | str | None = None,
    query: str | None = None,
    since_load: int | None = None,
    partition_by: str | None = None,
) -> ExportResult:
    if query is not None and (where, tables, since_load) != (None, None, None):
        raise UsageError("--query chooses its own rows. Drop --where, --tables and --since-load.")
    if partition_by not in (None, PARTITION_KEY):
        raise UsageError(f"--partition-by takes only {PARTITION_KEY}, not {partition_by!r}.")
    names = tables.split(",") if isinstance(tables, str) else tables
    options = {
        "where": where,
        "tables": None if names is None else list(names),
        "query": query,
        "since_load": since_load,
        "partition_by": partition_by,
    }
    folder = folder.expanduser().resolve()
    if bytes(folder).decode(errors="replace") != str(folder):
        raise UsageError(f"DuckDB cannot write to {folder}, whose name is not UTF-8. Use another.")
    try:
        with (
            replacing(folder) as draft,
            snapshot(home, capped=True, spill=draft.parent / "spill") as db,
        ):
            if query is not None:
                plan = plan_query(db, query, partition_by is not None)
            else:
                # Tables have no order, and keeping the stored one costs memory.
                db.execute("SET SESSION preserve_insertion_order = false")
                plan = plan_tables(db, names, where, since_load, partition_by is not None)
            files = []
            for done, resource in enumerate(plan.resources):
                report_progress("Exporting", done, len(plan.resources))
                files.append(write_resource(db, resource, draft))
            manifest = build_manifest(plan, files, latest_load_id(db), options)
            text = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
            (draft / MANIFEST).write_text(text, encoding="utf-8")
    except OSError as error:
        raise CrossduckError(
            f"Cannot export to {folder}: {error.strerror}. Choose a place where you can write "
            "to the folder and its parent, and that has room."
        ) from None
    if plan.omitted:
        log.info("Left out, as they sum up the whole warehouse: %s.", ", ".join(plan.omitted))
    rows = {resource["name"]: resource["rows"] for resource in manifest["resources"]}
    return ExportResult(folder, manifest["load_id"], rows)
