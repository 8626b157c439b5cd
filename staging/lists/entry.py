"""One entry of a list or bibliography: its DOI, and what it says of the work."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from crossduck.staging.lists.doi_spellings import spellings

_RESOLVER = re.compile(r"\W*(\\url\W*)?(https?://)?((dx|www)\.)?doi\.org/", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?!\d)")


@dataclass(frozen=True)
class Entry:
    # Such as "line 3".
    place: str
    # Its DOI field as written; "" when it has none.
    given: str
    # The DOIs to try, in order.
    spellings: tuple[str, ...]
    # A citation key or id; "" when the format has none.
    key: str = ""
    title: str = ""
    # As written, since no rule tells every family name from every given name.
    authors: str = ""
    year: int | None = None
    volume: str = ""
    pages: str = ""
    # A whole citation that is not parted into fields.
    text: str = ""


def entry_of_fields(place: str, dois: list[str], values: Callable[[str], list[str]]) -> Entry:
    """`dois` and the `values` of each field come best first."""

    def first(field: str) -> str:
        return next(iter(values(field)), "")

    given = own_doi(next(iter(dois), ""), values("url"))
    return Entry(
        place,
        given,
        spellings(given),
        first("key"),
        first("title"),
        "; ".join(values("authors")),
        year_in(first("year")),
        first("volume"),
        first("pages"),
    )


def own_doi(field: str, addresses: Iterable[str]) -> str:
    """Some programs have no DOI field, and give a doi.org link as the entry's address."""
    return field.strip() or next(filter(_RESOLVER.match, addresses), "")


def year_in(text: str) -> int | None:
    return int(found[0]) if (found := _YEAR.search(text)) else None
