"""What making the tables again costs, beside the load that made them."""

import shutil

import duckdb

from benchmarks import tools
from benchmarks.bench import Bench, megabytes, note, print_table, times
from benchmarks.measure import measure, size_on_disk


def rebuild(bench: Bench) -> None:
    """the time and disk of a rebuild and of an upgrade, against the first load"""
    home, first = bench.copy_of_baseline(), bench.baseline[1]
    rows = [["load", f"{first.seconds:.1f}", *_sizes(first.peak_disk_bytes, first), times(1)]]
    for name, command in ("rebuild", ["rebuild"]), ("upgrade", ["sql", "SELECT 1"]):
        note(f"crossduck: {name}")
        if name == "upgrade":
            with duckdb.connect(home.database) as db:
                db.execute("UPDATE ops.format SET rules = rules - 1")
        held = size_on_disk(home.database)
        run = measure([tools.CROSSDUCK, *command, "--home", home.root], home=home)
        left = times(size_on_disk(home.database) / first.database_bytes)
        rows.append([name, f"{run.seconds:.1f}", *_sizes(run.peak_disk_bytes - held, first), left])
    shutil.rmtree(home.root)
    header = ["", "Seconds", "Peak disk beside the old file", "Against the database", "File left"]
    print_table("Rebuilding", header, rows)


def _sizes(peak: int, first: tools.Load) -> list[str]:
    return [megabytes(peak), times(peak / first.database_bytes)]
