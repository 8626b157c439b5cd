"""The scenario that compares a full export with the least that could be done."""

import shutil
import sys
from statistics import median

from benchmarks.bench import Bench, megabytes, note, print_table, times
from benchmarks.measure import Command, measure, size_on_disk
from benchmarks.tools import CROSSDUCK, HERE
from crossduck.outputs.export.catalog import FOR_ANALYSTS


def export(bench: Bench) -> None:
    """a full export, against a plain COPY of the same tables and views"""
    home, folder = bench.baseline[0], bench.new_folder()
    names = [table.name for table in FOR_ANALYSTS]
    commands: dict[str, Command] = {
        "plain COPY": [sys.executable, HERE / "copy_with_duckdb.py", home.database, folder, *names],
        "crossduck export": [CROSSDUCK, "export", folder, "--home", home.root],
    }
    runs: dict[str, list[tuple[float, int, int]]] = {name: [] for name in commands}
    for _ in range(bench.runs):
        for name, command in commands.items():
            note(name)
            run = measure(command)
            runs[name].append((run.seconds, size_on_disk(folder), run.peak_bytes))
            shutil.rmtree(folder)
            folder.mkdir()
    medians = {name: [*map(median, zip(*each, strict=True))] for name, each in runs.items()}
    plain_seconds, plain_size, _ = medians["plain COPY"]
    rows = [
        [
            name,
            f"{seconds:.1f} ({times(seconds / plain_seconds)})",
            f"{megabytes(int(size))} ({times(size / plain_size)})",
            megabytes(int(peak)),
        ]
        for name, (seconds, size, peak) in medians.items()
    ]
    print_table(f"Export of {bench.works:,} works", ["", "Seconds", "Size", "Peak memory"], rows)
