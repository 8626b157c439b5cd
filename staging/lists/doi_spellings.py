"""From what somebody typed or pasted to the DOIs that they may have meant."""

import html
import re
import unicodedata
from urllib.parse import unquote

from crossduck.staging.lists.links import shortened, without_links

_START = r"10\.[0-9]{4,9}(?:\.[0-9]+)*\s*(?:/|%2f)"
_LEAD = r"(?:(?:https?://)?[\w.-]*(?:doi|handle)[\w.:-]*/|(?:urn:|info:)?doi\s*[:/]?\s*)*"
_ANYWHERE = re.compile(rf"(?:(?<![0-9.])|(?<=%2f)){_START}\s*\S.*", re.DOTALL)
_AT_START = re.compile(rf"[\s\"'<(\[]*{_LEAD}\s*{_START}")
_NEXT_DOI = re.compile(
    rf"(?<![\s,;|])[\s,;|]+(?=[<(]?(?:https?://[^\s,;|]{{0,500}}?|{_LEAD}){_START})", re.IGNORECASE
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_UNSENDABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_WORD = re.compile(r"[(\[]?[^\W\d]{3,}\W*")
# Far beyond any DOI, even inside a pasted citation.
_LONGEST_TEXT = 4000


def begins_with_doi(text: str) -> bool:
    return "10." in text and _AT_START.match(_plain(text[:200])) is not None


def holds_doi(text: str) -> bool:
    return "10." in text and _ANYWHERE.search(_plain(text)) is not None


def split_dois(text: str) -> list[str]:
    """One piece for each DOI. A comma alone splits nothing: DOIs may hold commas."""
    text = without_links(text) if holds_doi(text) else text
    pieces, start = [], 0
    for gap in _NEXT_DOI.finditer(text) if text.count("10.") > 1 else ():
        if holds_doi(text[start : gap.start()]):
            pieces.append(text[start : gap.start()])
            start = gap.end()
    return [*pieces, text[start:]]


def spellings(text: str) -> tuple[str, ...]:
    """Likeliest first, and none when it is no DOI. Only Crossref can tell which is right.

    Registered DOIs hold percent signs, odd dashes and final full stops, so nothing is
    repaired for good.
    """
    plain = _plain(without_links(text))
    found = _ANYWHERE.search(plain)
    if not found or len(plain) > _LONGEST_TEXT or _UNSENDABLE.search(found[0]):
        return ()
    words = re.sub(r"\s*/\s*", "/", found[0], count=1).split()
    if len(words) > 1 and _WORD.fullmatch(words[1]):
        bodies = [words[0], "".join(words)] if len(words) == 2 else [words[0]]
    else:
        bodies = ["".join(words), words[0]]
    lead = plain[: found.start()]
    forms: list[str] = []
    cut: list[str] = []
    for body in (body.rstrip(',;|"') for body in bodies):
        # Markdown and TeX escape with a backslash.
        unescaped = re.sub(r"\\(?=[^a-z0-9])", "", body)
        unescaped = re.sub("&(?:lt|gt|amp);", lambda entity: html.unescape(entity[0]), unescaped)
        mended = _DASHES.sub("-", unicodedata.normalize("NFKC", unquote(unescaped))).lower()
        forms += [mended, body]
        if "/" in lead:
            mended = re.split("[?#&]", mended)[0]
            forms.append(mended)
        cut += shortened(mended, lead)
    forms += cut
    usable = (form for form in forms if re.fullmatch(r"10\.[0-9.]+/[^\x00-\x1f]+", form))
    return tuple(dict.fromkeys(usable))


def _plain(text: str) -> str:
    return _INVISIBLE.sub("", text).strip().lower()
