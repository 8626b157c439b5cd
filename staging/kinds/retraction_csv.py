"""The Retraction Watch CSV, as published and as spreadsheets save it again."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

import msgspec

from crossduck.core.settings import Limits
from crossduck.staging.csv_rows import CsvRow, csv_rows, find_header
from crossduck.staging.limits import FETCH_AGAIN, DamagedError, record_bytes, too_large
from crossduck.staging.records import Record

HEADERS = (
    "Record ID",
    "Title",
    "Subject",
    "Institution",
    "Journal",
    "Publisher",
    "Country",
    "Author",
    "URLS",
    "ArticleType",
    "RetractionDate",
    "RetractionDOI",
    "RetractionPubMedID",
    "OriginalPaperDate",
    "OriginalPaperDOI",
    "OriginalPaperPubMedID",
    "RetractionNature",
    "Reason",
    "Paywalled",
    "Notes",
)
_REQUIRED = ("Record ID", "OriginalPaperDOI", "RetractionNature")
_DATES = ("RetractionDate", "OriginalPaperDate")
_DISTINCTIVE = {name for name in HEADERS if name.startswith(("Retraction", "OriginalPaper"))}
_CANONICAL = {name.replace(" ", "").lower(): name for name in HEADERS}


def is_header(cells: list[str]) -> bool:
    return len(_DISTINCTIVE.intersection(map(_column_name, cells))) >= 2


def retraction_records(
    text: str, member: str, limits: Limits, about_dates: Callable[[set[str]], dict[str, str]]
) -> Iterator[Record]:
    """Rows are numbered by the line they start on.

    Each record also gets the fields that `about_dates` makes of all the dates in the file.
    """
    header = find_header(text, is_header)
    if not header:
        raise DamagedError("its header cannot be read in this encoding; check --encoding")

    def entries() -> Iterator[tuple[int, dict[str, str] | Record]]:
        return _entries(csv_rows(text, header.separator, header.line), member, limits)

    rows = (row for _, row in entries() if isinstance(row, dict))
    added = about_dates({row.get(name, "") for row in rows for name in _DATES})
    for line, row in entries():
        if isinstance(row, dict):
            yield Record("retraction", msgspec.json.encode(row | added), member, line)
        else:
            yield row


def _entries(
    rows: Iterator[CsvRow], member: str, limits: Limits
) -> Iterator[tuple[int, dict[str, str] | Record]]:
    """Each row's line, with its cells by name or with the record that says why it has none."""
    names = [_column_name(cell) for cell in next(rows).cells]
    _check_columns(names)
    # Spreadsheets may leave out empty cells at the end of a row.
    needed = max(index for index, name in enumerate(names, 1) if name not in ("", "Notes"))
    named = max(index for index, name in enumerate(names, 1) if name)
    for line, cells, text in rows:
        if len(text) > record_bytes(limits):
            raise too_large(f"in line {line}", limits)
        if _repeats_header(cells, names):
            continue
        if len(cells) < len(names) and not text.endswith(("\n", "\r")):
            raise DamagedError(f"the CSV is cut off in line {line}; {FETCH_AGAIN}")
        # A value past the last named column means that the ones before it have shifted.
        if len(cells) < needed or "".join(cells[named:]).strip():
            reason = f"the row has {len(cells)} cells under {named} column names"
            yield line, Record("unreadable", text.rstrip("\r\n").encode(), member, line, reason)
        else:
            row = {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}
            yield line, row


def _column_name(cell: str) -> str:
    return _CANONICAL.get(re.sub(r"[\W_]", "", cell).lower(), cell.strip())


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    index = names.index("Record ID")
    return index < len(cells) and _column_name(cells[index]) == "Record ID"


def _check_columns(names: list[str]) -> None:
    next_step = "load the file with its columns as published"
    if missing := [name for name in _REQUIRED if name not in names]:
        raise DamagedError(f"the Retraction Watch CSV lacks {', '.join(missing)}; {next_step}")
    if repeated := [name for name in HEADERS if names.count(name) > 1]:
        raise DamagedError(f"the Retraction Watch CSV repeats {', '.join(repeated)}; {next_step}")
