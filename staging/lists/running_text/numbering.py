"""The numbers, labels or bullets with which a list begins its entries."""

import re
from collections import Counter
from typing import NamedTuple

from crossduck.staging.lists.running_text import wording
from crossduck.staging.lists.running_text.lines import Line

_NUMBER = r"(?P<label>[SR]?(?P<number>\d{1,4}))"
_NUMBERED = (
    rf"[\[［]\^?{_NUMBER}[\]］][.:]? ?",
    rf"{_NUMBER} ?[.．]-?(?: |$|(?=[^\W\d]))",
    rf"[(（]{_NUMBER}[)）]\.? ?",
    rf"{_NUMBER}(?:\.?\)|[:、]| [-–]) ?(?!\d)",
    rf"\^?{_NUMBER}\^?(?: |$|(?=[^\W\d]))",
)
_UNNUMBERED = (r"[-*+•·▪◦●–] ", r"\[\^?(?P<label>[^\W\d][^\[\]]{0,30}\d\w?)\]:? ")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
# Away from its fellows, a number of four digits is a year.
ANY_MARKER = re.sub(r"\?P<\w+>", "?:", "|".join(_NUMBERED[:4])).replace("{1,4}", "{1,3}")


class Marker(NamedTuple):
    # "" for a bullet.
    label: str
    number: int | None
    # The line without it.
    rest: str


def find_markers(lines: list[Line]) -> dict[int, Marker]:
    """By the index of their line, in the one form that fits best; none when no form does."""
    texts = [line.text[:5].translate(_SUPERSCRIPTS) + line.text[5:] for line in lines]
    found = [_best_sequence(texts, _marked(texts, form)) for form in _NUMBERED]
    for form in _UNNUMBERED:
        marked = _marked(texts, form)
        found.append((sum(_weight(texts, *each) + 1 for each in marked.items()), marked))
    score, markers = max(found, key=lambda each: each[0])
    numbers = Counter(marker.number for marker in markers.values())
    if len(numbers) == 1 and len(markers) > 1 and None not in numbers:
        # Markdown counts on by itself.
        return {i: Marker(str(n), n, markers[i].rest) for n, i in enumerate(markers, 1)}
    return markers if score > (0 if 0 in markers else 5) else {}


def _marked(texts: list[str], form: str) -> dict[int, Marker]:
    markers = {}
    for index, found in enumerate(map(re.compile(form).match, texts)):
        if found:
            parts = found.groupdict()
            number = int(parts["number"]) if "number" in parts else None
            markers[index] = Marker(parts.get("label", ""), number, found.string[found.end() :])
    return markers


def _weight(texts: list[str], index: int, marker: Marker) -> int:
    """Above 0 when the line is likelier to begin an entry than to go on with a page or a year."""
    start = wording.start_of(marker.rest or "".join(texts[index + 1 : index + 2]))
    before = texts[index - 1] if index else ""
    is_doi = wording.is_afterword(marker.rest) and "10." in marker.rest
    return (
        (0 if is_doi else (-2, 0, 1, 2)[start])
        + (not before or wording.is_finished(before))
        - 2 * (wording.runs_on(before) or bool(re.search(r"\d\)?[:;]$", before[-3:])))
        - (not marker.rest)
        - 4 * ((marker.number or 0) > 1500)
    )


def _best_sequence(texts: list[str], markers: dict[int, Marker]) -> tuple[int, dict[int, Marker]]:
    """The markers that count upwards. A jump is possible, at a price."""
    nothing = (0, -1)
    best, best_by_number, previous = nothing, dict[int, tuple[int, int]](), {}
    for index, marker in markers.items():
        number = marker.number or 0
        options = [(best[0] - 2, best[1]), (2 if number == 1 or index == 0 else -1, -1)]
        for earlier, gain in ((number - 1, 3), (number, -1)):
            if earlier in best_by_number:
                options.append((best_by_number[earlier][0] + gain, best_by_number[earlier][1]))
        score, previous[index] = max(options)
        reached = (score + _weight(texts, index, marker), index)
        best_by_number[number] = max(reached, best_by_number.get(number, reached))
        best = max(best, reached)
    chosen, index = [], best[1]
    while index >= 0:
        chosen.append(index)
        index = previous[index]
    return best[0], {index: markers[index] for index in reversed(chosen)}
