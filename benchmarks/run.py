"""Run benchmark scenarios and print their results as Markdown."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks import (
    export_scenario,
    latency_scenarios,
    load_scenarios,
    matching_scenarios,
    network_scenario,
    rebuild_scenario,
    reference_scenario,
    search_scenario,
)
from benchmarks.bench import Bench, note
from benchmarks.corpus import Corpus
from crossduck.core.errors import CrossduckError

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        load_scenarios.peers,
        load_scenarios.other_tools,
        load_scenarios.again,
        load_scenarios.cores,
        load_scenarios.steps,
        load_scenarios.funder,
        load_scenarios.dask,
        load_scenarios.layouts,
        load_scenarios.scale,
        load_scenarios.tiny,
        load_scenarios.update,
        reference_scenario.references,
        load_scenarios.growth,
        load_scenarios.files,
        rebuild_scenario.rebuild,
        latency_scenarios.startup,
        latency_scenarios.commands,
        latency_scenarios.cookbook,
        export_scenario.export,
        network_scenario.network,
        search_scenario.search,
        matching_scenarios.links,
        matching_scenarios.matching,
    )
}


def main() -> int:
    options = _options()
    cache = options.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(options.data, cache / "corpora")
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{options.works:,} works copied from {options.data.name}; {os.cpu_count()} cores, "
        f"{memory:.0f} GiB, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}."
    )
    failed = False
    with tempfile.TemporaryDirectory(prefix="run-", dir=cache) as scratch:
        bench = Bench(
            corpus,
            options.works,
            cache,
            Path(scratch),
            options.rounds,
            options.repeats,
            options.runs,
            options.peer_runs,
        )
        for name in options.scenarios:
            # A long run should not lose its other scenarios to one that fails.
            try:
                SCENARIOS[name](bench)
            except CrossduckError as error:
                note(f"{name} failed: {error}")
                failed = True
    return int(failed)


def _options() -> argparse.Namespace:
    listed = "".join(f"\n  {name:13}{scenario.__doc__}" for name, scenario in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"scenarios (or all):{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    real_data = os.environ.get("CROSSDUCK_TEST_DATA")
    data = Path(real_data, "sample-2024") if real_data else ROOT / "examples"
    parser.add_argument("scenarios", nargs="*", default=["peers"], help="default: peers")
    parser.add_argument("--data", type=Path, default=data, help="real records to copy")
    parser.add_argument("--works", type=int, default=100_000, help="size of the corpus")
    parser.add_argument("--rounds", type=int, default=30, help="update loads in growth")
    parser.add_argument("--repeats", type=int, default=5, help="runs for each short timing")
    parser.add_argument("--runs", type=int, default=3, help="runs for each long timing")
    parser.add_argument("--peer-runs", type=int, default=3, help="of those, with alexandria3k")
    parser.add_argument("--cache", type=Path, default=ROOT / ".bench", help="working folder")
    options = parser.parse_args()
    names = " ".join(options.scenarios).replace(",", " ").split()
    options.scenarios = list(SCENARIOS) if names == ["all"] else names
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario {', '.join(sorted(unknown))}; choose from:{listed}")
    if options.works < 10 or min(options.repeats, options.runs, options.peer_runs) < 1:
        parser.error("--works must be at least 10, and each number of runs at least 1")
    return options


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CrossduckError as error:
        sys.exit(str(error))
