"""An export as one Excel workbook: a sheet for each table, and one that describes the columns."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from crossduck.core.messages import log
from crossduck.core.text import doi_link
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.manifest import field_type
from crossduck.outputs.export.plan import Resource
from crossduck.outputs.export.sheets import SHEET_ROWS, sheet_names, too_large
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import Column, Table

_WORKBOOK = "crossref.xlsx"

# A cell holds 32,767 UTF-16 units, and one character can take two.
_CELL_UNITS = 32_767
_PART = _CELL_UNITS // 2 - 100
_CONTINUED = " [continued in the sheet long_texts]"
# Excel keeps 15 digits, and its calendar is wrong before March 1900.
_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)
_BATCH_ROWS = 2000
# Excel's limits for the links of a sheet.
_MOST_LINKS = 65_530
_LONGEST_LINK = 2079
# In characters. A column is as wide as most of its first cells.
_WIDEST = 60
_MEASURED_ROWS = 500


def write_workbook(job: ExportJob) -> list[list[ExportedFile]]:
    import xlsxwriter

    path = job.folder / _WORKBOOK
    # Rows go to temporary files as they come.
    options = {"constant_memory": True, "tmpdir": job.folder.parent, "use_zip64": True}
    book = _Book(xlsxwriter.Workbook(path, options), job.loaded_at() or datetime(2000, 1, 1))
    names = sheet_names(job.plan)
    counts = [
        book.add(
            names[each.table.name], each.table.column_names, _rows(job, each), _linked(each.table)
        )
        for each in job.resources()
    ]
    headings = ("table", "column", "type", "description")
    book.add("columns", headings, _descriptions(job.plan.resources, names))
    book.close()
    whole = job.describe(path, 0)
    return [[replace(whole, rows=rows)] for rows in counts]


def _linked(table: Table) -> str | None:
    """The column of DOIs that are links, in a table with one row for each work."""
    return table.doi_column if table.key == (table.doi_column,) else None


def _rows(job: ExportJob, resource: Resource) -> Iterator[Sequence[object]]:
    values = ", ".join(map(_selected, resource.table.columns))
    job.db.execute(f"SELECT {values} FROM ({resource.sorted_query})")
    while rows := job.db.fetchmany(_BATCH_ROWS):
        yield from rows


def _selected(column: Column) -> str:
    name, kind = identifier(column.name), field_type(column)
    if kind in ("array", "object"):
        return f"to_json({name})::VARCHAR"
    if kind == "datetime":
        return f"{name}::TIMESTAMP"
    if column.type == "FLOAT":
        # Widened directly, 0.1 would become 0.10000000149.
        return f"{name}::VARCHAR::DOUBLE"
    return name if kind in ("integer", "number", "boolean", "date") else f"{name}::VARCHAR"


def _descriptions(resources: Iterable[Resource], names: dict[str, str]) -> Iterator[list[object]]:
    for table in (resource.table for resource in resources):
        yield [names[table.name], None, None, table.description]
        for column in table.columns:
            yield [names[table.name], column.name, column.type, column.description or None]


class _Book:
    def __init__(self, book: Any, created: datetime) -> None:
        self._book = book
        book.set_properties({"title": "Crossref metadata", "created": created})
        self._bold = book.add_format({"bold": True})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        # As text, a cell stays text when somebody edits it.
        self._text = book.add_format({"num_format": "@"})
        self._long_texts: list[list[object]] = []

    def add(
        self,
        name: str,
        headings: Sequence[str],
        rows: Iterator[Sequence[object]],
        linked: str | None = None,
    ) -> int:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        first = list(islice(rows, _MEASURED_ROWS))
        for column, heading in enumerate(headings):
            sheet.set_column(column, column, _width(heading, [row[column] for row in first]))
            sheet.write_string(0, column, heading, self._bold)
        number = 0
        for number, values in enumerate(chain(first, rows), 1):
            if number >= SHEET_ROWS:
                raise too_large(name, f"more than {number - 1:,} rows of {len(headings):,}")
            for column, value in enumerate(values):
                if isinstance(value, str) and _is_too_long(value):
                    value = self._continued(value, [name, number + 1, headings[column]])
                link = headings[column] == linked and number <= _MOST_LINKS and doi_link(str(value))
                if link and len(link) <= _LONGEST_LINK:
                    sheet.write_url(number, column, link, string=value)
                elif value is not None:
                    self._write(sheet, number, column, value)
        sheet.autofilter(0, 0, number, len(headings) - 1)
        return number

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        if self._long_texts:
            self.add("long_texts", ("sheet", "row", "column", "rest"), iter(self._long_texts))
            log.warning("Texts that are too long for a cell go on in the sheet long_texts.")
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def _write(self, sheet: Any, row: int, column: int, value: object) -> None:
        """Always by type: the library's own choice would make formulas and links of text."""
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float | Decimal) and _is_exact_in_excel(value):
            sheet.write_number(row, column, value)
        elif isinstance(value, datetime) and value.date() >= _FIRST_DAY:
            sheet.write_datetime(row, column, value, self._moment)
        elif type(value) is date and value >= _FIRST_DAY:
            sheet.write_datetime(row, column, value, self._day)
        else:
            text = str(value)
            # Excel shows a long text in the text format as ####.
            sheet.write_string(row, column, text, self._text if len(text) < 256 else None)

    def _continued(self, text: str, place: list[object]) -> str:
        starts = range(_PART, len(text), _PART)
        self._long_texts += [[*place, text[start : start + _PART]] for start in starts]
        return text[:_PART] + _CONTINUED


def _is_too_long(text: str) -> bool:
    return len(text) > _PART and len(text.encode("utf-16-le")) // 2 > _CELL_UNITS


def _is_exact_in_excel(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return len(re.sub(r"E.*|\D", "", str(number)).strip("0")) <= _DIGITS


def _width(heading: str, values: list[object]) -> int:
    # A text is cut off at the edge, but a number or a date that does not fit shows as ####.
    texts = sorted(len(value) for value in values if isinstance(value, str))
    others = [len(str(each)[:19]) for each in values if not isinstance(each, str | None)]
    usual = texts[len(texts) * 9 // 10] if texts else 0
    # The filter's button covers the end of the heading.
    return min(max(len(heading) + 2, usual, *others) + 3, _WIDEST)
