"""The rows of a table and the lines of a plain list, as entries that describe a work."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from crossduck.staging.lists.doi_lists import DoiColumn, entry_rows, place_of, wanted_from_row
from crossduck.staging.lists.doi_spellings import holds_doi
from crossduck.staging.lists.entry import Entry, year_in
from crossduck.staging.lists.links import without_links
from crossduck.staging.lists.list_files import Row, Sheet, read_sheets

# With the tags of Web of Science.
_HEADINGS = {
    "title": r"((article|document|paper|item|work) )?title|ti",
    "authors": r"(first )?(authors?|author s|creators?)( (full )?names?)?|au",
    "year": r"((publication|published|pub) ?)?year|py",
    "volume": r"volume|vl",
    "pages": r"pages?|page start|start page|bp",
    "key": r"((citation|cite|bibtex) ?)?key",
    "text": r"(full )?(citation|reference)",
}
_ROWS_ABOVE_A_HEADER = 10


def entries_of_column(column: DoiColumn) -> Iterator[Entry]:
    fields = _fields(column.header[1])
    for row in entry_rows(column):
        wanted = list(wanted_from_row(column, row))
        described = _described(column.sheet, row, fields, is_line=not column.heading)
        if len(wanted) > 1:
            # Which of them the row describes cannot be told.
            yield from (Entry(each.place, each.given, each.spellings) for each in wanted)
        elif wanted:
            yield replace(described, given=wanted[0].given, spellings=wanted[0].spellings)
        else:
            yield described


def entries_without_dois(path: Path, encoding: str | None = None) -> Iterator[Entry]:
    """A table with a column of titles, or else a citation on each line that has a year."""
    for sheet in read_sheets(path, encoding, _is_header):
        top = islice(sheet.rows(), _ROWS_ABOVE_A_HEADER)
        number, headings = next((row for row in top if _is_header(row[1])), (0, []))
        rows = (row for row in sheet.rows() if row[0] > number)
        entries = [_described(sheet, row, _fields(headings), is_line=not number) for row in rows]
        if number or any(year_in(entry.text) for entry in entries):
            yield from entries


def _is_header(cells: list[str]) -> bool:
    return not {"title", "text"}.isdisjoint(_fields(cells))


def _fields(headings: list[str]) -> dict[str, int]:
    words = [" ".join(re.findall("[a-z]+", heading.lower())) for heading in headings]
    return {
        field: index
        for field, form in _HEADINGS.items()
        for index, heading in reversed(list(enumerate(words)))
        if re.fullmatch(form, heading)
    }


def _described(sheet: Sheet, row: Row, fields: dict[str, int], *, is_line: bool) -> Entry:
    number, cells = row
    values = {field: cells[index] for field, index in fields.items() if index < len(cells)}
    if is_line:
        values["text"] = f"{sheet.separator} ".join(cells)
    words = without_links(values.pop("text", "")).split()
    return Entry(
        place_of(sheet, number),
        "",
        (),
        year=year_in(values.pop("year", "")),
        text=" ".join(word for word in words if not holds_doi(word)),
        **values,
    )
