"""Whether an entry describes a work: slow to call a DOI wrong, and slow to suggest one."""

import html
import re
import unicodedata
from dataclasses import dataclass

from rapidfuzz import fuzz

from crossduck.staging.lists.entry import ListEntry

# How alike two titles are, from 0 to 100.
_SAME, _CLOSE, _RELATED = 96, 85, 70
# Shorter titles, such as "Introduction", are shared by many works.
_DISTINCTIVE_LETTERS = 20
_WORDS_OF_A_CITATION = 5

SUBTITLE = r"[:?!.] |\s[-–—]+\s|[:–—]"
# What a publisher puts before the title of a work that it has taken back.
LABEL = r"(?i)^\W*(retracted( article| chapter)?|withdrawn|removed|temporary removal)\s*[:\]-]\s*"

_MARKUP = re.compile(r"</?[a-zA-Z][\w:-]*(\s[^<>]*)?/?>|\\[a-zA-Z]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_NUMERAL = re.compile(r"\d+|[ivx]{1,4}")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8"}
_NOT_A_NAME = {"and", "et", "al", "others", "anonymous", "anon", "the", "of", "for", "van", "de"}


@dataclass(frozen=True)
class Work:
    doi: str
    type: str | None
    # The main one first.
    titles: list[str]
    subtitle: str | None
    container: str | None
    # Family names, or an organisation's name, in order.
    names: list[str]
    # Of print, of online publication and so on.
    years: list[int]
    volume: str | None
    pages: list[str]

    def describe(self) -> str:
        facts = ", ".join(map(str, [*self.names[:1], *self.years[:1]]))
        return f"“{(self.titles or ['no title'])[0]}”" + (f" ({facts})" if facts else "")


def is_comparable(entry: ListEntry) -> bool:
    """A bare DOI, or one with a remark, says nothing of its work."""
    is_citation = years(entry) and len(_words(entry.text)) >= _WORDS_OF_A_CITATION
    return bool(entry.title or entry.authors or is_citation)


def is_another_work(entry: ListEntry, work: Work) -> bool:
    if not is_comparable(entry):
        return False
    author, year, place = _author(entry, work), _year(entry, work), _place(entry, work)
    likeness = _likeness(entry, work)
    if place and (author or (year and author is None)):
        # Its title may be translated, or left out as the style demands.
        return False
    if likeness is None:
        return [author, year, place].count(False) >= 2
    if not entry.title:
        # The citation may give no title at all.
        return likeness < _CLOSE and not (author and year and place is not False)
    against = [author, year, place].count(False)
    if likeness >= _SAME:
        is_common = len(_squashed(entry.title)) < _DISTINCTIVE_LETTERS
        is_by_others = author is False and is_common
        return against >= 2 or is_by_others or _is_another_part(entry.title, work)
    return against > 0 or likeness < (_RELATED if author and year else _CLOSE)


def differences(entry: ListEntry, work: Work) -> list[str]:
    """What is worth a look in an entry that is taken to describe the work."""
    likeness = _likeness(entry, work) if entry.title else None
    agrees = {
        "title": None if likeness is None else likeness >= _CLOSE,
        "authors": _author(entry, work),
        "year": _year(entry, work),
    }
    return [part for part in agrees if agrees[part] is False and is_comparable(entry)]


def best_match(entry: ListEntry, works: list[Work]) -> Work | None:
    """The one work whose title, first author and year agree. Of two that fit alike, neither."""
    ranked = {
        work.doi: (
            bool(_place(entry, work)),
            bool(work.container) and _squashed(work.container or "") in _squashed(entry.text),
            not set(work.years).isdisjoint(years(entry)),
        )
        for work in works
        if _has_title(entry, work)
        and _author(entry, work, first_only=True)
        and _year(entry, work)
        and _place(entry, work) is not False
        # What has a volume is no preprint.
        and not (work.type == "posted-content" and entry.volume)
    }
    best = [doi for doi, rank in ranked.items() if rank == max(ranked.values())]
    return next(work for work in works if work.doi == best[0]) if len(best) == 1 else None


def _words(text: str) -> list[str]:
    plain = _MARKUP.sub("", html.unescape(text)).replace("&", " and ")
    parted = unicodedata.normalize("NFKD", plain.casefold()).translate(_LETTERS)
    bare = "".join(map(_without_accent, parted)) if not parted.isascii() else parted
    return re.findall(r"[^\W_]+", bare.casefold())


def _without_accent(letter: str) -> str:
    if "α" <= letter <= "ω":
        # One side often has the letter, and the other its name.
        return unicodedata.name(letter).split()[-1].lower()
    return "" if unicodedata.combining(letter) else letter


def _squashed(text: str) -> str:
    """Without spaces, since markup and hyphens part words in different places."""
    return "".join(_words(text))


def _main(title: str) -> str:
    return re.split(SUBTITLE, title)[0]


def _titles(work: Work) -> list[str]:
    titles = [re.sub(LABEL, "", title) for title in work.titles]
    return titles + [f"{title}: {work.subtitle}" for title in titles[:1] if work.subtitle]


def _likeness(entry: ListEntry, work: Work) -> float | None:
    """None when either side has no title."""
    given = entry.title or entry.text
    titles = [title for title in _titles(work) if _squashed(title)]
    if not titles or not _squashed(given):
        return None
    return max(_title_likeness(given, title, is_citation=not entry.title) for title in titles)


def _title_likeness(given: str, title: str, *, is_citation: bool) -> float:
    one, other, main = _squashed(given), _squashed(title), _squashed(_main(title))
    if one == main or _squashed(_main(given)) == other:
        return 100
    scores = [fuzz.ratio(one, other)]
    for part in (other, main) if is_citation else (other,):
        if min(len(one), len(part)) >= _DISTINCTIVE_LETTERS:
            scores.append(fuzz.partial_ratio(one, part))
    if is_citation and f" {' '.join(_words(title))} " in f" {' '.join(_words(given))} ":
        scores.append(100)
    return max(scores)


def _has_title(entry: ListEntry, work: Work) -> bool:
    titles = _titles(work)
    forms = {_squashed(title) for title in titles} - {""}
    mains = {_squashed(_main(title)) for title in titles}
    forms |= {main for main in mains if len(main) >= _DISTINCTIVE_LETTERS}
    if not entry.title:
        return not forms.isdisjoint(map(_squashed, stretches(entry.text)))
    whole, main = _squashed(entry.title), _squashed(_main(entry.title))
    return whole in forms or any(
        (main == _squashed(title) and len(main) >= _DISTINCTIVE_LETTERS and not work.subtitle)
        or (
            fuzz.ratio(whole, _squashed(title)) >= _SAME
            and _numbers(entry.title) == _numbers(title)
        )
        for title in titles
    )


def stretches(citation: str) -> list[str]:
    """Each stretch between two punctuation marks that is long enough to be a title."""
    parts = re.split(r"[.,:;?!()\[\]\"“”‘’]+", citation[:2000])
    joined = (" ".join(parts[a:b]) for a in range(len(parts)) for b in range(a + 1, a + 8))
    return [text for text in dict.fromkeys(joined) if len(text) >= _DISTINCTIVE_LETTERS]


def _numbers(title: str) -> list[str]:
    return [_ROMAN.get(word, word) for word in _words(title) if _NUMERAL.fullmatch(word)]


def _is_another_part(given: str, work: Work) -> bool:
    """As "Mosses, part I" and "Mosses, part II" are."""

    def frame(title: str) -> list[str]:
        return ["#" if _NUMERAL.fullmatch(word) else word for word in _words(title)]

    alike = [title for title in _titles(work) if frame(title) == frame(given)]
    return bool(alike) and all(_numbers(title) != _numbers(given) for title in alike)


def _author(entry: ListEntry, work: Work, *, first_only: bool = False) -> bool | None:
    written = _words(entry.authors or entry.text)
    given = {word for word in written if len(word) > 1} - _NOT_A_NAME
    given |= set(map(str.__add__, written, written[1:])) if given else set()
    names = [_words(name) for name in work.names[: 1 if first_only else 50]]
    if not given or not any(names):
        return None
    known = {word for words in names for word in (*words, "".join(words)) if len(word) > 1}
    return any(_is_same_name(one, other) for one in given for other in known - _NOT_A_NAME)


def _is_same_name(one: str, other: str) -> bool:
    return one == other or (len(one) > 4 and fuzz.ratio(one, other) >= _CLOSE)


def years(entry: ListEntry) -> list[int]:
    written = re.findall(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)", entry.text)
    return [entry.year] if entry.year else list(map(int, written))


def _year(entry: ListEntry, work: Work) -> bool | None:
    gaps = [abs(one - other) for one in years(entry) for other in work.years]
    return min(gaps) <= 1 if gaps else None


def _place(entry: ListEntry, work: Work) -> bool | None:
    """Whether volume and first page agree. Only both together count, either way."""
    volume = _first_number(work.volume or "")
    pages = set(map(_first_number, work.pages)) - {""}
    if not volume or not pages:
        return None
    if entry.text and not entry.volume:
        numbers = {number.lstrip("0") for number in re.findall(r"\d+", entry.text)}
        has_volume, has_page = volume in numbers, not pages.isdisjoint(numbers)
        # A year, a volume and a page make three.
        return has_volume if has_volume == has_page and len(numbers) >= 3 else None
    its_volume, its_page = _first_number(entry.volume), _first_number(entry.pages)
    if not its_volume or not its_page or (its_volume == volume) != (its_page in pages):
        return None
    return its_volume == volume


def _first_number(text: str) -> str:
    return found[0] if (found := re.search(r"[1-9]\d*", text)) else ""
