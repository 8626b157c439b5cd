"""The scenario that times search('words')."""

import time
from statistics import median

import duckdb

from benchmarks.bench import Bench, note, print_table
from crossduck.warehouse.sqltext import literal

# From rare words to the worst case, a word that nearly every abstract holds several times.
_QUERIES = (
    "coral bleaching",
    "deep learning",
    "the effect of climate change on health in children",
    "study results analysis",
    "the",
)


def search(bench: Bench) -> None:
    """search('words') for rare and common words, on a fresh connection"""
    database = bench.baseline[0].database

    def timed(words: str) -> tuple[float, float, int]:
        with duckdb.connect(database, read_only=True) as db:
            started, cpu_started = time.perf_counter(), time.process_time()
            found = len(db.sql(f"FROM search({literal(words)})").to_arrow_table())
            return time.perf_counter() - started, time.process_time() - cpu_started, found

    rows = []
    for words in _QUERIES:
        note(f"search: {words}")
        runs = [timed(words) for _ in range(bench.repeats)]
        seconds, cpu_seconds, found = map(median, zip(*runs, strict=True))
        rows.append([words, f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{found:,.0f}"])
    header = ["Words", "Seconds", "CPU seconds", "Works found"]
    print_table(f"Search on {bench.works:,} works", header, rows)
