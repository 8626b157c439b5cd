"""What the scenarios share: the corpus, scratch homes, and the way results are printed."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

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
    # Runs of alexandria3k, which are far longer.
    peer_runs: int = 3

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def new_home(self, *, prefect_state_of: Home | None = None) -> Home:
        """The first load in a home also sets up Prefect's database, unless it is given one."""
        home = Home(self.new_folder())
        if prefect_state_of and prefect_state_of.prefect.exists():
            shutil.copytree(prefect_state_of.prefect, home.prefect)
        return home

    def used_home(self) -> Home:
        """One that has run once, and holds no work."""
        return self.new_home(prefect_state_of=self._first_home)

    @cached_property
    def _first_home(self) -> Home:
        load_crossduck(self.corpus.shards(10), 10, home := self.new_home())
        return home

    @cached_property
    def baseline(self) -> tuple[Home, Load]:
        """All the works loaded from shards, once for all scenarios."""
        home, source = self.used_home(), self.corpus.shards(self.works)
        return home, _load(source, self.works, home)

    def copy_of(self, original: Home) -> Home:
        home = self.new_home()
        shutil.copytree(original.root, home.root, dirs_exist_ok=True)
        return home

    def copy_of_baseline(self) -> Home:
        return self.copy_of(self.baseline[0])

    def load_once(
        self,
        source: Path,
        works: int,
        home: Home | None = None,
        variables: Mapping[str, str] | None = None,
        options: Sequence[str] = (),
        runner: Sequence[str] = (),
    ) -> Load:
        """Load into a home, by default an empty one, and delete it to spare the disk."""
        home = home or self.used_home()
        load = _load(source, works, home, variables, options, runner)
        shutil.rmtree(home.root)
        return load


def _load(source: Path, *arguments: Any) -> Load:
    # Or its commit would pay for flushing what was written before.
    os.sync()
    load = load_crossduck(source, *arguments)
    note(f"crossduck: {source.name} in {load.seconds:.1f} s")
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
        "CPU-seconds",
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
            f"{load.cpu_seconds:.1f}",
            f"{load.rate:,.0f}",
            times(first.rate / load.rate),
            megabytes(load.peak_bytes),
            megabytes(load.database_bytes),
            times(load.peak_disk_bytes / load.database_bytes) if load.peak_disk_bytes else "",
        ]
        for name, load in loads.items()
    ]
    print_table(title, header, rows)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"
