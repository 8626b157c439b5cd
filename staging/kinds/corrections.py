"""A user's corrections: a CSV headed text,ror_id, as spreadsheets save it."""

import re
from collections.abc import Iterator

import msgspec

from crossduck.core.settings import Limits
from crossduck.staging.csv_rows import Header, csv_rows, find_header
from crossduck.staging.kinds.declaration import Kind
from crossduck.staging.limits import DamagedError
from crossduck.staging.records import Record
from crossduck.transforms.registries.corrections import flatten_corrections, text_key
from crossduck.transforms.registries.ror import ror_id
from crossduck.warehouse.tables.ror import CORRECTIONS

_NAME = "correction"


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell).lower().replace("rorids", "rorid") for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return {"text", "rorid"} <= set(_names(cells))


def _read(content: str, member: str, limits: Limits) -> Iterator[Record]:
    """One record for each text, however many rows name its organisations."""
    header = find_header(content, _is_header)
    if not header:
        raise DamagedError("its header cannot be read in this encoding; check --encoding")
    answers: dict[str, tuple[int, str, set[str]]] = {}
    for line, _, answer in _answers(content, header):
        if not isinstance(answer, ValueError):
            text, ids = answer
            _, _, known = answers.setdefault(text_key(text), (line, text, ids))
            known.update(ids if known else ())
    # Read again, so that faulty rows, of which there may be any number, need not be held.
    for line, row, answer in _answers(content, header):
        if isinstance(answer, ValueError):
            yield Record("unreadable", row.encode(), member, line, str(answer))
            continue
        first_line, text, ids = answers[text_key(answer[0])]
        if line == first_line:
            found = msgspec.json.encode({"text": text, "ror_ids": sorted(ids)})
            yield Record(_NAME, found, member, line)
        elif bool(ids) != bool(answer[1]):
            reason = f"this row and line {first_line} give one text an id and none"
            yield Record("unreadable", row.encode(), member, line, reason)


def _answers(
    content: str, header: Header
) -> Iterator[tuple[int, str, tuple[str, set[str]] | ValueError]]:
    """Each row's line and text, with what it says or why it says nothing."""
    rows = csv_rows(content, header.separator, header.line)
    names = _names(next(rows).cells)
    if names.count("text") != 1 or names.count("rorid") != 1:
        raise DamagedError(
            "a corrections file needs one column text and one ror_id; mend its header"
        )
    for line, cells, row in rows:
        if not _is_header(cells):
            try:
                yield line, row.rstrip("\r\n"), _answer(cells, names)
            except ValueError as fault:
                yield line, row.rstrip("\r\n"), fault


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
    recognises=lambda head: find_header(head.decode(errors="ignore"), _is_header),
    read=_read,
)
