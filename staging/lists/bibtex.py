"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from typing import Any

from crossduck.core.messages import log
from crossduck.staging.lists.doi_spellings import holds_doi, spellings
from crossduck.staging.lists.entry import Entry, own_doi, year_in

START = re.compile(r"^[ \t]*@[ \t]*[a-z]+\s*[{(]", re.IGNORECASE | re.MULTILINE)

_FIELD = re.compile(r"""[\s,{](\w+)\s*=\s*(.*?),?[ \t]*(?=$|,\s*\w+\s*=)""", re.MULTILINE)
_KEY = re.compile(r"[{(]\s*([^\s,=]*)\s*,")
_SIGNS = {"textunderscore": "_", "textless": "<", "textgreater": ">", "textasciitilde": "~"}


def read_bibtex(text: str) -> Iterator[Entry]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    # We say it better, with the entry's key.
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    # Editors comment an entry out line by line. The parser would find it all the same.
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)
    blocks = parse_string(text).blocks
    rest = None
    for found, after in zip_longest(blocks, blocks[1:]):
        place, raw = f"line {(found.start_line or 0) + 1}", found.raw or ""
        # A repeated key or field spoils nothing here.
        block = getattr(found, "ignore_error_block", None) or found
        if isinstance(block, model.Entry) and not _has_swallowed_its_doi(block.fields_dict, raw):
            fields = [(field.key, str(field.value)) for field in block.fields]
            yield _entry(place, block.key, fields)
        elif isinstance(block, model.Entry | model.ParsingFailedBlock):
            # What follows the fault is taken for a comment.
            if isinstance(after, model.ImplicitComment):
                raw, rest = f"{raw} {after.raw}", after
            log.warning("The entry in %s is not valid BibTeX, and is read field by field.", place)
            yield _entry(place, key[1] if (key := _KEY.search(raw)) else "", _FIELD.findall(raw))
        elif isinstance(block, model.ImplicitComment) and block is not rest and holds_doi(raw):
            log.warning("A DOI outside any entry is left out, in the text from %s.", place)


def _has_swallowed_its_doi(names: Iterable[str], raw: str) -> bool:
    """After a missing comma, the parser takes the next field for part of a value."""
    return "doi" not in map(str.lower, names) and bool(re.search(r"(?im)(^|\{)\s*doi\s*=", raw))


def _entry(place: str, key: str, pairs: list[tuple[str, str]]) -> Entry:
    fields = {name.lower(): value for name, value in reversed(pairs) if value.strip('{}" ')}

    def plain(*names: str) -> str:
        return _from_tex(next((fields[name] for name in names if name in fields), ""))

    given = own_doi(fields.get("doi", ""), [fields.get("url", ""), fields.get("howpublished", "")])
    return Entry(
        place,
        given,
        spellings(_verbatim(given)),
        key,
        title=": ".join(filter(None, (plain("title"), plain("subtitle")))),
        authors=plain("author", "editor"),
        year=year_in(plain("year", "date")),
        volume=plain("volume"),
        pages=plain("pages"),
    )


def _verbatim(doi: str) -> str:
    """Only escapes are undone. Read as TeX, two hyphens would become a dash."""
    doi = re.sub(r"\\href\s*\{([^{}]*)\}.*", r"\1", doi)
    doi = re.sub(rf"\\({'|'.join(_SIGNS)}) ?", lambda sign: _SIGNS[sign[1]], doi)
    return re.sub(r'\\(?:url|doi|path|textbackslash)\b|[\\{}$"]', "", doi)


def _from_tex(text: str) -> str:
    if "\\" in text:
        # Left bare, as they often are, these would begin a comment and a table's cell.
        escaped = re.sub(r"(?<!\\)([%&])", r"\\\1", text)
        # It fails in many ways on a macro that lacks arguments. Such text is compared as it is.
        with suppress(Exception):
            text = _tex_reader().latex_to_text(escaped)
    return " ".join(re.sub("[{}]", "", text).strip('"').split())


@cache
def _tex_reader() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    return LatexNodes2Text()
