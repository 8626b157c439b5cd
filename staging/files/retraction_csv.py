"""The Retraction Watch CSV, as published and as spreadsheets save it again."""

import codecs
import csv
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, zip_longest
from typing import IO, NamedTuple

import msgspec

from crossduck.core.settings import Limits
from crossduck.core.text import WINDOWS, is_mostly_windows
from crossduck.staging.files.byte_streams import (
    FETCH_AGAIN,
    DamagedError,
    Stream,
    record_bytes,
    too_large,
)
from crossduck.staging.files.records import Record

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
_LINES_ABOVE_HEADER = 20
_UNDECODED = re.compile("[\udc80-\udcff]")


class Header(NamedTuple):
    lines_above: int
    separator: str


def find_header(head: bytes) -> Header | None:
    lines = head.removeprefix(codecs.BOM_UTF8).splitlines()[:_LINES_ABOVE_HEADER]
    for index, line in enumerate(lines):
        for separator in ",;\t|":
            cells = line.decode(errors="replace").split(separator)
            if len(_DISTINCTIVE.intersection(map(_column_name, cells))) >= 2:
                return Header(index, separator)
    return None


def retraction_records(
    stream: Stream,
    header: Header,
    member: str,
    limits: Limits,
    about_dates: Callable[[set[str]], dict[str, str]],
) -> Iterator[Record]:
    """Rows are numbered by the line they start on.

    Each record also gets the fields that `about_dates` makes of all the dates in the file.
    """
    # The encoding, and the order of day and month, show only in the whole file.
    with tempfile.SpooledTemporaryFile(1 << 24) as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        lines = iter(partial(copy.readline, 1 << 20), b"")
        encoding = WINDOWS if is_mostly_windows(lines) else "utf-8-sig"
        with io.TextIOWrapper(copy, encoding, "surrogateescape", newline="") as text:

            def entries() -> Iterator[tuple[int, dict[str, str] | Record]]:
                text.seek(0)
                return _entries(_rows(text, header, limits), member)

            rows = (row for _, row in entries() if isinstance(row, dict))
            added = about_dates({row.get(name, "") for row in rows for name in _DATES})
            for line, row in entries():
                if isinstance(row, dict):
                    yield Record("retraction", msgspec.json.encode(row | added), member, line)
                else:
                    yield row


class _Row(NamedTuple):
    line: int
    cells: list[str]
    text: str


def _entries(rows: Iterator[_Row], member: str) -> Iterator[tuple[int, dict[str, str] | Record]]:
    """Each row's line, with its cells by name or with the record that says why it has none."""
    names = [_column_name(cell) for cell in next(rows).cells]
    _check_columns(names)
    # Spreadsheets may leave out empty cells at the end of a row.
    needed = max(index for index, name in enumerate(names, 1) if name not in ("", "Notes"))
    named = max(index for index, name in enumerate(names, 1) if name)
    for line, cells, text in rows:
        if not "".join(cells).strip() or _repeats_header(cells, names):
            continue
        if len(cells) < len(names) and not text.endswith(("\n", "\r")):
            raise DamagedError(f"the CSV is cut off in line {line}; {FETCH_AGAIN}")
        # A value past the last named column means that the ones before it have shifted.
        if len(cells) < needed or "".join(cells[named:]).strip():
            reason = f"the row has {len(cells)} cells under {named} column names"
        elif _UNDECODED.search(text):
            reason = "the row holds bytes that are no text in the encoding of its file"
        else:
            row = {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}
            yield line, row
            continue
        found = text.rstrip("\r\n").encode(errors="surrogateescape")
        yield line, Record("unreadable", found, member, line, reason)


def _rows(text: IO[str], header: Header, limits: Limits) -> Iterator[_Row]:
    largest = record_bytes(limits)
    csv.field_size_limit(max(csv.field_size_limit(), largest))
    line = header.lines_above + 1
    taken: list[str] = []
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        for found in islice(iter(lambda: text.readline(largest + 1), ""), header.lines_above, None):
            size += len(found)
            if size > largest:
                raise too_large(f"in line {line}", limits)
            taken.append(found)
            yield found

    try:
        reader = csv.reader(lines(), delimiter=header.separator, skipinitialspace=True, strict=True)
        for cells in reader:
            yield _Row(line, cells, "".join(taken))
            line, size = line + len(taken), 0
            taken.clear()
    except csv.Error as error:
        reason = f"the CSV is cut off or has an unpaired quote in line {line} ({error})"
        raise DamagedError(f"{reason}; {FETCH_AGAIN}") from None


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
    if _UNDECODED.search("".join(names)):
        raise DamagedError(f"the header of the CSV holds bytes that are no text; {next_step}")
