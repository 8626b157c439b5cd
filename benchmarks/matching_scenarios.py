"""The scenarios that measure how well and how fast names are matched to ROR.

They read the folder organisations/ in CROSSDUCK_TEST_DATA: ROR's dump as ror-v2.json.gz, and
labelled files with the columns text and ror_ids, named affiliations*.csv and funders*.csv.
"""

import csv
import gzip
import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from benchmarks.bench import Bench, megabytes, note, print_table
from benchmarks.measure import Measurement, measure
from benchmarks.tools import CROSSDUCK, Load
from crossduck.core.errors import CrossduckError
from crossduck.derived.making import derive_in_place
from crossduck.transforms.matching.matcher import Matcher
from crossduck.transforms.registries.ror import flatten_ror
from crossduck.warehouse.schema.creation import create_tables

DUMP = "ror-v2.json.gz"


class Part(NamedTuple):
    name: str
    role: str
    is_held_out: bool
    labels: dict[str, set[str]]


class Accuracy(NamedTuple):
    """Counted over pairs of string and id."""

    strings: int
    precision: float
    recall: float


def held_out(labels: dict[str, set[str]]) -> set[str]:
    """The strings of two organisations in five. Look at no error among these.

    Organisations that share a string go together, so that none is in both parts.
    """
    groups: dict[str, set[str]] = {}
    for ror_ids in labels.values():
        group = ror_ids.union(*(groups.get(ror_id, ()) for ror_id in ror_ids))
        groups.update(dict.fromkeys(group, group))
    keys = {text: min(groups[min(ids)]) if ids else text for text, ids in labels.items()}
    return {text for text in keys if hashlib.sha256(keys[text].encode()).digest()[0] % 5 >= 3}


def accuracy_of(labels: dict[str, set[str]], answers: pl.DataFrame) -> Accuracy:
    found = {text: set(ids or ()) for text, ids in answers.select("text", "ror_ids").iter_rows()}
    right = sum(len(ids & found[text]) for text, ids in labels.items())
    given = sum(len(found[text]) for text in labels)
    wanted = sum(map(len, labels.values()))
    return Accuracy(len(labels), right / max(given, 1), right / max(wanted, 1))


def labelled(folder: Path) -> Iterator[Part]:
    """The held-out and tuning parts of each labelled set. The sets of one role are split as one."""
    for role, pattern in (("affiliation", "affiliations*.csv"), ("funder", "funders*.csv")):
        sets = {}
        for path in sorted(folder.glob(pattern)):
            with path.open(encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file)
                sets[path.stem] = {row["text"]: set(row["ror_ids"].split()) for row in rows}
        held = held_out({text: ids for labels in sets.values() for text, ids in labels.items()})
        for name, labels in sets.items():
            for is_held_out in (True, False):
                chosen = {t: ids for t, ids in labels.items() if (t in held) == is_held_out}
                yield Part(name, role, is_held_out, chosen)


def accuracies(matcher: Matcher, folder: Path) -> Iterator[tuple[Part, Accuracy]]:
    for part in labelled(folder):
        answers = matcher.match(pl.DataFrame({"role": part.role, "text": list(part.labels)}))
        yield part, accuracy_of(part.labels, answers)


def links(bench: Bench) -> None:
    """precision and recall of matching affiliations and funder names to ROR"""
    rows = [
        [
            part.name,
            "held out" if part.is_held_out else "tuning",
            *(f"{found.strings:,}", f"{found.precision:.1%}", f"{found.recall:.1%}"),
        ]
        for part, found in accuracies(Matcher(registry_in(_folder())), _folder())
    ]
    print_table("Matching", ["Set", "Part", "Strings", "Precision", "Recall"], rows)


def matching(bench: Bench) -> None:
    """new strings matched a second, and the time and memory of loading ROR"""
    home = bench.copy_of_baseline()
    note(f"crossduck: {DUMP}")
    load = measure([CROSSDUCK, "load", _folder() / DUMP, "--home", home.root])
    with duckdb.connect(home.database, read_only=True) as db:
        registry = db.sql("FROM organizations").pl()
        names = db.sql("SELECT role, text FROM ops.name_matches ORDER BY hash(text)").pl()
    clocks = [(time.perf_counter(), time.process_time())]
    matcher = Matcher(registry)
    clocks.append((time.perf_counter(), time.process_time()))
    matcher.match(names)
    clocks.append((time.perf_counter(), time.process_time()))
    rows = []
    for clock, (started, indexed, matched) in zip(
        ("Elapsed", "CPU"), zip(*clocks, strict=True), strict=True
    ):
        rates = (f"{names.height / (matched - since):,.0f}" for since in (indexed, started))
        rows.append([clock, f"{indexed - started:.1f}", f"{matched - indexed:.1f}", *rates])
    header = ["Time", "Indexing ROR, s", "Matching, s", "Strings/s", "With indexing"]
    print_table(f"Matching {names.height:,} new strings", header, rows)
    works = bench.baseline[1]
    loads: dict[str, Load | Measurement] = {
        "ROR, with matching": load,
        f"{works.works:,} works": works,
    }
    rows = [[name, f"{r.seconds:.1f}", megabytes(r.peak_bytes)] for name, r in loads.items()]
    print_table("Loading ROR", ["Load", "Seconds", "Peak memory"], rows)


def _folder() -> Path:
    folder = Path(os.environ.get("CROSSDUCK_TEST_DATA", ""), "organisations")
    if not (folder / DUMP).exists():
        raise CrossduckError(f"Set CROSSDUCK_TEST_DATA to a folder with organisations/{DUMP}.")
    return folder


def registry_in(folder: Path) -> pl.DataFrame:
    records = json.loads(gzip.decompress((folder / DUMP).read_bytes()))
    with duckdb.connect() as db:
        create_tables(db)
        db.register("dump", flatten_ror(records, [DUMP] * len(records)).to_arrow())
        db.execute("INSERT INTO ror_records BY NAME FROM dump")
        derive_in_place(db)
        return pl.DataFrame(db.sql("FROM organizations").pl())
