"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from crossduck.core.messages import log
from crossduck.staging.lists.doi_spellings import holds_doi
from crossduck.staging.lists.entry import ListEntry, entry_of_fields
from crossduck.staging.lists.formats.tex import from_tex, verbatim

# Not "@doe (2020) found", as a manuscript in Markdown cites.
START = re.compile(
    r"^[ \t]*+@[ \t]*+[a-z]++\s*+(?:\{|\(\s*+(?:[^\s,=()]*+\s*+,\s*+)?\w++\s*+=)",
    re.IGNORECASE | re.MULTILINE,
)

_FIELD_NAME = re.compile(r"(?:^|(?<=[,{(])|(?= doi\b)) ?(\w++) ?= ?", re.MULTILINE | re.IGNORECASE)
_KEY = re.compile(r"[{(] ?\n?([^\s,={(]*+) ?,")
# Macros can be made of macros, and so double in length with each line.
_LONGEST_MACRO = 10_000
_FIELDS = {
    "doi": "doi",
    "url": "url howpublished",
    "note": "note annote annotation extra",
    "authors": "author editor",
    "year": "year date",
    "volume": "volume",
    "pages": "pages eid",
    "journal": "journal journaltitle booktitle",
}


def read_bibtex(text: str) -> Iterator[ListEntry]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    # We say it better, with the entry's key.
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    # Editors comment an entry out line by line. The parser would find it all the same.
    text = re.sub(r"(?m)^ ?%.*", "", re.sub(r"[^\S\n]+", " ", text))
    blocks = parse_string(text, parse_stack=[]).blocks
    macros: dict[str, str] = {}
    rest = None
    for found, after in zip_longest(blocks, blocks[1:]):
        place, raw = f"line {(found.start_line or 0) + 1}", found.raw or ""
        # A repeated key or field spoils nothing here.
        block = getattr(found, "ignore_error_block", None) or found
        if isinstance(block, model.String):
            macros[block.key.lower()] = _value(block.value, macros)[:_LONGEST_MACRO]
        elif isinstance(block, model.Entry) and not _has_swallowed_its_doi(block.fields_dict, raw):
            fields = [(field.key, _value(str(field.value), macros)) for field in block.fields]
            yield _entry(place, block.key, fields)
        elif isinstance(block, model.Entry | model.ParsingFailedBlock):
            # What follows the fault is taken for a comment.
            if isinstance(after, model.ImplicitComment):
                raw, rest = f"{raw} {after.raw}", after
            log.warning("The entry in %s is not valid BibTeX, and is read field by field.", place)
            yield _entry(place, key[1] if (key := _KEY.search(raw)) else "", _loose_fields(raw))
        elif isinstance(block, model.ImplicitComment) and block is not rest and holds_doi(raw):
            log.warning("A DOI outside any entry is left out, in the text from %s.", place)


def _value(written: str, macros: dict[str, str]) -> str:
    """Its parts, which # joins: text in braces or quotation marks, numbers and macros."""
    parts, start, depth, is_quoted = [], 0, 0, False
    for sign in re.finditer(r'\\.|[{}"#]', written):
        depth += {"{": 1, "}": -1}.get(sign[0], 0)
        is_quoted ^= sign[0] == '"' and not depth
        if sign[0] == "#" and not depth and not is_quoted:
            parts.append(written[start : sign.start()].strip())
            start = sign.end()
    value = ""
    for part in [*parts, written[start:].strip()]:
        is_enclosed = part[:1] + part[-1:] in ("{}", '""')
        if len(value) < _LONGEST_MACRO:
            value += part[1:-1] if is_enclosed else macros.get(part.lower(), part)
    return value


def _has_swallowed_its_doi(names: Iterable[str], raw: str) -> bool:
    """After a missing comma, the parser takes the next field for part of a value."""
    return "doi" not in map(str.lower, names) and bool(re.search(r"(?im)(^|[{}\"]) ?doi ?=", raw))


def _loose_fields(raw: str) -> list[tuple[str, str]]:
    """Each value ends at the next field, or with its line."""
    _, *parts = _FIELD_NAME.split(raw)
    values = (part.lstrip().partition("\n")[0].rstrip(", ") for part in parts[1::2])
    return list(zip(parts[::2], values, strict=True))


def _entry(place: str, key: str, pairs: list[tuple[str, str]]) -> ListEntry:
    fields = {name.lower(): value for name, value in reversed(pairs) if value.strip('{}" ')}
    title = [from_tex(fields[name]) for name in ("title", "subtitle") if name in fields]
    if "booktitle" not in fields and re.search(r"[^\W\d]{2}.*\s", fields.get("chapter", "")[:200]):
        # In @inbook, the title is the book's.
        fields["booktitle"], title = fields.get("title", ""), [from_tex(fields["chapter"])]

    def values(field: str) -> list[str]:
        found = [fields[name] for name in _FIELDS.get(field, "").split() if name in fields]
        if field in ("doi", "url", "note"):
            return found
        return {"key": [key], "title": [": ".join(title)]}.get(field) or [*map(from_tex, found[:1])]

    return entry_of_fields(place, values, verbatim)
