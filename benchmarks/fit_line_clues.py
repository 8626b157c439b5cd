"""Fits the weights by which a list without numbers is cut into entries: a logistic regression.

    python -m benchmarks.fit_line_clues DATA

DATA is the folder of `CROSSDUCK_TEST_DATA`. Only the tuning halves are read.
"""

import json
import random
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.reference_samples import deposited, pdf_lists, pdf_strings
from crossduck.staging.lists.doi_spellings import begins_with_doi
from crossduck.staging.lists.running_text.clues import WEIGHTS_FILE, clues
from crossduck.staging.lists.running_text.lines import lines_of_text

_UNTITLED = (
    "{jtitle} {volume}, {firstPage} ({year})",
    "{jtitle} {year};{volume}:{firstPage}.",
    "{jtitle} {year}, {volume}, {firstPage}.",
    "{firstAuthor} et al., {jtitle} {volume} ({year}) {firstPage}",
)
_RAREST_CLUE, _PENALTY, _STEPS = 15, 1.0, 12


def documents(data: Path) -> Iterator[list[str]]:
    """Each as its passages. Some have a heading before the list, and prose around it."""
    dice = random.Random(1)
    yield from pdf_lists(data, 0)
    yield from _without_titles(pdf_strings(data, 0), dice)
    lists, abstracts = deposited(data, 0)
    for texts in lists:
        prose = [". ".join(each.split(". ")[:2]) + "." for each in dice.sample(abstracts, 2)]
        heading = " ".join(dice.choice(abstracts).split()[: dice.randint(1, 4)]).title()
        passages = [dice.choice([prose[0], heading]), *texts[:25], prose[1]]
        width = dice.choice([50, 65, 80, 80, 100, 120, 10_000])
        yield [textwrap.fill(each, width, break_long_words=False) for each in passages]


def _without_titles(rows: list[dict[str, str]], dice: random.Random) -> Iterator[list[str]]:
    """Hardly any of the real lists is in such a style."""
    full = [row for row in rows if row.keys() >= {"jtitle", "volume", "firstPage", "firstAuthor"}]
    for style in _UNTITLED:
        yield [style.format(**row, year=dice.randint(1950, 2025)) for row in dice.sample(full, 150)]


def examples(passages: list[str]) -> Iterator[tuple[list[str], bool]]:
    lines: list[str] = []
    starts = set()
    for passage in passages:
        starts.add(len(lines))
        lines += [line.text for line in lines_of_text(passage)]
    first = 0
    for index in range(1, len(lines)):
        if not begins_with_doi(lines[index]):
            yield clues(lines, first, index), index in starts
        first = index if index in starts else first


def fit(found: list[tuple[list[str], bool]]) -> dict[str, float]:
    """By Newton's method, with a ridge penalty."""
    counts = Counter(clue for seen, _ in found for clue in seen)
    names = sorted(clue for clue, count in counts.items() if count >= _RAREST_CLUE)
    column = {name: number for number, name in enumerate(names)}
    seen = np.zeros((len(found), len(names)), np.float32)
    for row, (its_clues, _) in enumerate(found):
        seen[row, [column[clue] for clue in its_clues if clue in column]] = 1
    begins = np.array([is_start for _, is_start in found])
    weights = np.zeros(len(names), np.float32)
    for _ in range(_STEPS):
        chance = 1 / (1 + np.exp(-seen @ weights))
        curvature = (seen.T * (chance * (1 - chance))) @ seen + _PENALTY * np.eye(len(names))
        weights -= np.linalg.solve(curvature, seen.T @ (chance - begins) + _PENALTY * weights)
    print(f"{np.sum((seen @ weights > 0) != begins):,} of {len(found):,} lines are misjudged.")
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


if __name__ == "__main__":
    fitted = fit([each for passages in documents(Path(sys.argv[1])) for each in examples(passages)])
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=0) + "\n", encoding="utf-8")
