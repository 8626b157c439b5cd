"""How well `check` splits lists, and how often it calls a right DOI wrong or a wrong one right.

    python -m benchmarks.check_accuracy FOLDER [--half tuning]

FOLDER has `strings.jsonl.gz`, references as they were extracted from PDFs, and
`economics.jsonl.gz`, Crossref's records of works that cite each other. The rules were tuned on
the first half of the strings, and on the citations of half the records, chosen by hash.
"""

import argparse
import gzip
import json
import random
import re
import tempfile
import textwrap
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from rapidfuzz import fuzz, process

from crossduck.core.home import Home
from crossduck.outputs.check.descriptions import as_references, is_described
from crossduck.outputs.check.known_works import known_works
from crossduck.staging.lists.bibliographies import read_bibliography
from crossduck.staging.lists.entry import ListEntry, year_in
from crossduck.staging.lists.running_text.citations import words_of
from crossduck.staging.lists.running_text.wording import has_locator
from crossduck.transforms.references.agreement import verdicts
from crossduck.transforms.references.descriptions import WORK

LIST_LENGTH = 40
MARKERS = ("{}. ", "[{}] ", "{} ", "({}) ", "{}) ")
Strings = list[dict[str, str]]
# Each entry with its right DOI.
Cited = list[tuple[ListEntry, str]]


def _with_doi(row: dict[str, str]) -> str:
    return textwrap.fill(f"{' '.join(row['reference'].split())} https://doi.org/{row['doi']}", 80)


FORMS: dict[str, Callable[[dict[str, str]], str]] = {
    "the PDF's line breaks": lambda row: row["reference"],
    "wrapped at 80 columns, with DOIs": _with_doi,
}


def read_strings(folder: Path, half: int) -> Strings:
    """In the order of their articles, so that a list is mostly in one style."""
    rows = _lines(folder / "strings.jsonl.gz")
    return rows[len(rows) // 2 :] if half else rows[: len(rows) // 2]


def splitting(strings: Strings, form: str, *, is_numbered: bool) -> Counter[str]:
    """An entry is right when it has all the letters and digits of its string, and no others."""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "list.txt")
        for number, start in enumerate(range(0, len(strings), LIST_LENGTH)):
            rows, marker = strings[start : start + LIST_LENGTH], MARKERS[number % len(MARKERS)]
            written = [FORMS[form](row) for row in rows]
            lines = (marker.format(n) * is_numbered + text for n, text in enumerate(written, 1))
            path.write_text("References\n" + "\n".join(lines), encoding="utf-8")
            found = read_bibliography(path)
            got = {(each.key, _letters(each.text)) for each in found.entries}
            right = sum(
                (str(n) * is_numbered, _letters(words_of(" ".join(text.split())))) in got
                for n, text in enumerate(written, 1)
            )
            counts.update(entries=len(rows), right=right)
            outcome = "right" if right == len(rows) else "wrong"
            counts.update({f"{outcome} lists": 1, f"{outcome} lists in doubt": bool(found.doubts)})
    return counts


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


def citations_and_works(folder: Path, half: int) -> tuple[dict[str, Cited], pl.DataFrame]:
    records = _lines(folder / "economics.jsonl.gz")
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


def _lines(path: Path) -> list[Any]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    arguments = parser.parse_args()
    half = int(arguments.half == "held-out")
    strings = read_strings(arguments.folder, half)
    for form in FORMS:
        for is_numbered in (True, False):
            counts = splitting(strings, form, is_numbered=is_numbered)
            share = counts["right"] / counts["entries"]
            print(f"{form}, {'' if is_numbered else 'not '}numbered: {share:.2%}", dict(counts))
    for kinds, works in (strings_and_works(strings), citations_and_works(arguments.folder, half)):
        for kind, cited in kinds.items():
            print(f"{kind}: {len(cited):,} entries")
            _print_share("kept: called a mismatch", called_mismatch(cited, works), True)
            for how, swapped in swaps(cited, works):
                _print_share(f"swapped {how}: missed", called_mismatch(swapped, works), False)


def _print_share(name: str, outcomes: list[bool], counted: bool) -> None:
    number = outcomes.count(counted)
    print(f"  {name:<40} {number:>6,} {number / len(outcomes):>8.2%}")


if __name__ == "__main__":
    main()
