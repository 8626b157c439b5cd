"""The rows and cells of a text, CSV, TSV or xlsx file, told apart by content."""

import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from crossduck.core.errors import UsageError
from crossduck.core.text import NAME_THE_ENCODING, as_text
from crossduck.staging.csv_rows import SEPARATORS, BrokenCsvError, csv_rows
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
# Excel's note of the separator, and the fence of a block that was pasted from Markdown.
_NO_CONTENT = re.compile(r'(?m)^("?sep=.?"?|```\w*)[^\S\n]*$')
_SAMPLE_ROWS = 2000
_LARGEST_EXPANSION = 500
_EXCELS_LAST_ROW = 1_048_576
# openpyxl makes up every empty cell before a far one. These bound how many it may.
_EMPTY_CELLS_IN_A_WORKBOOK = 10_000_000
_EMPTY_CELLS_FOR_A_FILLED_ONE = 1000
_SAVE_AGAIN = "Save it as text, CSV, xlsx or docx."
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel or Word file",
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


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            # On some systems, a name in /dev/fd opens where the last reader left off.
            stream.seek(0)
            return stream.read()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def has_doi_heading(cells: list[str]) -> bool:
    return any(_DOI_HEADING.fullmatch(cell) for cell in cells)


def read_text(path: Path, encoding: str | None = None) -> str | None:
    """With every line ending in a line feed. None for a workbook or a Word file."""
    data = _read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return None
    for magic, kind in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise UsageError(f"{path} is {kind}. {_SAVE_AGAIN}")
    text = _DEBRIS.sub("", as_text(data, path, encoding, NAME_THE_ENCODING))
    return _NO_CONTENT.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_sheets(
    path: Path,
    encoding: str | None = None,
    is_header: Callable[[list[str]], bool] = has_doi_heading,
) -> list[Sheet]:
    text = read_text(path, encoding)
    if text is None:
        return [Sheet(name, partial(_worksheet_rows, path, name)) for name in _sheet_names(path)]
    separator = _separator(list(islice(_lines(text), _SAMPLE_ROWS)), is_header)
    if not separator:
        return [Sheet("", partial(_whole_lines, text))]
    try:
        deque(csv_rows(text, separator), maxlen=0)
    except BrokenCsvError:
        # A stray quotation mark must not swallow the rows after it.
        return [Sheet("", lambda: _single_line_rows(_lines(text), separator), separator)]
    return [Sheet("", partial(_table_rows, text, separator), separator)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not empty, with their numbers."""
    number, position = 1, 0
    for line in re.finditer(".+", text):
        number, position = number + line.start() - position, line.end()
        yield number, line[0]


def _separator(lines: list[tuple[int, str]], is_header: Callable[[list[str]], bool]) -> str:
    """The sign that cuts the lines into a table, or "" for a plain list."""
    best, best_score = "", (False, 0.0, 0)
    for separator in SEPARATORS:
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


def _whole_lines(content: str) -> Iterator[Row]:
    for number, line in _lines(content):
        text = line.strip()
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"').strip()
        if text.strip(SEPARATORS + " ") and not text.startswith("#"):
            yield number, [text]


def _table_rows(text: str, separator: str) -> Iterator[Row]:
    return ((row.line, _tidy(row.cells, separator)) for row in csv_rows(text, separator))


def _single_line_rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    for number, line in lines:
        cells = line.split(separator)
        if '"' in line and line.count('"') % 2 == 0:
            cells = next((row.cells for row in csv_rows(line, separator, strict=False)), [])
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
        allowed = _EMPTY_CELLS_IN_A_WORKBOOK // len(book.sheetnames)
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            filled = len(values) - values.count(None)
            allowed += filled * _EMPTY_CELLS_FOR_A_FILLED_ONE - max(len(values), 1)
            if allowed < 0 or number > _EXCELS_LAST_ROW:
                raise ValueError(f"sheet {name} has cells far below or beside its table")
            if filled and any(cells := ["" if v is None else str(v).strip() for v in values]):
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
