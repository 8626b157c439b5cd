"""The clues to whether a line begins a new passage, and the odds that they give together.

`benchmarks/fit_line_clues.py` fits the weights. Run it after any change here or in `wording`.
"""

import json
import re
from bisect import bisect
from collections.abc import Sequence
from pathlib import Path

from crossduck.staging.lists.doi_spellings import holds_doi
from crossduck.staging.lists.running_text import wording
from crossduck.staging.lists.running_text.numbering import ANY_MARKER

WEIGHTS_FILE = Path(__file__).with_name("clue_weights.json")
_WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))

_MARKER = re.compile(rf"{ANY_MARKER}|\([a-z]\) ")
# Of each table, the first that fits is the clue.
_ENDINGS = {
    "hyphen": r"[-‐–/_]$",
    "address": r"(?:https?:|www\.)\S*$",
    "initial": r"\b[A-Z]\.$",
    "year": r"(?:19|20)\d\d[a-z]?\)?\.?$",
    "number": r"\d[.)\]]*$",
    "short word": r"\b[A-Z][a-z]{1,4}\.$",
    "stop": r"[.。?!][\"”’)]?$",
    "bracket": r"[)\]]$",
    "colon": r"[:;]$",
    "capitalised": r"\b[A-Z]\w*$",
}
_OPENINGS = {"address": r"https?:|www\.", "in": r"\(?In:? ", "number": r"[(\[]?\d", "sign": r"\W"}
_NEIGHBOURS = 4
_LINES_LOOKED_BACK = 25
# Hardly a page is wider, so longer lines have not been wrapped.
_WIDEST_PAGE = 140


def log_odds(lines: Sequence[str], first: int, index: int) -> float:
    return sum(_WEIGHTS.get(clue, 0.0) for clue in clues(lines, first, index))


def clues(lines: Sequence[str], first: int, index: int) -> list[str]:
    """For the line at `index`, when the passage before it has begun at `first`."""
    before = passage_so_far(lines, first, index)
    ahead = " ".join(each[:300] for each in lines[index : index + 5])[:300]
    line = lines[index][:300]
    if (marker := _MARKER.match(ahead)) and wording.start_of(ahead[marker.end() :]) > 1:
        ahead = ahead[marker.end() :]
    opening, ending = _opening(ahead), _ending(before)
    state, room = _state(before), _room(lines, index)
    is_whole = wording.is_dated(line) and wording.is_finished(line) and wording.is_citation(line)
    facts = {
        "names and a year follow": wording.opens_with_names_and_year(ahead),
        "several names follow": wording.opens_with_names(ahead),
        "a year or pages follow": wording.is_dated(ahead) or wording.has_locator(ahead),
        "only a source follows": wording.is_source_only(ahead),
        "the line is a citation": is_whole,
        f"the line is a citation, so far: {state}": is_whole,
        "the line is prose": wording.is_prose(line),
        "the line has a title": wording.has_title(line),
        "the line is a short ending": wording.is_finished(line) and wording.count_words(line) < 7,
        "both open alike": _shape(before) == _shape(ahead),
        "both open with one word": before[:5] == ahead[:5],
        "both are near in the alphabet": 0 <= ord(ahead[:1] or " ") - ord(before[:1] or " ") < 2,
        "a DOI has been": holds_doi(before),
        "a publisher has been": wording.has_imprint(before[-100:]),
        "editors may follow": re.search(r"\b[Ii]n\b:?[^\d]{0,80}$|edited by", before[-90:]),
        "a bracket is open": before.count("(") > before.count(")"),
    }
    return [
        "",
        f"opens: {opening}",
        f"ends: {ending}",
        f"so far: {state}",
        f"room: {room}",
        f"opens: {opening}, so far: {state}",
        f"opens: {opening}, ends: {ending}",
        f"began: {wording.start_of(before)}",
        f"words so far: {bisect((4, 8, 14), wording.count_words(before))}",
        f"words in the line: {bisect((2, 4, 7), wording.count_words(line))}",
        *(name for name, is_so in facts.items() if is_so),
    ]


def passage_so_far(lines: Sequence[str], first: int, index: int) -> str:
    """Of a long one, its start and its end."""
    kept = [lines[first], *lines[max(first + 1, index - _LINES_LOOKED_BACK) : index]]
    text = " ".join(each if len(each) < 700 else f"{each[:200]} {each[-500:]}" for each in kept)
    return (text if len(text) < 1000 else f"{text[:300]} {text[-700:]}").strip()


def _opening(text: str) -> str:
    if start := wording.start_of(text):
        found = ("capital", "author", "person")[start - 1]
        return "in" if start == wording.CAPITAL and re.match(_OPENINGS["in"], text) else found
    other = "afterword" if wording.is_afterword(text) else "lower case"
    return next((name for name, form in _OPENINGS.items() if re.match(form, text)), other)


def _ending(text: str) -> str:
    if wording.runs_on(text):
        return "runs on"
    return next((name for name, form in _ENDINGS.items() if re.search(form, text[-150:])), "other")


def _state(text: str) -> str:
    if wording.is_prose(text):
        return "prose"
    if wording.is_finished(text):
        return "finished" if wording.is_dated(text) else "finished, undated"
    if wording.has_locator(text):
        return "located"
    if wording.is_dated(text):
        return "dated" if wording.words_after_year(text) > 2 else "just dated"
    return "titled" if wording.has_title(text) else "names"


def _room(lines: Sequence[str], index: int) -> str:
    """A line that wraps leaves no room for the next word."""
    near = [len(each) for each in lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]]
    if len(lines[index - 1]) > _WIDEST_PAGE or sorted(near)[-2] > _WIDEST_PAGE:
        return "unwrapped"
    needed = len(lines[index - 1]) + 1 + len(re.split(r"[ -]", lines[index][:200])[0])
    return ("much", "some", "little", "none")[bisect((0.6, 0.8, 0.95), needed / max(*near, 1))]


def _shape(text: str) -> str:
    """Such as "Aa, A." for "Doe, J. (2019)"."""
    shapes = ("A" if sign.isupper() else "a" if sign.isalpha() else sign for sign in text[:30])
    return re.sub(r"(.)\1+", r"\1", "".join(shapes))[:6]
