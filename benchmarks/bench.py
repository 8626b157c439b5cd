"""What the scenarios share: the corpus, scratch homes, and the way results are printed."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.tools import Load, load_crossduck
from crossduck.core.home import Home


@dataclass
class Bench:
    corpus: Corpus
    works: int
    # Kept from run to run.
    cache: Path
    # Removed after the run.
    scratch: Path
    rounds: int
    repeats: int
    # Runs of a long timing, of which the median counts.
    runs: int = 3

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def new_home(self, *, prefect_state_of: Home | None = None) -> Home:
        """The first load in a home also sets up Prefect's database, unless it is given one."""
        home = Home(self.new_folder())
        if prefect_state_of and prefect_state_of.prefect.exists():
            shutil.copytree(prefect_state_of.prefect, home.prefect)
        return home

    @cached_property
    def baseline(self) -> tuple[Home, Load]:
        """All the works loaded from shards into an empty home, once for all scenarios."""
        home, source = self.new_home(), self.corpus.shards(self.works)
        note(f"crossduck: {source.name}")
        return home, load_crossduck(source, self.works, home)

    def copy_of_baseline(self) -> Home:
        home = self.new_home()
        shutil.copytree(self.baseline[0].root, home.root, dirs_exist_ok=True)
        # Or the next load's commit would pay for flushing this copy.
        os.sync()
        return home

    def load_once(
        self,
        source: Path,
        works: int,
        home: Home | None = None,
        variables: Mapping[str, str] | None = None,
        options: Sequence[str] = (),
    ) -> Load:
        """Load into a home, by default an empty one, and delete it to spare the disk."""
        note(f"crossduck: {source.name}")
        home = home or self.new_home()
        load = load_crossduck(source, works, home, variables, options)
        shutil.rmtree(home.root)
        return load


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(f"\n## {title}\n\n{table}", flush=True)


def print_loads(title: str, loads: Mapping[str, Load]) -> None:
    """Every load is compared with the first."""
    first = next(iter(loads.values()))
    header = [
        "",
        "Works",
        "Seconds",
        "Works/s",
        "Time per work",
        "Peak memory",
        "Database",
        "Peak disk",
    ]
    rows = [
        [
            name,
            f"{load.works:,}",
            f"{load.seconds:.1f}",
            f"{load.rate:,.0f}",
            times(first.rate / load.rate),
            f"{megabytes(load.peak_bytes)} ({times(load.peak_bytes / max(first.peak_bytes, 1))})",
            megabytes(load.database_bytes),
            times(load.peak_disk_bytes / load.database_bytes) if load.peak_disk_bytes else "",
        ]
        for name, load in loads.items()
    ]
    print_table(title, header, rows)
    _print_stages(title, {name: load for name, load in loads.items() if load.stages})


def _print_stages(title: str, loads: Mapping[str, Load]) -> None:
    def cell(load: Load, stage: str) -> str:
        seconds = load.stages.get(stage, 0)
        return f"{seconds:.1f} ({seconds / sum(load.stages.values()):.0%})"

    stages = dict.fromkeys(stage for load in loads.values() for stage in load.stages)
    rows = [[stage, *(cell(load, stage) for load in loads.values())] for stage in stages]
    print_table(f"{title}: seconds by stage, summed over tasks", ["Stage", *loads], rows)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"
