"""BibTeX in UTF-8, which BibLaTeX and reference managers read too."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from urllib.parse import quote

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

# BibTeX counts a brace even behind a backslash, so those are written as commands.
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_"}
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
_CONTAINERS = {
    "article": "journal",
    "inproceedings": "booktitle",
    "incollection": "booktitle",
    "misc": "howpublished",
}
_ISSUERS = {"phdthesis": "school", "techreport": "institution"}


def entries(works: Iterable[Row]) -> Iterator[str]:
    taken: set[str] = set()
    for work in works:
        kind = type_names(work["type"], work["subtype"]).bibtex
        key = next(key for key in _keys(work) if key not in taken)
        taken.add(key)
        fields = "".join(f"  {name} = {{{text}}},\n" for name, text in _fields(work, kind) if text)
        yield f"@{kind}{{{key},\n{fields}}}\n\n"


def _keys(work: Row) -> list[str]:
    """With a digest of the DOI. A count would make a key cite another work in the next export."""
    first: Row = next(iter(work["authors"] + work["editors"]), {})
    name = first.get("family") or first.get("name") or ""
    letters = re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name).lower())[:20] or "work"
    digest = hashlib.sha256(work["doi"].encode()).hexdigest()
    return [f"{letters}{work['year'] or ''}-{part}" for part in (digest[:6], digest)]


def _fields(work: Row, kind: str) -> list[tuple[str, str]]:
    pages = "--".join(filter(None, page_range(work["page"])))
    texts = {
        "title": full_title(work),
        _CONTAINERS.get(kind, "series"): work["container_title"],
        "year": work["year"],
        "month": work["month"],
        "volume": work["volume"],
        "number": work["issue"],
        "pages": pages or work["article_number"],
        "edition": work["edition_number"],
        _ISSUERS.get(kind, "publisher"): issuer(work) or work["publisher"],
        "address": work["publisher_location"],
        "issn": ", ".join(distinct(work["issns"], "issn")),
        "isbn": ", ".join(distinct(work["isbns"], "isbn")),
        "abstract": work["abstract"],
        "note": warning(work),
    }
    return [
        ("author", " and ".join(map(_name, work["authors"]))),
        ("editor", " and ".join(map(_name, work["editors"]))),
        *((name, _escaped(value)) for name, value in texts.items()),
        # These two are read as they stand, without LaTeX.
        ("doi", re.sub(r"[{}\\\s]", lambda sign: quote(sign[0]), work["doi"])),
        ("url", doi_link(work["doi"])),
    ]


def _escaped(value: object) -> str:
    return one_line(value).translate(_ESCAPES)


def _name(person: Row) -> str:
    if not (person["family"] and person["given"]):
        return f"{{{_escaped(person['family'] or person['name'] or person['given'])}}}"
    parts = filter(None, (_escaped(person[part]) for part in ("family", "suffix", "given")))
    return ", ".join(f"{{{p}}}" if re.search(r"(?i),|\band\b", p) else p for p in parts)
