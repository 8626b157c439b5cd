"""TeX as plain text, and the reference lists of .tex and .bbl files."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

from crossduck.staging.lists.entry import ListEntry, entry_of_fields
from crossduck.staging.lists.running_text.citations import entries_of_citation

ITEMS_START = re.compile(r"^[^%\n]{0,80}\\(?:bibitem|begin\{thebibliography\})", re.MULTILINE)
BIBLATEX_START = re.compile(r"^[ \t]*+\\entry\{[^{}]++\}\{", re.MULTILINE)

_SIGNS = {"textunderscore": "_", "textless": "<", "textgreater": ">", "textasciitilde": "~"}
_COMMENT = re.compile(r"(?m)^[ \t]*+%.*\n?|(?<![\\\w/])%.*\n?|%$\n")
_GROUP = r"\{((?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+)\}"
_ITEM = re.compile(r"\\bibitem\s*+(?:\[(?:[^\[\]]|\[[^\[\]]*+\]){0,5000}+\])?\s*+\{([^{}]*+)\}")
_LINK = re.compile(r"\\(?:href|url|doi|path|doiurl|showDOI|mn@doi)(?![a-z])\s*+(?:\[[^\[\]]*+\])?")
_DOI_IN_BRACES = re.compile(r"\{[^{}]{0,40}?(10\.\d{4,9}/(?:[^{}]|\{[^{}]*+\})++)\}")
# What styles wrap around the words, with an argument that is no part of them.
_WRAPPING = re.compile(
    r"\\(?:bibinfo|bibfield|href|BibitemShut|selectlanguage|Eprint)\s*+\{[^{}]*+\}"
    r"|\\(?:href@noop|newblock|BibitemOpen|urlprefix|doiprefix|DOIprefix|url|doi)\b"
)
# TeX's parser is slow, and nothing that is compared is longer.
_LONGEST_PARSED = 5000


def read_items(text: str) -> Iterator[ListEntry]:
    """A thebibliography environment. The manuscript around it is not looked at."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].endswith("\n"), text)
    line, position = 1, 0
    for item, after in pairwise([*_ITEM.finditer(text), None]):
        assert item
        line, position = line + text.count("\n", position, item.start()), item.start()
        body = text[item.end() : after.start() if after else None]
        body = re.split(r"\\end\s*+\{(?:\w*bibliography|document)\}|\\(?:sub)?section\b", body)[0]
        linked = map(verbatim, _DOI_IN_BRACES.findall(body) if _LINK.search(body) else [])
        words = from_tex(_WRAPPING.sub(" ", _DOI_IN_BRACES.sub("{}", body)).replace("--", "-"))
        citation = " ".join([words, *(f"doi:{doi}" for doi in linked)])
        yield from entries_of_citation(f"line {line}", item[1].strip(), citation)


def read_biblatex(text: str) -> Iterator[ListEntry]:
    """The .bbl that Biber writes. It repeats its entries for each way of sorting them."""
    bodies = dict(part.partition("}")[::2] for part in text.split("\\entry{")[1:])
    for number, (key, body) in enumerate(bodies.items(), 1):
        entry = entry_of_fields(f"entry {number}", partial(_biblatex_values, body))
        yield replace(entry, key=key)


def _biblatex_values(body: str, name: str) -> list[str]:
    if name in ("doi", "url"):
        return re.findall(rf"\\verb\{{{name}\}}\s++\\verb (\S++)", body)
    field = {"journal": "(?:journal|book)title"}.get(name, name)
    form = rf"\bfamily={_GROUP}" if name == "authors" else rf"\\field\{{{field}\}}{_GROUP}"
    return [from_tex(re.sub(r"\\bib[a-z]+", " ", each)) for each in re.findall(form, body)]


def verbatim(doi: str) -> str:
    """Only escapes are undone. Read as TeX, two hyphens would become a dash."""
    doi = re.sub(r"\\href\s*+\{([^{}]*+)\}.*", r"\1", doi)
    doi = re.sub(rf"\\({'|'.join(_SIGNS)}) ?", lambda sign: _SIGNS[sign[1]], doi)
    return re.sub(r'\\(?:url|doi|path|textbackslash)\b|[\\{}$"]', "", doi)


def from_tex(text: str) -> str:
    text = " ".join(text.split())
    if "\\" in text:
        half = _LONGEST_PARSED // 2
        text = text if len(text) <= _LONGEST_PARSED else f"{text[:half]} {text[-half:]}"
        # Left bare, as they often are, these would begin a comment and a table's cell.
        escaped = re.sub(r"(?<!\\)([%&])", r"\\\1", text)
        # It fails in many ways on a macro that lacks arguments. Such text is compared as it is.
        with suppress(Exception):
            text = _tex_reader().latex_to_text(escaped)
    return " ".join(re.sub("[{}]", "", text).replace("~", " ").strip('"').split())


@cache
def _tex_reader() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    return LatexNodes2Text()
