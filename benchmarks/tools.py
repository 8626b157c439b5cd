"""Running each tool on a corpus, and checking that it loaded every work."""

import json
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import duckdb

from benchmarks.measure import Command, measure, size_on_disk
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.queries import count

HERE = Path(__file__).parent
CROSSDUCK = Path(sys.executable).with_name("crossduck")


class Load(NamedTuple):
    works: int
    seconds: float
    peak_bytes: int
    peak_disk_bytes: int
    cpu_seconds: float
    database_bytes: int
    # CPU time of the command's own process, in all and while each step ran.
    cpu: Mapping[str, float] = {}

    @property
    def rate(self) -> float:
        return self.works / self.seconds


def load_crossduck(
    source: Path,
    works: int,
    home: Home,
    variables: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
    runner: Sequence[str] = (),
) -> Load:
    """`works` is how many this load must add or change. `runner` goes before the command."""
    timings = home.root.with_name(f"{home.root.name}-timings.json")
    timings.unlink(missing_ok=True)
    variables = {"CROSSDUCK_TIMINGS_FILE": str(timings), **(variables or {})}
    command: Command = [*runner, CROSSDUCK, "load", source, "--home", home.root, *options]
    run = measure(command, variables, home=home)
    written = "works WHERE load_id = (SELECT max(load_id) FROM ops.loads)"
    _require("crossduck", _count_in_duckdb(home.database, written), works)
    return Load(works, *run, size_on_disk(home.database), json.loads(timings.read_text()))


def load_alexandria3k(
    source: Path, works: int, folder: Path, peers: Path, options: Sequence[str] = ()
) -> Load:
    database = folder / "alexandria3k.db"
    database.unlink(missing_ok=True)
    run = measure([peers / "a3k", "populate", database, "crossref", source, *options])
    with closing(sqlite3.connect(database)) as db:
        _require("alexandria3k", db.execute("SELECT count(*) FROM works").fetchone()[0], works)
    return Load(works, *run, size_on_disk(database))


def load_dlt(source: Path, works: int, folder: Path, peers: Path) -> Load:
    database = folder / "dlt.duckdb"
    command = [peers / "python", HERE / "load_with_dlt.py", source, database]
    run = measure(command, {"DLT_DATA_DIR": str(folder / "dlt")})
    _require("dlt", _count_in_duckdb(database, "crossref.works"), works)
    return Load(works, *run, size_on_disk(database))


def load_plain_duckdb(source: Path, works: int, folder: Path) -> Load:
    database = folder / "plain.duckdb"
    run = measure([sys.executable, HERE / "load_with_duckdb.py", source, database])
    _require("the DuckDB script", _count_in_duckdb(database, "works"), works)
    return Load(works, *run, size_on_disk(database))


def unpack_with_gzip(source: Path, works: int) -> Load:
    return Load(works, *measure(["gzip", "-dc", *sorted(source.iterdir())], quiet=True), 0)


def median(loads: Sequence[Load]) -> Load:
    return sorted(loads, key=lambda load: load.seconds)[len(loads) // 2]


def install_peers(folder: Path) -> Path:
    """Return the folder of programs of an environment that holds the pinned peers."""
    pins, installed = HERE / "peers.txt", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = folder / "bin" / "pip"
        subprocess.run([pip, "install", "--quiet", "-r", pins], check=True, stdout=sys.stderr)
        shutil.copy(pins, installed)
    return folder / "bin"


def _count_in_duckdb(database: Path, rows: str) -> int:
    with duckdb.connect(database, read_only=True) as db:
        return count(db, f"SELECT count(*) FROM {rows}")


def _require(tool: str, found: int, expected: int) -> None:
    if found != expected:
        raise CrossduckError(f"{tool} loaded {found:,} works of {expected:,}, so its time is void.")
