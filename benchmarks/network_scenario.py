"""The scenario that times each kind of network."""

import os
from pathlib import Path

from benchmarks.bench import Bench, megabytes, note, print_table
from benchmarks.matching_scenarios import DUMP
from benchmarks.measure import measure
from benchmarks.tools import CROSSDUCK
from crossduck.outputs.network.kinds import KINDS


def network(bench: Bench) -> None:
    """each kind of network as a map; those of places only if CROSSDUCK_TEST_DATA has ROR"""
    home, kinds = bench.baseline[0], list(KINDS)
    dump = Path(os.environ.get("CROSSDUCK_TEST_DATA", ""), "organisations", DUMP)
    if dump.exists():
        note(f"crossduck: {DUMP}")
        home = bench.copy_of_baseline()
        measure([CROSSDUCK, "load", dump, "--home", home.root])
    else:
        kinds = [kind for kind in kinds if KINDS[kind].nodes in ("works", "funders")]
    rows = []
    for kind in kinds:
        note(f"network: {kind}")
        file = bench.new_folder() / "map.html"
        run = measure([CROSSDUCK, "network", file, "--kind", kind, "--home", home.root])
        rows.append([kind, f"{run.seconds:.1f}", megabytes(run.peak_bytes)])
    print_table(f"Networks of {bench.works:,} works", ["Kind", "Seconds", "Peak memory"], rows)
