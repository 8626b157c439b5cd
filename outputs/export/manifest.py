"""datapackage.json: what an export holds, in Data Package form."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from crossduck.core.text import for_spreadsheet
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.plan import Resource
from crossduck.outputs.export.request import PARTITION_KEY, Request
from crossduck.outputs.export.sheets import sheet_names
from crossduck.warehouse.storage.snapshot import latest_load_id
from crossduck.warehouse.tables import Column, Table

MANIFEST = "datapackage.json"

# Table Schema's type for each DuckDB type; the first pattern that matches wins.
_FIELD_TYPES = {
    r".*\]": "array",
    r"(STRUCT|MAP)\(.*": "object",
    r"U?(TINYINT|SMALLINT|INTEGER|BIGINT)": "integer",
    r"FLOAT|DOUBLE|DECIMAL.*": "number",
    r"VARCHAR|UUID|ENUM.*": "string",
    r"BOOLEAN": "boolean",
    r"DATE": "date",
    r"TIMESTAMP.*": "datetime",
    r"TIME.*": "time",
    r".*": "any",
}
_MEDIA_TYPES = {
    "parquet": "application/vnd.apache.parquet",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
    "ris": "application/x-research-info-systems",
    "bib": "application/x-bibtex",
    "txt": "text/plain",
}


def build_manifest(job: ExportJob, files: Sequence[Sequence[ExportedFile]]) -> dict[str, Any]:
    plan, loaded_at = job.plan, job.loaded_at()
    exported = {resource.table.name: resource for resource in plan.resources}
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": "crossduck-export",
        "title": "Crossref metadata",
        **({"created": f"{loaded_at:%Y-%m-%dT%H:%M:%S}+00:00"} if loaded_at else {}),
        "sources": [{"title": "Crossref", "path": "https://www.crossref.org"}],
        "load_id": latest_load_id(job.db),
        "crossduck": {
            "version": version("crossduck"),
            **job.request.options(),
            "omitted": plan.omitted,
        },
        "resources": [
            _resource(job, resource, its_files, exported)
            for resource, its_files in zip(plan.resources, files, strict=True)
        ],
    }


def manifest_bytes(manifest: Mapping[str, Any]) -> bytes:
    return (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()


def listed_checksums(folder: Path) -> dict[str, str] | None:
    """Each file of the export in `folder`; None unless crossduck wrote its manifest."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if "version" not in manifest["crossduck"]:
            return None
        resources = manifest["resources"]
        return {file["path"]: file["sha256"] for each in resources for file in each["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def field_type(column: Column) -> str:
    return next(
        kind for form, kind in _FIELD_TYPES.items() if re.fullmatch(form, column.type, re.DOTALL)
    )


def heading(column: Column, request: Request) -> str:
    """The column's name as its file has it."""
    is_guarded = request.format == "csv" and not request.exact
    return for_spreadsheet(column.name) if is_guarded else column.name


def _resource(
    job: ExportJob,
    resource: Resource,
    files: Sequence[ExportedFile],
    exported: Mapping[str, Resource],
) -> dict[str, Any]:
    table, first = resource.table, PurePosixPath(files[0].path)
    kind = first.suffix.removeprefix(".")
    # A list of paths would mean files to be joined byte by byte, so partitions go by their folder.
    location: dict[str, Any] = (
        {"path": first.parts[0], "partition_by": PARTITION_KEY}
        if resource.is_partitioned
        else {"path": str(first), "hash": f"sha256:{files[0].sha256}"}
    )
    content: dict[str, Any] = {"type": "table", "schema": _schema(job, resource, exported)}
    if kind not in ("parquet", "csv", "xlsx"):
        content = {"encoding": "utf-8"}
    elif kind == "csv":
        content |= {"encoding": "utf-8", "dialect": {"csv": {"delimiter": ","}}}
    elif kind == "xlsx":
        sheet = sheet_names(job.plan)[table.name]
        # The first is the standard's spelling, and the second that of Frictionless's library.
        content["dialect"] = {"sheetName": sheet, "excel": {"sheet": sheet}}
    return {
        "name": table.name,
        "description": table.description,
        "format": kind,
        "mediatype": _MEDIA_TYPES[kind],
        **location,
        "bytes": sum(file.bytes for file in files),
        "rows": sum(file.rows for file in files),
        "holds": resource.holds,
        "files": [asdict(file) for file in files],
        **content,
    }


def _schema(job: ExportJob, resource: Resource, exported: Mapping[str, Resource]) -> dict[str, Any]:
    table = resource.table
    # Readers put a column that they take from the folders' names last.
    columns = sorted(
        table.columns, key=lambda column: resource.is_partitioned and column.name == PARTITION_KEY
    )
    schema: dict[str, Any] = {"fields": [_field(column, job.request) for column in columns]}
    if table.key_has_nulls:
        schema |= {"uniqueKeys": [list(table.key)], "uniqueNulls": False}
    elif table.key:
        schema["primaryKey"] = list(table.key)
    parent = exported.get(table.parent or "")
    if parent and parent.holds == resource.holds:
        schema["foreignKeys"] = [_foreign_key(table, parent.table)]
    return schema


def _field(column: Column, request: Request) -> dict[str, str]:
    name, kind = heading(column, request), field_type(column)
    described = {"description": column.description} if column.description else {}
    return {"name": name, "type": kind, "duckdb_type": column.type, **described}


def _foreign_key(table: Table, parent: Table) -> dict[str, Any]:
    return {
        "fields": list(table.key[: len(parent.key)]),
        "reference": {"resource": parent.name, "fields": list(parent.key)},
    }
