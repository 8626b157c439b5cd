"""The one CSV reader."""

import csv
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

SEPARATORS = "\t;,|"
_LINES_ABOVE_HEADER = 20
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LARGEST_CELL = 2**31 - 1


class CsvRow(NamedTuple):
    # The line that it starts on.
    line: int
    cells: list[str]
    # As it stands in the file, with its line end.
    text: str


class Header(NamedTuple):
    line: int
    separator: str


class BrokenCsvError(ValueError):
    """The message names the line."""


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> Header | None:
    """A title may stand above it."""
    for number, line in zip(range(1, _LINES_ABOVE_HEADER + 1), _LINE.finditer(text), strict=False):
        for separator in SEPARATORS:
            if is_header(line[0].split(separator)):
                return Header(number, separator)
    return None


def csv_rows(
    text: str, separator: str, first_line: int = 1, *, strict: bool = True
) -> Iterator[CsvRow]:
    """The rows that have a cell with something in it. Raises BrokenCsvError if `strict`."""
    csv.field_size_limit(_LARGEST_CELL)
    blank = re.compile(rf"[\s{re.escape(separator)}]*+")
    position = start = 0
    for _, above in zip(range(1, first_line), _LINE.finditer(text), strict=False):
        position = start = above.end()

    def lines() -> Iterator[str]:
        nonlocal position
        while found := _LINE.match(text, position):
            position = found.end()
            yield found[0]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    # Blank lines are passed over at a stroke: a small gzip file can hold millions.
    while (gap := blank.match(text, position)) and gap.end() < len(text):
        position = max(position, *(text.rfind(end, position, gap.end()) + 1 for end in "\r\n"))
        line, start = line + _line_ends(text, start, position), position
        try:
            cells = next(reader)
        except csv.Error as error:
            raise BrokenCsvError(
                f"the CSV is cut off or has an unpaired quote in line {line} ({error})"
            ) from None
        if "".join(cells).strip():
            yield CsvRow(line, cells, text[start:position])


def _line_ends(text: str, start: int, end: int) -> int:
    feeds, returns, both = (text.count(sign, start, end) for sign in ("\n", "\r", "\r\n"))
    return feeds + returns - both
