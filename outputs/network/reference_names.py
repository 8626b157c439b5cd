"""The first author and year of a work that is not loaded, from what its references say."""

import re
from collections import Counter
from collections.abc import Iterable

from crossduck.transforms.matching.words import COMMON

_NUMBERING = re.compile(r"^\s*(?:[\[(]?\d{1,4}[\]).]?\s*)?")
# What ends a first author: punctuation, a second author, a year, or a full stop after a word.
_AFTER_A_NAME = re.compile(r"[,;:(\[\"“\d]|\s(?:and|&|et\.? al|AND|ET AL)\b|\s&|(?<=\w{3})\.")
_GIVEN_NAMES = re.compile(r",\s*(?:\w\b|[A-Z]{2}\b|\w+(?: \w)?\s*(?:[.,;(]|and\b|&|$))")
_PARTICLES = frozenset(
    ("van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "ten")
)
_ADDRESS = re.compile(r"https?:\S+|\b10\.\d{4,}/\S+")
_YEAR = r"(1[6-9]\d\d|20\d\d)[a-z]?"
_YEARS = (re.compile(rf"\({_YEAR}\)"), re.compile(rf"(?<![\w–-]){_YEAR}(?![\w–]|-\d{{3}})"))
_MOST_WORDS = 5


def family_name(author: str | None, text: str | None) -> str | None:
    """From the field for the first author, or else the start of the reference's text."""
    written = _NUMBERING.sub("", author or _ADDRESS.sub("", text or ""))
    end = _AFTER_A_NAME.search(written)
    words = written[: end.start() if end else None].split()
    if not any(map(str.isalpha, "".join(words))) or len(words) > _MOST_WORDS or not (author or end):
        return None
    are_initials = [_are_initials(word, is_shouted=all(map(str.isupper, words))) for word in words]
    if all(are_initials):
        return words[-1].rstrip(".")
    if are_initials[-1]:
        return " ".join(words[: are_initials.index(True)] or words[-2:-1])
    if any(are_initials):
        return " ".join(words[len(words) - are_initials[::-1].index(True) :])
    is_inverted = end is not None and _GIVEN_NAMES.match(written, end.start())
    # In the field, "Card David" is as common as "David Card".
    if author or is_inverted or any(word.lower() in COMMON for word in words):
        return " ".join(words)
    start = next((at for at, word in enumerate(words) if word.lower() in _PARTICLES), -1)
    return " ".join(words[start:])


def _are_initials(word: str, *, is_shouted: bool) -> bool:
    letters = re.sub(r"[.‐-]", "", word)
    is_dotted = all(len(part) <= 1 for part in re.split(r"[.‐-]", word))
    return letters.isupper() and (is_dotted or (len(letters) <= 3 and not is_shouted))


def year_in(text: str | None) -> int | None:
    text = _ADDRESS.sub("", text or "")
    return next((int(found[1]) for year in _YEARS if (found := year.search(text))), None)


def commonest(spellings: Iterable[str | None]) -> str | None:
    """Whatever the case, in its commonest spelling that is not all capitals."""
    counts = Counter(sorted(filter(None, spellings)))
    if not counts:
        return None
    [(winner, _)] = Counter(each.casefold() for each in counts.elements()).most_common(1)
    ways = [each for each, _ in counts.most_common() if each.casefold() == winner]
    return next((each for each in ways if not each.isupper()), ways[0])
