"""The rows and cells of a text, CSV, TSV or xlsx file, told apart by content."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from crossduck.core.errors import UsageError
from crossduck.core.text import as_text
from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi

# A row's number in its file, and its cells.
Row = tuple[int, list[str]]

_DOI_HEADING = re.compile(
    r"(?:(?:article|paper|work|publication|item)[ _-]?)?dois?(?:[ _-]?(?:link|url|number|list))?:?"
    r"|digital object identifier.*|identifiers?|urls?|links?|DI",
    re.IGNORECASE,
)
# The byte-order marks of joined files, padding, the end mark of DOS, and a terminal's colours.
_DEBRIS = re.compile(r"[\ufeff\x00\x1a]|\x1b\[[0-9;]*m")
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 2000
_LARGEST_EXPANSION = 500
_SAVE_AGAIN = "Save the list as text, CSV or xlsx."
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x1f\x8b": "compressed",
    b"%PDF": "a PDF",
}


@dataclass(frozen=True)
class Sheet:
    # "" in a text file.
    name: str
    # Reads the rows from the start, without the empty ones.
    rows: Callable[[], Iterator[Row]]
    # What parts the cells of a text file, if anything does.
    separator: str = ""


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            # On some systems, a name in /dev/fd opens where the last reader left off.
            stream.seek(0)
            return stream.read()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def has_doi_heading(cells: list[str]) -> bool:
    return any(_DOI_HEADING.fullmatch(cell) for cell in cells)


def read_sheets(
    path: Path, is_header: Callable[[list[str]], bool] = has_doi_heading
) -> list[Sheet]:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return [Sheet(name, partial(_worksheet_rows, path, name)) for name in _sheet_names(path)]
    for magic, kind in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise UsageError(f"{path} is {kind}. {_SAVE_AGAIN}")
    lines = list(text_lines(data))
    separator = _separator(lines[:_SAMPLE_ROWS], is_header)
    if not separator:
        return [Sheet("", partial(_whole_lines, lines))]
    try:
        deque(_csv_rows(lines, separator), maxlen=0)
    except csv.Error:
        # A stray quotation mark must not swallow the rows after it.
        return [Sheet("", partial(_single_line_rows, lines, separator), separator)]
    return [Sheet("", partial(_csv_rows, lines, separator), separator)]


def text_lines(data: bytes) -> Iterator[str]:
    for line in io.StringIO(_DEBRIS.sub("", as_text(data)), newline=None):
        # Excel's note of the separator, and the fence of a block that was pasted from Markdown.
        yield "\n" if re.fullmatch(r'("?sep=.?"?|```\w*)\s*', line) else line


def _separator(lines: list[str], is_header: Callable[[list[str]], bool]) -> str:
    """The sign that cuts the lines into a table, or "" for a plain list."""
    best, best_score = "", (False, 0.0, 0)
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _single_line_rows(lines, separator)]
        first = _first_row(rows, begins_with_doi, otherwise=_first_row(rows, holds_doi, len(rows)))
        filled = [cells for cells in rows[first:] if any(map(holds_doi, cells))]
        is_headed = any(len(cells) > 1 and is_header(cells) for cells in rows[:first])
        widths = Counter(map(len, filled)).most_common(1)
        width, count = widths[0] if widths else (0, 0)
        has_even_heading = any(len(cells) == width for cells in rows[:first])
        is_cut = sum(len(cells) > 1 for cells in filled) >= len(filled) * 0.9
        is_table = width > 1 and is_cut and (has_even_heading or len(filled) > 1)
        # Citations are cut by their commas too, but into ever different numbers of pieces.
        places = {next(i for i, cell in enumerate(cells) if holds_doi(cell)) for cells in filled}
        is_table &= len(places) == 1 or count == len(filled)
        clean = sum(any(begins_with_doi(c) and " " not in c for c in cells) for cells in filled)
        score = (is_headed, (count + clean) / max(len(filled), 1), width)
        if (is_headed or (is_table and (has_even_heading or clean))) and score > best_score:
            best, best_score = separator, score
    return best


def _first_row(rows: list[list[str]], test: Callable[[str], bool], otherwise: int) -> int:
    return next((index for index, cells in enumerate(rows) if any(map(test, cells))), otherwise)


def _whole_lines(lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"').strip()
        if text.strip(_SEPARATORS + " ") and not text.startswith("#"):
            yield number, [text]


def _csv_rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    for cells in reader:
        if any(cells := _tidy(cells, separator)):
            yield number, cells
        number = reader.line_num + 1


def _single_line_rows(lines: list[str], separator: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        cells = line.split(separator)
        if line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        if any(cells := _tidy(cells, separator)):
            yield number, cells


def _tidy(cells: list[str], separator: str) -> list[str]:
    tidied: list[str] = []
    for cell in map(str.strip, cells):
        # Many older DOIs end like "3.0.CO;2-X", and not everybody quotes them.
        if separator == ";" and tidied and tidied[-1][-3:].lower() == ".co" and cell[:2] == "2-":
            tidied[-1] += f";{cell}"
        else:
            tidied.append(cell)
    return tidied


def _sheet_names(path: Path) -> list[str]:
    with _workbook(path) as book:
        return [sheet.title for sheet in book.worksheets]


def _worksheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as book:
        sheet = book[name]
        # Some programs state a wrong size, which would cut the sheet short.
        sheet.reset_dimensions()
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(cells := ["" if value is None else str(value).strip() for value in values]):
                yield number, cells


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            expanded = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
            if expanded > _LARGEST_EXPANSION * path.stat().st_size:
                raise ValueError(f"it unpacks to {expanded:,} bytes")
            # Given a stream, it does not insist on the file's name ending in .xlsx.
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except Exception as error:  # Its parsers share no base class.
        raise UsageError(f"{path} is no readable xlsx workbook ({error}). {_SAVE_AGAIN}") from None
