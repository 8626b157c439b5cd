"""RIS, as Zotero, EndNote and Mendeley import it."""

from collections.abc import Iterable, Iterator

from crossduck.core.text import doi_link
from crossduck.outputs.export.bibliography.work_types import type_names
from crossduck.outputs.export.bibliography.works import (
    Row,
    distinct,
    full_title,
    issuer,
    one_line,
    page_range,
    warning,
)


def entries(works: Iterable[Row]) -> Iterator[str]:
    for work in works:
        lines = [f"{tag}  - {text}" for tag, value in _fields(work) if (text := one_line(value))]
        yield "\n".join([*lines, "ER  - ", "", ""])


def _fields(work: Row) -> list[tuple[str, object]]:
    first_page, last_page = page_range(work["page"])
    kind = type_names(work["type"], work["subtype"]).ris
    numbers = distinct(work["isbns"], "isbn") or distinct(work["issns"], "issn")
    day = f"{work['day']:02}" if work["day"] else ""
    return [
        ("TY", kind),
        *(("AU", _name(person)) for person in work["authors"]),
        # A2 is a book's series editor.
        *(("A3" if kind == "BOOK" else "A2", _name(person)) for person in work["editors"]),
        ("TI", full_title(work)),
        ("T2", work["container_title"]),
        ("J2", work["short_container_title"]),
        ("PY", work["year"]),
        ("DA", work["month"] and f"{work['year']}/{work['month']:02}/{day}/"),
        ("VL", work["volume"]),
        ("IS", work["issue"]),
        ("SP", first_page or work["article_number"]),
        ("EP", last_page),
        ("ET", work["edition_number"]),
        ("PB", issuer(work) or work["publisher"]),
        ("CY", work["publisher_location"]),
        ("SN", next(iter(numbers), None)),
        ("LA", work["language"]),
        ("AB", work["abstract"]),
        ("N1", warning(work)),
        ("DO", work["doi"]),
        ("UR", doi_link(work["doi"])),
    ]


def _name(person: Row) -> str:
    if not person["family"]:
        return str(person["name"] or person["given"])
    suffix = person["given"] and person["suffix"]
    return ", ".join(filter(None, (person["family"], person["given"], suffix)))
