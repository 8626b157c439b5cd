"""From lines to passages: a reference each, or a stretch of other text.

The layout decides where it can: numbers, empty lines, hanging indents, or one entry on each line.
Otherwise a passage ends where one citation has ended and the next line begins like another.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from crossduck.staging.lists.doi_spellings import begins_with_doi, holds_doi
from crossduck.staging.lists.running_text import wording
from crossduck.staging.lists.running_text.lines import Line, joined
from crossduck.staging.lists.running_text.numbering import ANY_MARKER, Marker, find_markers
from crossduck.staging.lists.running_text.wording import AUTHOR, CAPITAL, PERSON

# Where an entry may begin inside a line, as when a paste has lost its line breaks.
_INSIDE = re.compile(rf"(?<=[\w)\].;]) (?=({ANY_MARKER}|\([a-z]\) ))|(?<=[\d)\]])[.;]? ")
_PART = re.compile(r"\([a-z]\) ")
# A layout is believed when this share of its pieces are citations.
_MOSTLY = 0.75
_LINES_LOOKED_BACK = 25


@dataclass
class Passage:
    lines: list[Line] = field(default_factory=list)
    marker: Marker | None = None

    @property
    def text(self) -> str:
        return joined(self.lines).strip()


def split_passages(lines: list[Line]) -> list[Passage]:
    pieces = [(piece, n > 0) for line in lines for n, piece in enumerate(_cut_inside(line))]
    lines = [piece for piece, _ in pieces]
    markers = find_markers(lines)
    for index, marker in markers.items():
        lines[index] = replace(lines[index], text=marker.rest)
    starts = set(markers) or _starts_by_layout(lines)
    passages: list[Passage] = []
    for index, line in enumerate(lines):
        is_laid_out = index in starts if starts and not pieces[index][1] else None
        if not passages or index in markers or _begins(line, passages[-1].lines, is_laid_out):
            passages.append(Passage([], markers.get(index)))
        passages[-1].lines.append(line)
    return _without_fragments(passages, is_numbered=bool(markers))


def _cut_inside(line: Line) -> Iterator[Line]:
    text, start = line.text, 0
    for gap in _INSIDE.finditer(text):
        before, after = text[max(start, gap.start() - 150) : gap.end() - 1], gap.end()
        after += len(gap[1] or "")
        if gap.start() - start > 15 and _parts(before, text[after : after + 200], bool(gap[1])):
            yield replace(line, text=text[start : gap.end() - 1])
            line, start = replace(line, opens_paragraph=False), gap.end()
    yield replace(line, text=text[start:])


def _parts(before: str, after: str, has_marker: bool) -> bool:
    start = wording.start_of(after)
    if not start or has_marker:
        return bool(start) and (before.endswith(".") or wording.is_finished(before))
    is_remark = before.endswith(".") and wording.is_prose(after) and wording.has_locator(before)
    return (start == PERSON or is_remark) and wording.is_finished(before)


def _starts_by_layout(lines: list[Line]) -> set[int]:
    """The lines at which the layout begins entries; none when it does not tell."""
    margin = min((line.indent for line in lines), default=0)
    layouts = (
        [True] * len(lines),
        [line.indent == margin for line in lines],
        [line.indent > margin for line in lines],
        [line.opens_paragraph for line in lines],
    )
    for layout in layouts:
        starts = [0, *(index for index, opens in enumerate(layout) if opens and index)]
        texts = [joined(lines[a:b]) for a, b in pairwise([*starts, len(lines)])]
        whole = sum(_is_whole(text) and not wording.holds_two_citations(text) for text in texts)
        if len(starts) > 1 and whole >= _MOSTLY * len(texts):
            return set(starts)
    return set()


def _is_whole(text: str) -> bool:
    has_ended = text.endswith(".") or wording.is_finished(text)
    is_source = wording.has_locator(text) or wording.has_title(text)
    return has_ended and is_source and wording.is_citation(text)


def _begins(line: Line, passage: list[Line], is_laid_out: bool | None) -> bool:
    """`is_laid_out` is None when there is no layout to go by."""
    recent = passage[-_LINES_LOOKED_BACK:]
    before = " ".join(each.text[-500:] for each in recent).strip()
    text = _PART.sub("", line.text[:300], count=1) if _PART.match(line.text) else line.text
    start = wording.start_of(text)
    if not before:
        return False
    if begins_with_doi(text):
        return holds_doi(before) and text.split("10.", 1)[-1][:60].lower() not in before.lower()
    if not start or (wording.runs_on(before) and not is_laid_out):
        return False
    is_finished = wording.is_finished(before) and (wording.is_dated(before) or start > CAPITAL)
    if is_laid_out or is_finished:
        return True
    if not wording.is_dated(before) and not wording.has_title(before):
        # Names that go on, unless it was a heading.
        return wording.start_of(passage[0].text) < AUTHOR <= start and is_laid_out is None
    has_stopped = before.endswith((".", "]", ")"))
    if line.opens_paragraph and (has_stopped or start == PERSON):
        return True
    has_title = wording.has_title(before)
    if has_stopped and has_title and wording.is_prose(text) and wording.is_citation(before):
        return True
    if is_laid_out is not None:
        return False
    if start >= AUTHOR:
        is_after_other_text = wording.start_of(passage[0].text) < AUTHOR
        return (has_stopped and has_title) or is_after_other_text or _is_short(recent)
    return has_stopped and has_title and _is_short(recent)


def _is_short(lines: list[Line]) -> bool:
    """Whether the last line stops well before the margin."""
    return len(lines[-1].text) < 0.7 * max(len(line.text) for line in lines)


def _without_fragments(passages: list[Passage], *, is_numbered: bool) -> list[Passage]:
    """Give back what only looked like a beginning, such as "Plant J. 9, 26" or "Boston, MA"."""
    kept: list[Passage] = []
    for passage in passages:
        if kept and not passage.marker and _is_end_of(kept[-1], passage.text, is_numbered):
            kept[-1].lines += passage.lines
        else:
            kept.append(passage)
    return kept


def _is_end_of(passage: Passage, text: str, is_numbered: bool) -> bool:
    before = joined(passage.lines[:2] + passage.lines[2:][-_LINES_LOOKED_BACK:]).strip()
    if begins_with_doi(text) or wording.is_prose(text) or wording.is_prose(before):
        return False
    if wording.start_of(before) < AUTHOR and not (passage.marker or wording.is_dated(before)):
        # A heading is no beginning of a citation, but an organisation and its title are.
        return wording.start_of(text) < AUTHOR and wording.count_words(before) > 4
    is_complete = wording.is_dated(before) and (wording.has_locator(before) or holds_doi(before))
    words = wording.count_words(text)
    if is_complete and wording.is_finished(before):
        # Such as the rest of a DOI.
        return " " not in text and any(map(str.isdigit, text))
    if wording.start_of(text) < AUTHOR:
        return not (wording.is_citation(text) and wording.is_dated(before) and words >= 8)
    if wording.is_dated(text):
        is_source = words < 8 and not wording.has_title(text)
        return is_source or (is_numbered and not wording.is_dated(before))
    return not (words >= 10 and wording.has_title(text) and not wording.is_dated(before))
