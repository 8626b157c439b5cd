"""Finding an author by ORCID iD, or by a name in any of its usual forms."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import duckdb

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.messages import counted
from crossduck.outputs.selection.lookup import Found, kept
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.views.folding import PLAIN_FORMS, letters_of

_ORCID = re.compile(
    r"(?:.*ORCID(?:\.ORG/|:?\s*))?" + r"[-\s]?".join([r"(\d{4})"] * 3 + [r"(\d{3}[\dX])/?"])
)
_SUFFIX = re.compile(r",?\s+(?:Jr|Sr|II|III)\.?(?=,|$)")
_AUTHORS = "work_contributors WHERE kind = 'author'"
_FAMILY = letters_of("coalesce(family, name)")
_NAME = "coalesce(nullif(concat_ws(' ', given, family), ''), name)"
_SHOWN = 6


class _Reading(NamedTuple):
    family: str
    given: str


def find_author(db: duckdb.DuckDBPyConnection, text: str) -> Found:
    if found := _ORCID.fullmatch(text.upper()):
        return _by_orcid(db, "-".join(found.groups()))
    if not any(map(str.isalpha, text)) or "orcid.org" in text.lower():
        raise UsageError(
            f"--author {text!r} is no name and no ORCID iD. Write 'Doe, Jane' or "
            "0000-0002-1825-0097."
        )
    return _by_name(db, text)


def _by_orcid(db: duckdb.DuckDBPyConnection, orcid: str) -> Found:
    name, works = db.execute(
        f"SELECT mode({_NAME} ORDER BY {_NAME}), count(DISTINCT doi) FROM {_AUTHORS} AND orcid = ?",
        [orcid],
    ).fetchall()[0]
    if not works:
        raise CrossduckError(
            f"No author in the warehouse has the ORCID iD {orcid}. Check it, or give the name."
        )
    note = (
        f"{name or 'The author'} ({orcid}) has {counted(works, 'work')} in the warehouse. Works "
        "on which the iD was not deposited are not found."
    )
    return Found(name or orcid, kept(db, f"SELECT doi FROM {_AUTHORS} AND orcid = ?", orcid), note)


def _by_name(db: duckdb.DuckDBPyConnection, text: str) -> Found:
    namesakes: Counter[str] = Counter()
    for readings in _readings(_SUFFIX.sub("", text)):
        # DuckDB folds both sides, so that the two cannot differ.
        keys = [single_value(db, f"SELECT {letters_of('?')}", each.family) for each in readings]
        credits = db.execute(
            f"""SELECT {_FAMILY} AS key, given, {_NAME}, orcid, doi FROM {_AUTHORS}
            AND list_contains(?, key) ORDER BY ALL""",
            [keys],
        ).fetchall()
        typed = dict(zip(keys, readings, strict=True))
        namesakes.update(name for _, _, name, _, _ in credits)
        if fitting := [row for row in credits if _fits(typed[row[0]].given, row[1] or "")]:
            names = Counter(name for _, _, name, _, _ in fitting)
            orcids = Counter(orcid for *_, orcid, _ in fitting if orcid)
            condition = kept(db, "SELECT unnest(?)", [doi for *_, doi in fitting])
            works = count(db, f"SELECT count(*) FROM works WHERE {condition}")
            note = (
                f"The name {text} is on {counted(works, 'work')}, as {_commonest(names)}. A name "
                "can be several people; an ORCID iD is one"
                + (f". These carry {_commonest(orcids)}." if orcids else ".")
            )
            return Found(text, condition, note)
    hint = f" With that family name there are: {_commonest(namesakes)}." if namesakes else ""
    raise UsageError(
        f"No author in the warehouse is called {text!r}.{hint} Write 'Family, Given', or give an "
        "ORCID iD."
    )


def _readings(text: str) -> Iterator[list[_Reading]]:
    """Where the family name may be: first the usual ways, then "Wang Wei" for Wei Wang."""
    # An organisation as author, or a family name alone.
    whole = _Reading(text, "")
    if "," in text:
        family, _, given = text.partition(",")
        yield [_Reading(family, given), whole]
        return
    words = re.findall(r"[^\s.]+\.?", text)
    halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words))]
    family_last = [_Reading(right, left) for left, right in halves]
    family_first = [_Reading(left, right) for left, right in halves]
    before_initials = [
        each
        for each in family_first
        if all(len(part) == 1 for name in _given_names(each.given) for part in name)
        and not (text.isupper() and len(each.given) > 1 and "." not in each.given)
    ]
    yield [whole, *family_last, *before_initials]
    yield family_first


def _given_names(given: str) -> list[list[str]]:
    """Each name as its hyphenated parts: "Jean-Luc A." is jean, luc and a. "JA" is two initials."""
    names: list[list[str]] = []
    for word in re.split(r"(?<![-‐‑–])(?:\.(?![-‐‑–])|\s|,)+", given):
        if word.isupper() and word.isalpha() and len(word) <= 3 and not _is_syllable(word):
            names += [[_plain(letter)] for letter in word]
        elif parts := [plain for part in re.split("[-‐‑–]", word) if (plain := _plain(part))]:
            names.append(parts)
    return names


def _is_syllable(word: str) -> bool:
    """WEI and JAN are names in capitals, and JRR is initials."""
    return len(word) == 3 and any(vowel in word[1:] for vowel in "AEIOU")


def _plain(text: str) -> str:
    letters = filter(str.isalnum, unicodedata.normalize("NFD", text.lower()))
    return "".join(PLAIN_FORMS.get(letter, letter) for letter in letters)


def _fits(typed: str, deposited: str) -> bool:
    """Jane fits J. and Jane A., but not John; Jane A. does not fit Jane B."""
    ours, theirs = _given_names(typed), _given_names(deposited)
    if not ours or _plain(typed) == _plain(deposited):
        return True
    if not theirs:
        return False
    # Jean is not Jean-Luc, though J. may be.
    is_spelled_out = len(ours[0][0]) > 1 and len(theirs[0][0]) > 1
    flat = [[part for name in names for part in name] for names in (ours, theirs)]
    if is_spelled_out and min(map(len, flat)) < max(len(ours[0]), len(theirs[0])):
        return "".join(ours[0]) == "".join(theirs[0])
    return all(
        one == other or (min(len(one), len(other)) == 1 and one[0] == other[0])
        for one, other in zip(*flat, strict=False)
    )


def _commonest(counts: Counter[str]) -> str:
    shown = ", ".join(f"{value} ({times:,})" for value, times in counts.most_common(_SHOWN))
    return shown + (f" and {len(counts) - _SHOWN:,} more" if len(counts) > _SHOWN else "")
