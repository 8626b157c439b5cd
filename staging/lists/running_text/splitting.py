"""From lines to passages: a reference each, or a stretch of other text.

A list's numbers decide. Otherwise the words on both sides of each line's end do, helped by empty
lines or indents where those mostly agree with them.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi, written_doi
from crossduck.staging.lists.running_text import wording
from crossduck.staging.lists.running_text.clues import log_odds, passage_so_far
from crossduck.staging.lists.running_text.lines import Line, joined
from crossduck.staging.lists.running_text.numbering import ANY_MARKER, Marker, find_markers
from crossduck.staging.lists.running_text.wording import AUTHOR, PERSON

# Where an entry may begin inside a line, as when a paste has lost its line breaks.
_INSIDE = re.compile(
    rf"(?<=[\w)\].;]) (?=({ANY_MARKER}|\([a-z]\) ))|(?<=[\d)\]])[.;]?+(?! [\d(\[]) "
)
# Such as the rest of a DOI.
_SCRAP = re.compile(r"(?!https?:|www\.)[^\s,，]*\d[^\s,，]*")
_FULL_WIDTH = str.maketrans(
    {"，": ", ", "．": ". ", "。": ". ", "：": ": ", "；": "; ", "（": " (", "）": ")"}
)
# A layout is believed when it and the words agree on this share of the beginnings.
_MOSTLY = 0.7
# In log odds: what a believed layout adds or takes away, and how near to even is a doubt.
_LAYOUT, _CLOSE = 5.0, 1.0
_CERTAIN = 100.0
_PARAGRAPH_LINES = 6


@dataclass
class Passage:
    lines: list[Line] = field(default_factory=list)
    marker: Marker | None = None
    # The lines at which another passage may as well have begun, or this one may not have.
    unsure: list[Line] = field(default_factory=list)

    @property
    def text(self) -> str:
        return joined(self.lines).strip()


def split_passages(lines: list[Line]) -> list[Passage]:
    lines = [replace(line, text=_normalised(line.text)) for line in lines]
    pieces = [(piece, n > 0) for line in lines for n, piece in enumerate(_cut_inside(line))]
    lines = [piece for piece, _ in pieces]
    markers = find_markers(lines)
    if sum(not each.rest and index + 1 in markers for index, each in markers.items()) > 1:
        # A PDF can give the column of numbers apart from the entries.
        rests = (
            replace(line, text=markers[n].rest) if n in markers else line
            for n, line in enumerate(lines)
        )
        return split_passages([line for line in rests if line.text])
    for index, marker in markers.items():
        lines[index] = replace(lines[index], text=marker.rest)
    given = {index: _LAYOUT / 2 for index, (_, was_inside) in enumerate(pieces) if was_inside}
    if markers:
        # Other text may stand before the list and after it.
        inside = range(min(markers), _end_of_entry(lines, max(markers)))
        given = dict.fromkeys(inside, -2 * _LAYOUT) | given
        odds = _odds(lines, given | dict.fromkeys(markers, _CERTAIN))
    else:
        odds = _odds(lines, given)
        if layout := _layout(lines, {index for index, each in enumerate(odds) if each > 0}):
            odds = _odds(lines, layout | given)
    passages: list[Passage] = []
    for index, line in enumerate(lines):
        if odds[index] > 0:
            passages.append(Passage([], markers.get(index)))
        passages[-1].lines.append(line)
        passages[-1].unsure += [line] * (abs(odds[index]) < _CLOSE)
    return passages


def _normalised(text: str) -> str:
    """With each accent on its letter, and the marks of Chinese and Japanese as ASCII's."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_FULL_WIDTH).split())


def _odds(lines: list[Line], given: Mapping[int, float]) -> list[float]:
    """For each line, the log odds that it begins a passage. `given` adds to them."""
    texts, first, found = [line.text for line in lines], 0, []
    for index, text in enumerate(texts):
        before = passage_so_far(texts, first, index)
        if not index or given.get(index) == _CERTAIN:
            odds = _CERTAIN
        elif not before or not text:
            odds = -_CERTAIN
        elif begins_with_doi(text):
            doi = "".join(written_doi(text).lower().split()).rstrip(".)]")
            is_again = doi in before.lower().replace(" ", "")
            odds = _CERTAIN if holds_doi(before) and not is_again else -_CERTAIN
        elif len(text) < 80 and _SCRAP.fullmatch(text):
            odds = -_CERTAIN
        elif _is_edge_of_prose(before, texts, index):
            odds = _CERTAIN
        else:
            odds = log_odds(texts, first, index) + given.get(index, 0)
        first = index if odds > 0 else first
        found.append(odds)
    return found


def _is_edge_of_prose(before: str, texts: list[str], index: int) -> bool:
    ahead = [each[:1000] for each in texts[index : index + _PARAGRAPH_LINES]]
    paragraph = " ".join(ahead)
    # Among citations, so many lines would hold a year or pages.
    is_among_citations = wording.is_dated(paragraph) or wording.has_locator(paragraph)
    return wording.is_edge_of_prose(before, " ".join(ahead[:2])[:1000]) or (
        wording.is_edge_of_paragraph(before, ahead[0] if is_among_citations else paragraph)
    )


def _end_of_entry(lines: list[Line], first: int) -> int:
    """The first line that need not belong to it."""
    texts = [line.text for line in lines]
    for index in range(first + 1, len(lines)):
        before = passage_so_far(texts, first, index)
        has_stopped = before.endswith(".") and wording.is_dated(before)
        if has_stopped or wording.is_finished(before) or lines[index].opens_paragraph:
            return index
    return len(lines)


def _layout(lines: list[Line], starts: set[int]) -> dict[int, float]:
    """What the layout that agrees best with these beginnings adds to each line's odds."""

    def agreement(layout: list[bool]) -> float:
        laid_out = {0, *(index for index, opens in enumerate(layout) if opens)}
        return len(laid_out & starts) / len(laid_out | starts) if len(laid_out) > 1 else 0

    margin = min((line.indent for line in lines), default=0)
    best = max(
        [line.opens_paragraph for line in lines],
        [line.indent == margin for line in lines],
        [line.indent > margin for line in lines],
        [True] * len(lines),
        key=agreement,
    )
    odds = {index: _LAYOUT if opens else -_LAYOUT for index, opens in enumerate(best)}
    return odds if agreement(best) >= _MOSTLY else {}


def _cut_inside(line: Line) -> Iterator[Line]:
    text, start = line.text, 0
    for gap in _INSIDE.finditer(text):
        before, after = text[max(start, gap.start() - 150) : gap.end() - 1], gap.end()
        after += len(gap[1] or "")
        if gap.start() - start > 15 and _parts(before, text[after : after + 500], bool(gap[1])):
            yield replace(line, text=text[start : gap.end() - 1])
            line, start = replace(line, opens_paragraph=False), gap.end()
    yield replace(line, text=text[start:])


def _parts(before: str, after: str, has_marker: bool) -> bool:
    start = wording.start_of(after)
    if not start or has_marker:
        has_stopped = before.endswith(".") and wording.is_dated(before)
        return (start >= AUTHOR and has_stopped) or (bool(start) and wording.is_finished(before))
    is_remark = before.endswith(".") and wording.is_prose(after) and wording.has_locator(before)
    # Physicists give several works under one number, and repeat no names.
    is_opening = start == PERSON or (before.endswith(");") and wording.is_source_only(after))
    is_next = is_opening and wording.is_dated(after)
    return (is_next or is_remark) and wording.is_finished(before)
