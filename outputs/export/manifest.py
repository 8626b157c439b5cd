"""datapackage.json: what an export holds, in Data Package form."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crossduck.outputs.export.plan import PARTITION_KEY, Plan, Resource
from crossduck.warehouse.tables import Column, Table

MANIFEST = "datapackage.json"

# A Data Package allows no null in a primary key.
_KEYS_WITH_NULLS = {"funding", "metadata_coverage", "ops.quarantine"}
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
    r"INTERVAL": "duration",
    r".*": "any",
}


@dataclass(frozen=True)
class ExportedFile:
    # From the export's folder, with forward slashes.
    path: str
    rows: int
    bytes: int
    sha256: str


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def build_manifest(
    plan: Plan, files: Sequence[Sequence[ExportedFile]], load_id: int, options: Mapping[str, object]
) -> dict[str, Any]:
    exported = {resource.table.name: resource for resource in plan.resources}
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": "crossduck-export",
        "title": "Crossref metadata",
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "sources": [{"title": "Crossref", "path": "https://www.crossref.org"}],
        "load_id": load_id,
        "crossduck": {"version": version("crossduck"), **options, "omitted": plan.omitted},
        "resources": [
            _resource(resource, its_files, exported)
            for resource, its_files in zip(plan.resources, files, strict=True)
        ],
    }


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


def _resource(
    resource: Resource, files: Sequence[ExportedFile], exported: Mapping[str, Resource]
) -> dict[str, Any]:
    table = resource.table
    location: dict[str, Any] = (
        {"path": [file.path for file in files], "partition_by": PARTITION_KEY}
        if resource.is_partitioned
        else {"path": files[0].path, "hash": f"sha256:{files[0].sha256}"}
    )
    schema: dict[str, Any] = {"fields": [_field(column) for column in table.columns]}
    if table.name in _KEYS_WITH_NULLS:
        schema |= {"uniqueKeys": [list(table.key)], "uniqueNulls": False}
    elif table.key:
        schema["primaryKey"] = list(table.key)
    parent = exported.get(table.parent or "")
    if parent and parent.holds == resource.holds:
        schema["foreignKeys"] = [_foreign_key(table, parent.table)]
    return {
        "name": table.name,
        "type": "table",
        "description": table.description,
        "format": "parquet",
        "mediatype": "application/vnd.apache.parquet",
        **location,
        "bytes": sum(file.bytes for file in files),
        "rows": sum(file.rows for file in files),
        "holds": resource.holds,
        "files": [asdict(file) for file in files],
        "schema": schema,
    }


def _field(column: Column) -> dict[str, str]:
    kind = next(
        kind for form, kind in _FIELD_TYPES.items() if re.fullmatch(form, column.type, re.DOTALL)
    )
    described = {"description": column.description} if column.description else {}
    return {"name": column.name, "type": kind, "duckdb_type": column.type, **described}


def _foreign_key(table: Table, parent: Table) -> dict[str, Any]:
    return {
        "fields": list(table.key[: len(parent.key)]),
        "reference": {"resource": parent.name, "fields": list(parent.key)},
    }
