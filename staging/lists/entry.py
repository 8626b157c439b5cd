"""One entry of a list or bibliography: its DOI, and what it says of the work."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi, spellings

_RESOLVER = re.compile(r"\W*+(\\url\W*+)?(https?://)?((dx|www)\.)?doi\.org/", re.IGNORECASE)
# How publishers address a work's own page.
_PAGE = re.compile(r"/(?:doi|articles?|chapter|content)/(?:[a-z]{3,9}/)?10\.\d")
# As Zotero keeps a field that the kind of item lacks.
_NOTED = re.compile(r"^[ \t]*+DOI:[ \t]*+(\S++)[ \t]*+$", re.IGNORECASE | re.MULTILINE)
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?!\d)")


@dataclass(frozen=True)
class ListEntry:
    # Such as "line 3".
    place: str
    # Its DOI as written; "" when it has none.
    given: str
    # The DOIs to try, in order.
    spellings: tuple[str, ...]
    # A citation key, an id or the list's own number; "" when it has none.
    key: str = ""
    title: str = ""
    # As written, since no rule tells every family name from every given name.
    authors: str = ""
    year: int | None = None
    volume: str = ""
    pages: str = ""
    # Or the book that it is part of.
    journal: str = ""
    # A whole citation that is not parted into fields.
    text: str = ""
    # Words that are no citation. They are shown, and never sent.
    remark: str = ""
    # The DOI was taken from a key or an address, which may only look like one.
    is_doi_implied: bool = False


@dataclass(frozen=True)
class Bibliography:
    entries: list[ListEntry]
    # A sentence for each place where an entry may have been missed, or wrongly cut.
    doubts: list[str] = field(default_factory=list)


def entry_of_fields(
    place: str,
    values: Callable[[str], list[str]],
    unescaped: Callable[[str], str] = str,
) -> ListEntry:
    """The `values` of each field come best first. `unescaped` undoes the escapes in a DOI."""

    def first(name: str) -> str:
        return next(iter(values(name)), "")

    stated = [
        *values("doi"),
        *filter(_RESOLVER.match, values("url") + values("file")),
        *(doi for note in values("note") for doi in _NOTED.findall(note)),
    ]
    implied = [
        *filter(begins_with_doi, values("key")),
        *filter(_PAGE.search, values("url")),
        *values("file"),
    ]
    own = _first_doi(stated, unescaped)
    given = own or _first_doi(implied, unescaped) or first("doi")
    return ListEntry(
        place,
        given,
        spellings(unescaped(given)),
        first("key"),
        first("title"),
        "; ".join(values("authors")),
        year_in(first("year")),
        first("volume"),
        first("pages"),
        first("journal"),
        is_doi_implied=not own and given != first("doi"),
    )


def _first_doi(texts: Iterable[str], unescaped: Callable[[str], str]) -> str:
    return next((text.strip() for text in texts if holds_doi(unescaped(text))), "")


def year_in(text: str) -> int | None:
    return int(found[0]) if (found := _YEAR.search(text)) else None
