"""False alarms and misses of `check`, on real references with their DOIs kept, swapped and removed.

    python -m benchmarks.check_accuracy HOME [--half tuning]

Few references cite a work that is in a sample too. For the others, another work's reference to the
same DOI stands in for the record. DOIs are halved by their hash; only one half is for tuning.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz, process

from crossduck.core.home import Home
from crossduck.outputs.check.agreement import Work, best_match, is_another_work, is_comparable
from crossduck.outputs.check.known_works import known_works
from crossduck.staging.lists.doi_spellings import holds_doi
from crossduck.staging.lists.entry import ListEntry
from crossduck.warehouse.queries import records
from crossduck.warehouse.storage.access import reading

_REFERENCES = """
    SELECT * FROM work_references
    WHERE cited_doi_source IN ('crossref', 'publisher')
        AND (article_title IS NOT NULL OR unstructured IS NOT NULL)
        AND md5_number(cited_doi) % 2 = ?
    ORDER BY cited_doi, article_title IS NULL OR author IS NULL, doi, position
"""
Pairs = list[tuple[ListEntry, Work]]


def pairs_by_kind(home: Home, half: int) -> dict[str, Pairs]:
    with reading(home) as db:
        references = records(db, _REFERENCES, half)
    with known_works(home) as known:
        works = known.works({each["cited_doi"] for each in references})
    stand_ins: dict[str, tuple[str, Work]] = {}
    kinds: dict[str, Pairs] = defaultdict(list)
    for each in references:
        doi = each["cited_doi"]
        if doi in works:
            source, work = "records", works[doi]
        elif doi in stand_ins and stand_ins[doi][0] != each["doi"]:
            source, work = "other references", stand_ins[doi][1]
        else:
            if each["article_title"] and each["author"] and each["year"]:
                stand_ins.setdefault(doi, (each["doi"], _as_work(each)))
            continue
        entry = _as_entry(each)
        if is_comparable(entry):
            kinds[f"{'fields' if entry.title else 'text'} against {source}"].append((entry, work))
        if entry.title:
            bare = replace(entry, volume="", pages="")
            kinds[f"title, author and year against {source}"].append((bare, work))
    return dict(sorted(kinds.items()))


def _as_entry(row: dict[str, str]) -> ListEntry:
    entry = ListEntry(row["key"], row["cited_doi"], (row["cited_doi"],))
    if not row["article_title"]:
        words = (word for word in row["unstructured"].split() if not holds_doi(word))
        return replace(entry, text=" ".join(words))
    return replace(
        entry,
        title=row["article_title"],
        authors=row["author"] or "",
        year=int(row["year"]) if row["year"] else None,
        volume=row["volume"] or "",
        pages=row["first_page"] or "",
    )


def _as_work(row: dict[str, str]) -> Work:
    return Work(
        doi=row["cited_doi"],
        type=None,
        titles=[row["article_title"]],
        subtitle=None,
        container=row["journal_title"],
        names=[row["author"]],
        years=[int(row["year"])],
        volume=row["volume"],
        pages=[row["first_page"]] if row["first_page"] else [],
    )


def trials(pairs: Pairs, pool: list[Work]) -> Iterator[tuple[str, bool, ListEntry, Work | None]]:
    """Each trial's name, whether its event occurred, and what was compared."""
    dice, titles = random.Random(1), [" ".join(work.titles[:1]).lower() for work in pool]
    for entry, work in pairs:
        yield "kept: called a mismatch", is_another_work(entry, work), entry, work
        wanted = " ".join(work.titles[:1]).lower()
        near = [pool[i] for *_, i in process.extract(wanted, titles, scorer=fuzz.ratio, limit=6)]
        near = [each for each in near if each.doi != work.doi]
        other = next(each for each in dice.sample(pool, 2) if each.doi != work.doi)
        yield "swapped at random: missed", not is_another_work(entry, other), entry, other
        yield (
            "swapped for the nearest title: missed",
            not is_another_work(entry, near[0]),
            entry,
            near[0],
        )
        found = best_match(entry, [work, *near])
        yield "removed: suggested rightly", found is work, entry, work
        yield "removed: suggested wrongly", found not in (None, work), entry, found
        found = best_match(entry, near)
        yield "removed, and the work too: suggested", found is not None, entry, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    arguments = parser.parse_args()
    kinds = pairs_by_kind(Home.locate(arguments.home), int(arguments.half == "held-out"))
    pool = list({work.doi: work for pairs in kinds.values() for _, work in pairs}.values())
    for kind, pairs in kinds.items():
        counts: Counter[str] = Counter()
        for name, occurred, *_ in trials(pairs, pool):
            counts[name] += occurred
        print(f"{kind}: {len(pairs):,} entries")
        for name, number in counts.items():
            print(f"  {name:<40} {number:>6,} {number / len(pairs):>8.2%}")


if __name__ == "__main__":
    main()
