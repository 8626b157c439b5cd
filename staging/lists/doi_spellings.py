"""From what somebody typed or pasted to the DOIs that they may have meant."""

import html
import re
import unicodedata
from urllib.parse import unquote

from crossduck.staging.lists.links import shortened, without_links

_START = r"10\.[0-9]{4,9}+(?:\.[0-9]++){0,5}+\s*+(?:/|%2f)"
_LEAD = (
    r"(?:(?:https?://)?[\w.-]{0,60}(?:doi|handle)[\w.:-]{0,60}+/"
    r"|(?:urn:|info:)?doi\s*+[:/]?\s*+){0,3}"
)
_ANYWHERE = re.compile(rf"(?:(?<![0-9.])|(?<=%2f)){_START}\s*+(?=\S)", re.IGNORECASE)
_AT_START = re.compile(rf"[\s\"'<(\[]*+{_LEAD}\s*+{_START}", re.IGNORECASE)
_NEXT_DOI = re.compile(
    rf"(?<![\s,;|])[\s,;|]++(?=[<(]?(?:https?://[^\s,;|]{{0,500}}?|{_LEAD}){_START})", re.IGNORECASE
)
# Where a line's end, or a publisher's PDF, has put spaces into the resolver or the prefix.
_BROKEN_START = re.compile(
    r"(?:https?: ?/ ?/ ?)?(?:dx ?\. ?)?doi(?: ?\. ?org ?/|[: ]) ?1 ?0 ?\.(?: ?[0-9]){4,9}(?= ?/)",
    re.IGNORECASE,
)
_LABEL = re.compile(r"(?i)(?:\S{0,200}/|[(\[<]?(?:doi\b[: ]{0,3})?)$")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_UNSENDABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_WORD = re.compile(r"[(\[]?(?:[^\W\d]{2,}+|(?:19|20)\d\d)\W*+")
_GOES_ON = re.compile(
    r"(?:[a-z]++ ){0,2}(?:(?:[a-z]++|\d{4})[-./_] ){1,3}(?:[a-z]?\d|[a-z]++[-./_])"
)
_NO_PIECE = re.compile(r"(?i)\W*+(?:$|https?:|www\.|pmc?id|pmc\d|pubmed|arxiv:|is[sb]n|doi\b)")
# Far beyond any DOI.
_LONGEST_DOI = 2000
_MOST_PIECES = 12


def begins_with_doi(text: str) -> bool:
    return "10" in text and _AT_START.match(_plain(text.lstrip()[:200])) is not None


def holds_doi(text: str) -> bool:
    return "10" in text and _ANYWHERE.search(_plain(text)) is not None


def split_dois(text: str) -> list[str]:
    """One piece for each DOI. A comma alone splits nothing: DOIs may hold commas."""
    text = _mended_starts(without_links(text)) if holds_doi(text) else text
    first = _ANYWHERE.search(text) if text.count("10.") > 1 else None
    pieces, start = [], 0
    for gap in _NEXT_DOI.finditer(text, first.end()) if first else ():
        if holds_doi(text[start : gap.start()]):
            pieces.append(text[start : gap.start()])
            start = gap.end()
    return [*pieces, text[start:]]


def written_doi(text: str) -> str:
    """The first DOI of a text, as far as it surely reaches; "" when there is none."""
    _, pieces, sure, _ = _around_doi(text)
    return " ".join(pieces[:sure])


def without_doi(text: str) -> str:
    lead, pieces, sure, rest = _around_doi(text)
    return (
        " ".join([lead[:-250] + _LABEL.sub("", lead[-250:], 1), *pieces[sure:], rest])
        if pieces
        else text
    )


def _around_doi(text: str) -> tuple[str, list[str], int, str]:
    """The text before it, the pieces that it may be broken into, how many surely are, the rest."""
    plain = _plain(text)
    found = _ANYWHERE.search(plain)
    if not found:
        return plain, [], 0, ""
    first, *others = plain[found.end() :].split(maxsplit=_MOST_PIECES)
    pieces = ["".join(found[0].split()) + first]
    sure = 1
    for number, piece in enumerate(others[: _MOST_PIECES - 1]):
        if _NO_PIECE.match(piece) or len(pieces) > sure:
            break
        # After "10.1016/j." comes "neuro image. 2006. 06", but after "10.5555/a1." "Accessed".
        is_broken = sure > 1 or " " in found[0] or first[-1] == "."
        ahead = " ".join(each[:50] for each in others[number : number + 5])
        is_awaited = is_broken and _GOES_ON.match(ahead)
        sure += bool(is_awaited) or pieces[-1][-1] in "-/_" or not _WORD.fullmatch(piece)
        pieces.append(piece)
    return plain[: found.start()], pieces, sure, " ".join(others[len(pieces) - 1 :])


def spellings(text: str) -> tuple[str, ...]:
    """Likeliest first, and none when it is no DOI. Only Crossref can tell which is right.

    Registered DOIs hold percent signs, odd dashes and final full stops, so nothing is
    repaired for good.
    """
    lead, pieces, sure, rest = _around_doi(without_links(text))
    lead, pieces = lead[-250:].lower(), [piece.lower() for piece in pieces]
    if not pieces or len(pieces[0]) > _LONGEST_DOI or _UNSENDABLE.search(pieces[0]):
        return ()
    # A last word may be the DOI's end. One that more words follow begins a remark.
    # Cut short after "journal.pone", it would name the journal.
    shorter = (n for n in range(sure - 1, 0, -1) if n == 1 or re.search(r"\d\W?$", pieces[n - 1]))
    counts = [sure, *([] if rest else [len(pieces)]), *shorter]
    bodies = ["".join(pieces[:count]) for count in counts]
    # A typesetter's hyphen at the end of a line.
    bodies.insert(1, re.sub("- | ", "", " ".join(pieces[:sure])))
    forms: list[str] = []
    for body in dict.fromkeys(body[:_LONGEST_DOI].rstrip(',;|"') for body in bodies):
        # Markdown and TeX escape with a backslash.
        unescaped = re.sub(r"\\(?=[^a-z0-9])", "", body)
        unescaped = re.sub("&(?:lt|gt|amp);", lambda entity: html.unescape(entity[0]), unescaped)
        mended = _DASHES.sub("-", unicodedata.normalize("NFKC", unquote(unescaped))).lower()
        forms += [mended, body]
        if "/" in lead:
            mended = re.split("[?#&]", mended)[0]
            forms.append(mended)
        forms += shortened(mended, lead)
    usable = (form for form in forms if re.fullmatch(r"10\.[0-9.]+/[^\x00-\x1f]+", form))
    return tuple(dict.fromkeys(usable))


def _plain(text: str) -> str:
    return _mended_starts(_INVISIBLE.sub("", text).strip())


def _mended_starts(text: str) -> str:
    def mended(start: re.Match[str]) -> str:
        lead, prefix = re.split("(?=1)", start[0], maxsplit=1)
        return (lead.replace(" ", "") if "/" in lead else lead) + prefix.replace(" ", "")

    return _BROKEN_START.sub(mended, text) if " " in text else text
