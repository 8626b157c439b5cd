"""A user's corrections: a CSV headed text,ror_id, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from crossduck.core.settings import Limits
from crossduck.core.text import as_text
from crossduck.staging.files.byte_streams import DamagedError, Stream
from crossduck.staging.files.records import Record
from crossduck.staging.kinds.declaration import Kind
from crossduck.transforms.registries.corrections import flatten_corrections, text_key
from crossduck.transforms.registries.ror import ror_id
from crossduck.warehouse.tables.ror import CORRECTIONS

_NAME = "correction"
_LINES_ABOVE_HEADER = 20


class _Header(NamedTuple):
    lines_above: int
    separator: str


def _find_header(head: bytes) -> _Header | None:
    for index, line in enumerate(head.splitlines()[:_LINES_ABOVE_HEADER]):
        for separator in ",;\t|":
            if _is_header(line.decode(errors="ignore").split(separator)):
                return _Header(index, separator)
    return None


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell).lower().replace("rorids", "rorid") for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return {"text", "rorid"} <= set(_names(cells))


def _read(stream: Stream, member: str, limits: Limits) -> Iterator[Record]:
    """One record for each text, however many rows name its organisations."""
    content = stream.read()
    header = _find_header(content[: 1 << 20])
    assert header
    rows = _rows(as_text(content), header)
    names = _names(next(rows)[1])
    if names.count("text") != 1 or names.count("rorid") != 1:
        raise DamagedError(
            "a corrections file needs one column text and one ror_id; mend its header"
        )
    answers: dict[str, tuple[int, str, set[str]]] = {}
    records = []
    for line, cells in rows:
        if not "".join(cells).strip() or _is_header(cells):
            continue
        try:
            text, ids = _answer(cells, names)
            first_line, _, known = answers.setdefault(text_key(text), (line, text, ids))
            if bool(known) != bool(ids):
                raise ValueError(f"this row and line {first_line} give one text an id and none")
            known.update(ids)
        except ValueError as fault:
            row = header.separator.join(cells).encode()
            records.append(Record("unreadable", row, member, line, str(fault)))
    for line, text, ids in answers.values():
        found = msgspec.json.encode({"text": text, "ror_ids": sorted(ids)})
        records.append(Record(_NAME, found, member, line))
    yield from sorted(records, key=lambda record: record.number)


def _rows(text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """With the line that each starts on."""
    lines = io.StringIO(text, newline="").readlines()[header.lines_above :]
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.lines_above + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.lines_above + reader.line_num + 1
    except csv.Error as error:
        reason = f"the CSV is cut off or has an unpaired quote in line {line} ({error})"
        raise DamagedError(f"{reason}; mend that line") from None


def _answer(cells: list[str], names: list[str]) -> tuple[str, set[str]]:
    if "".join(cells[len(names) :]).strip():
        raise ValueError("the row has more cells than the header; put its text in double quotes")
    row = dict(zip(names, cells, strict=False))
    text, written = row.get("text", "").strip(), row.get("rorid", "").strip()
    if not text_key(text):
        raise ValueError("the row has no text")
    if "rorid" not in row:
        raise ValueError("the row has no cell for ror_id; separate its cells as the header does")
    if written.lower() in ("", "none"):
        return text, set()
    ids = [ror_id(each) for each in re.findall(r"[^\s,;|']+", written)]
    if not ids or None in ids:
        raise ValueError(f"{written!r} is no ROR id; write https://ror.org/05dxps055, or none")
    return text, set(filter(None, ids))


KIND = Kind(
    name=_NAME,
    title="a corrections file (text,ror_id)",
    table=CORRECTIONS,
    without_key="no text",
    flatten=flatten_corrections,
    recognises=_find_header,
    read=_read,
)
