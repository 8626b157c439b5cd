"""Entries in the columns that the reference matcher takes, and works and entries in words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from crossduck.staging.lists.entry import ListEntry
from crossduck.transforms.references.descriptions import REFERENCE

_OPENING_LENGTH = 60


def as_references(entries: Mapping[int, ListEntry]) -> pl.DataFrame:
    rows = [
        {
            "id": number,
            "title": entry.title,
            "author": entry.authors,
            "year": entry.year,
            "journal": entry.journal,
            "volume": entry.volume,
            "page": entry.pages,
            "text": "" if entry.title else entry.text,
        }
        for number, entry in entries.items()
    ]
    return pl.DataFrame(rows, {"id": pl.Int64, **REFERENCE})


def is_described(entry: ListEntry) -> bool:
    """A bare DOI, or one with a remark, says nothing of its work."""
    return bool(entry.title or entry.text or entry.authors or (entry.journal and entry.volume))


def as_citation(entry: ListEntry) -> str:
    """All that may be sent of an entry."""
    parts = (entry.authors[:200], entry.year, entry.title, entry.journal, entry.volume, entry.pages)
    return entry.text or " ".join(str(part) for part in parts if part)


def opening(entry: ListEntry) -> str | None:
    """Enough to find it again in its list."""
    author = entry.authors.replace(" and ", ";").split(";")[0][:25]
    fields = ", ".join(str(part) for part in (author, entry.year, entry.title) if part)
    text = entry.text or entry.remark or fields
    return (
        text[: _OPENING_LENGTH - 1].rstrip() + "…" if len(text) > _OPENING_LENGTH else text or None
    )


def work_in_words(work: Mapping[str, Any]) -> str:
    def first(name: str) -> Any:
        return next(filter(None, work[name] or ()), None)

    year = min(filter(None, work["years"] or ()), default=None)
    facts = ", ".join(str(each) for each in (first("names"), first("containers"), year) if each)
    return f"“{first('titles') or 'no title'}”" + (f" ({facts})" if facts else "")
