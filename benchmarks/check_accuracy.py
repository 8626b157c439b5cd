"""How well `check` splits lists, keeps prose private, and tells a right DOI from a wrong one.

    python -m benchmarks.check_accuracy DATA [--half tuning] [--only PART]

DATA is the folder of `CROSSDUCK_TEST_DATA`.
"""

import argparse
import random
import re
import tempfile
import textwrap
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

import polars as pl
from rapidfuzz import fuzz, process

from benchmarks.reference_samples import deposited, json_lines, pdf_lists, pdf_strings
from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.outputs.check.descriptions import as_references, is_described
from crossduck.outputs.check.known_works import known_works
from crossduck.staging.lists.bibliographies import read_bibliography
from crossduck.staging.lists.entry import Bibliography, ListEntry, year_in
from crossduck.staging.lists.running_text.citations import words_of
from crossduck.staging.lists.running_text.lines import joined, lines_of_text
from crossduck.staging.lists.running_text.wording import has_locator
from crossduck.transforms.references.agreement import verdicts
from crossduck.transforms.references.descriptions import WORK

MARKERS = ("{}. ", "[{}] ", "{} ", "({}) ", "{}) ")
Strings = list[dict[str, str]]
# Each entry with its right DOI.
Cited = list[tuple[ListEntry, str]]


def lists_to_split(data: Path, half: int) -> dict[str, list[list[str]]]:
    lists, _ = deposited(data, half)
    return {
        "from PDFs": pdf_lists(data, half),
        "deposited, one on a line": lists,
        "deposited, wrapped": [[textwrap.fill(text, 80) for text in each] for each in lists],
    }


def splitting(lists: list[list[str]], *, is_numbered: bool) -> Counter[str]:
    """An entry is right when it has the number, letters and digits of its string, and no others."""
    counts: Counter[str] = Counter()
    for written, marker in zip(lists, cycle(MARKERS)):
        lines = (marker.format(n) * is_numbered + text for n, text in enumerate(written, 1))
        found = _read("References", *lines)
        got = {(each.key, _letters(each.text or each.remark)) for each in found.entries}
        right = sum(
            (str(n) * is_numbered, _letters(words_of(joined(lines_of_text(text))))) in got
            for n, text in enumerate(written, 1)
        )
        counts.update(entries=len(written), right=right)
        outcome = "right" if right == len(written) else "wrong"
        counts.update({f"{outcome} lists": 1, f"{outcome} lists in doubt": bool(found.doubts)})
    return counts


def leaks(lists: list[list[str]], abstracts: list[str], heading: str) -> Counter[str]:
    """Each list between abstracts. Counts the manuscripts in which their words would be sent."""
    counts: Counter[str] = Counter()
    for number, written in enumerate(lists):
        prose = [abstracts[(4 * number + n) % len(abstracts)] for n in range(4)]
        width, gap = ((80, "\n"), (100_000, "\n\n"))[number % 2]
        parts = [*prose[:3], heading, *written, prose[3]]
        found = _read(gap.join(textwrap.fill(" ".join(each.split()), width) for each in parts))
        sent = _word_runs(each.text for each in found.entries) - _word_runs(written)
        counts.update(manuscripts=1, leaking=not sent.isdisjoint(_word_runs(prose)))
    return counts


def _word_runs(texts: Iterable[str]) -> set[tuple[str, ...]]:
    words = [re.findall(r"\w+", text) for text in texts]
    return {tuple(each[n : n + 4]) for each in words for n in range(len(each) - 3)}


def _read(*lines: str) -> Bibliography:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "list").write_text("\n".join(lines), encoding="utf-8")
        try:
            return read_bibliography(Path(scratch, "list"))
        except UsageError as refusal:
            return Bibliography([], [str(refusal)])


def is_mislabelled(row: dict[str, str]) -> bool:
    """The string has a volume and pages, and its label has neither: they were aligned by title."""
    numbers = set(re.findall(r"\d+", row["reference"]))
    labelled = re.findall(r"\d+", f"{row.get('volume')} {row.get('firstPage')}")
    return bool(labelled) and numbers.isdisjoint(labelled) and has_locator(row["reference"])


def strings_and_works(strings: Strings) -> tuple[dict[str, Cited], pl.DataFrame]:
    """The records are made from the fields that PubMed Central has for each reference."""
    works = {
        row["doi"]: {
            "doi": row["doi"],
            "titles": [row.get("atitle")],
            "names": [row.get("firstAuthor")],
            "years": [*map(int, re.findall(r"\b(?:19|20)\d\d\b", row["reference"]))],
            "containers": [row.get("jtitle")],
            "volume": row.get("volume"),
            "pages": [row.get("firstPage")],
        }
        for row in strings
    }
    cited = [(ListEntry("", "", (), text=words_of(r["reference"])), r["doi"]) for r in strings]
    right = [each for each, row in zip(cited, strings, strict=True) if not is_mislabelled(row)]
    print(f"Left out as mislabelled: {len(cited) - len(right)} strings")
    return {"text from PDFs": right}, pl.DataFrame(list(works.values()), WORK)


def citations_and_works(data: Path, half: int) -> tuple[dict[str, Cited], pl.DataFrame]:
    records = json_lines(data / "citations" / "economics.jsonl.gz")
    with tempfile.TemporaryDirectory() as scratch, known_works(Home.locate(scratch)) as known:
        known.add({**record, "reference": []} for record in records)
        works = known.works(record["DOI"].lower() for record in records)
    held = set(works["doi"])
    kinds: dict[str, Cited] = {"fields": [], "fields without a title": [], "text": []}
    for reference in (each for record in records for each in record.get("reference", ())):
        doi, entry = reference.get("DOI", "").lower(), _as_entry(reference)
        if doi in held and zlib.crc32(doi.encode()) % 2 == half and is_described(entry):
            kind = "fields" if entry.title else "text" if entry.text else "fields without a title"
            kinds[kind].append((entry, doi))
    return kinds, works


def _as_entry(reference: dict[str, str]) -> ListEntry:
    if "article-title" not in reference and "unstructured" in reference:
        return ListEntry("", "", (), text=words_of(reference["unstructured"]))
    return ListEntry(
        *("", "", ()),
        title=reference.get("article-title", ""),
        authors=reference.get("author", ""),
        year=year_in(reference.get("year", "")),
        volume=reference.get("volume", ""),
        pages=reference.get("first-page", ""),
        journal=reference.get("journal-title", ""),
    )


def called_mismatch(cited: Cited, works: pl.DataFrame) -> list[bool]:
    pairs = pl.DataFrame({"id": range(len(cited)), "doi": [doi for _, doi in cited]})
    references = as_references(dict(enumerate(entry for entry, _ in cited)))
    return verdicts(pairs, references, works).sort("id")["is_another_work"].to_list()


def swaps(cited: Cited, works: pl.DataFrame) -> Iterator[tuple[str, Cited]]:
    dice, dois = random.Random(1), sorted(works["doi"])
    yield "at random", [(e, next(d for d in dice.sample(dois, 2) if d != doi)) for e, doi in cited]
    titles = {doi: (each[0] or "").lower() for doi, each in works["doi", "titles"].iter_rows()}

    def nearest(doi: str) -> str:
        near = process.extract(titles[doi], titles, scorer=fuzz.ratio, limit=2)
        return str(next(other for *_, other in near if other != doi))

    twins = {doi: nearest(doi) for doi in {doi for _, doi in cited}}
    yield "for the nearest title", [(entry, twins[doi]) for entry, doi in cited]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def print_splitting(data: Path, half: int) -> None:
    for form, lists in lists_to_split(data, half).items():
        for is_numbered in (True, False):
            counts = splitting(lists, is_numbered=is_numbered)
            share = counts["right"] / counts["entries"]
            print(f"{form}, {'' if is_numbered else 'not '}numbered: {share:.2%}", dict(counts))


def print_leaks(data: Path, half: int) -> None:
    lists, abstracts = deposited(data, half)
    for heading in ("References", ""):
        print(heading or "No heading", dict(leaks(lists, abstracts, heading)))


def print_verdicts(data: Path, half: int) -> None:
    sets = strings_and_works(pdf_strings(data, half)), citations_and_works(data, half)
    for kinds, works in sets:
        for kind, cited in kinds.items():
            print(f"{kind}: {len(cited):,} entries")
            _print_share("kept: called a mismatch", called_mismatch(cited, works), True)
            for how, swapped in swaps(cited, works):
                _print_share(f"swapped {how}: missed", called_mismatch(swapped, works), False)


def main() -> None:
    parts = {"splitting": print_splitting, "leaks": print_leaks, "verdicts": print_verdicts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--only", choices=list(parts))
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data, int(arguments.half == "held-out"))


def _print_share(name: str, outcomes: list[bool], counted: bool) -> None:
    number = outcomes.count(counted)
    print(f"  {name:<40} {number:>6,} {number / len(outcomes):>8.2%}")


if __name__ == "__main__":
    main()
