"""Which tables a workbook holds, in what order, and under what names."""

import re

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.outputs.export.plan import Plan, Resource
from crossduck.outputs.export.request import Request
from crossduck.warehouse.queries import count
from crossduck.warehouse.views.readable import PUBLICATIONS

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
# Excel keeps the first for itself, and the workbook uses the others.
_RESERVED_SHEETS = ("history", "columns", "long_texts")
_LONGEST_SHEET_NAME = 31


def as_sheets(db: duckdb.DuckDBPyConnection, plan: Plan, request: Request) -> Plan:
    """Counts every table before the first is written, which takes far longer."""
    # A program that names its tables or keeps a copy needs every sheet, rows or none.
    is_for_reading = request.selection and request.tables is None and request.since_load is None
    sheets: list[Resource] = []
    omitted = [*plan.omitted]
    for resource in sorted(plan.resources, key=lambda each: each.table is not PUBLICATIONS):
        table = resource.table
        if is_for_reading and table.doi_column is None:
            omitted.append(table.name)
            continue
        rows = count(db, f"SELECT count(*) FROM ({resource.query})")
        if rows >= SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS:
            raise too_large(table.name, f"{rows:,} rows of {len(table.columns):,}")
        if rows or not sheets or not is_for_reading:
            sheets.append(resource)
    return Plan(sheets, omitted)


def too_large(name: str, size: str) -> CrossduckError:
    return CrossduckError(
        f"{name} has {size} columns, and a sheet holds {SHEET_ROWS - 1:,} rows of "
        f"{_SHEET_COLUMNS:,}. Nothing was written. Choose fewer works, name the --tables that "
        "you need, or write CSV."
    )


def sheet_names(plan: Plan) -> dict[str, str]:
    """For each table, the nearest name that Excel allows."""
    taken, names = set(_RESERVED_SHEETS), {}
    for table in (resource.table for resource in plan.resources):
        name = stem = re.sub(r"[][:*?/\\'\x00-\x1f]", "_", table.name)[:_LONGEST_SHEET_NAME]
        number = 1
        while name.lower() in taken:
            number += 1
            name = f"{stem[: _LONGEST_SHEET_NAME - 4]}_{number}"
        taken.add(name.lower())
        names[table.name] = name
    return names
