"""The rows of a table and the lines of a plain list, as entries that describe a work."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from crossduck.staging.lists.doi_lists import DoiColumn, entry_rows, place_of, wanted_from_row
from crossduck.staging.lists.doi_spellings import begins_with_doi
from crossduck.staging.lists.entry import ListEntry, year_in
from crossduck.staging.lists.list_files import Row, Sheet, has_doi_heading, read_sheets
from crossduck.staging.lists.running_text.citations import words_of
from crossduck.staging.lists.running_text.lines import Line
from crossduck.staging.lists.running_text.reference_lists import is_references_heading
from crossduck.staging.lists.running_text.wording import is_citation

# With the tags of Web of Science.
_HEADINGS = {
    "title": r"((article|document|paper|item|work) )?title|ti",
    "authors": r"(first )?(authors?|author s|creators?)( (full )?names?)?|au",
    "year": r"((publication|published|pub) ?)?year|py",
    "volume": r"volume|vl",
    "pages": r"pages?|page start|start page|bp",
    "journal": r"journal( (name|title))?|(source|publication) title|so",
    "key": r"((citation|cite|bibtex) ?)?key",
    "text": r"(full )?(citation|reference)",
}
_ROWS_ABOVE_A_HEADER = 10
_SAMPLE_ROWS = 2000


def entries_of_column(column: DoiColumn) -> Iterator[ListEntry]:
    fields = _fields(column.header[1])
    for row in entry_rows(column):
        wanted = list(wanted_from_row(column, row))
        described = _described(column.sheet, row, fields, is_line=not column.heading)
        if len(wanted) > 1:
            # Which of them the row describes cannot be told.
            yield from (ListEntry(each.place, each.given, each.spellings) for each in wanted)
        elif wanted:
            yield replace(described, given=wanted[0].given, spellings=wanted[0].spellings)
        else:
            yield described


def entries_without_dois(path: Path, encoding: str | None = None) -> Iterator[ListEntry]:
    """Of a table with a column of titles or citations."""
    for sheet in read_sheets(path, encoding, _is_header):
        top = islice(sheet.rows(), _ROWS_ABOVE_A_HEADER)
        number, headings = next((row for row in top if _is_header(row[1])), (0, []))
        rows = (row for row in sheet.rows() if number and row[0] > number)
        yield from (_described(sheet, row, _fields(headings), is_line=False) for row in rows)


def is_table(path: Path, encoding: str | None) -> bool:
    """Commas cut sentences and citations too, and a manuscript may hold a table."""
    sheets = read_sheets(path, encoding, lambda cells: has_doi_heading(cells) or _is_header(cells))
    samples = ([cells for _, cells in islice(sheet.rows(), _SAMPLE_ROWS)] for sheet in sheets)
    return any(map(_are_rows_of_a_table, samples))


def _are_rows_of_a_table(rows: list[list[str]]) -> bool:
    headers = (n for n, row in enumerate(rows) if has_doi_heading(row) or _is_header(row))
    header = next((n for n in headers if sum(map(bool, rows[n])) > 1), None)
    if header is not None:
        below = rows[header + 1 :]
        if any(is_references_heading(row[0]) for row in below if len(row) == 1):
            return False
        is_cut = 2 * sum(len(row) > 1 for row in below) >= len(below)
        # A line of a wrapped citation can end in ", doi:".
        is_wrapped = header > 0 and has_doi_heading(rows[header][-1:])
        is_even = 2 * sum(len(row) == len(rows[header]) for row in below) >= len(below)
        if header < _ROWS_ABOVE_A_HEADER and is_cut and (is_even or not is_wrapped):
            return True
    cut = [row for row in rows if len(row) > 1 and any(map(begins_with_doi, row))]
    cited = sum(begins_with_doi(row[-1]) and is_citation(", ".join(row)) for row in cut)
    return 2 * len(cut) > len(rows) and 2 * cited < len(cut)


def is_mostly_dois(path: Path, encoding: str | None) -> bool:
    sheets = read_sheets(path, encoding)
    rows = [cells for sheet in sheets for _, cells in islice(sheet.rows(), _SAMPLE_ROWS)]
    return sum(any(map(begins_with_doi, cells[:1])) for cells in rows) >= 0.9 * len(rows)


def lines_of_workbook(path: Path) -> list[Line]:
    """A list that was pasted into a sheet."""
    return [
        Line(place_of(sheet, number), " ".join(" ".join(cells).split()), opens_paragraph=True)
        for sheet in read_sheets(path)
        for number, cells in sheet.rows()
    ]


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


def _described(sheet: Sheet, row: Row, fields: dict[str, int], *, is_line: bool) -> ListEntry:
    number, cells = row
    values = {field: cells[index] for field, index in fields.items() if index < len(cells)}
    if is_line:
        values["text"] = f"{sheet.separator} ".join(cells)
    words = words_of(values.pop("text", ""))
    entry = ListEntry(place_of(sheet, number), "", (), year=year_in(values.pop("year", "")))
    return replace(entry, **values, **{"text" if is_citation(words) else "remark": words})  # type: ignore[arg-type]
