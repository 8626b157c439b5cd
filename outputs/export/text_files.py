"""Tables as CSV or JSON lines, in UTF-8. In CSV, lists and structures are JSON."""

import codecs
import shutil
from pathlib import Path

from crossduck.core.text import FORMULA_START
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.manifest import field_type, heading
from crossduck.outputs.export.plan import Resource
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import Column


def write_csv(job: ExportJob) -> list[list[ExportedFile]]:
    return [[write_csv_file(job, resource)] for resource in job.resources()]


def write_csv_file(job: ExportJob, resource: Resource) -> ExportedFile:
    exact, columns = job.request.exact, resource.table.columns
    cells = [_cell(column, exact) for column in columns]
    if len(cells) == 1:
        # A lone null would be a blank line, which readers skip.
        cells = [f"coalesce(({cells[0]})::VARCHAR, '')"]
    names = (identifier(heading(column, job.request)) for column in columns)
    values = ", ".join(map("{} AS {}".format, cells, names))
    path = job.path_for(resource, ".csv")
    query = f"SELECT {values} FROM ({resource.sorted_query})"
    rows = count(job.db, f"COPY ({query}) TO {literal(path)} (FORMAT csv, HEADER)")
    if job.request.is_one_file and not exact:
        _mark_as_utf8(path)
    return job.describe(path, rows)


def write_json_lines(job: ExportJob) -> list[list[ExportedFile]]:
    files = []
    for resource in job.resources():
        path = job.path_for(resource, ".jsonl")
        rows = count(job.db, f"COPY ({resource.sorted_query}) TO {literal(path)} (FORMAT json)")
        files.append([job.describe(path, rows)])
    return files


def _mark_as_utf8(path: Path) -> None:
    """Without the mark, Excel takes the file for the system's old code page."""
    bare = path.rename(path.with_suffix(".bare"))
    with bare.open("rb") as rows, path.open("wb") as marked:
        marked.write(codecs.BOM_UTF8)
        shutil.copyfileobj(rows, marked)
    bare.unlink()


def _cell(column: Column, exact: bool) -> str:
    name, kind = identifier(column.name), field_type(column)
    if kind == "datetime":
        return f"replace({name}::VARCHAR, ' ', 'T')"
    if kind in ("array", "object"):
        name = f"to_json({name})"
    if exact or kind not in ("string", "array", "object", "any"):
        return name
    return rf"regexp_replace({name}::VARCHAR, {literal(FORMULA_START)}, '\1''\2', 'g')"
