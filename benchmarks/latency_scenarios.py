"""Scenarios that time what a person waits for: start-up, quick commands and queries."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

import duckdb
import httpx

from benchmarks.bench import Bench, note, print_table, times
from benchmarks.cookbook_answers import write_answers
from benchmarks.measure import Command, environment, measure
from benchmarks.tools import CROSSDUCK, HERE, load_crossduck
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home

_EXAMPLES = HERE.parent / "examples"
_COOKBOOK = HERE.parent / "docs" / "cookbook.md"
_HEADING_OR_QUERY = re.compile(r"^#+ ([^\n]+)|^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_SERVER_START_SECONDS = 180


def startup(bench: Bench) -> None:
    """the five example records against an empty Prefect flow"""
    works = len(list(_EXAMPLES.glob("*.json")))
    used_home, used_state = bench.new_home(), bench.new_folder()

    def load(home: Home, **variables: str) -> float:
        return load_crossduck(_EXAMPLES, works, home, variables).seconds

    def empty_flow(state: Path, *modules: str, **variables: str) -> float:
        variables |= {
            "PREFECT_HOME": str(state),
            "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "true",
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": str(_SERVER_START_SECONDS),
        }
        return measure([sys.executable, HERE / "empty_flow.py", *modules], variables).seconds

    note("start-up without a server")
    rows = [
        _compared(
            "no server, very first run", 1, partial(load, used_home), lambda: empty_flow(used_state)
        ),
        _compared(
            "no server",
            bench.repeats,
            lambda: load(bench.new_home(prefect_state_of=used_home)),
            lambda: empty_flow(used_state),
        ),
    ]
    note("start-up with a server")
    libraries = ("great_expectations", "polars", "duckdb")
    with _prefect_server(used_state) as url:
        rows.append(
            _compared(
                "a server runs; the flow imports Great Expectations, polars and duckdb",
                bench.repeats,
                lambda: load(bench.new_home(), PREFECT_API_URL=url),
                lambda: empty_flow(used_state, *libraries, PREFECT_API_URL=url),
            )
        )
    print_table("Start-up", ["", "Five records, seconds", "Empty flow, seconds", "Ratio"], rows)


def commands(bench: Bench) -> None:
    """--help, sql and status against importing duckdb and polars"""
    at_home: Command = ["--home", bench.baseline[0].root]
    arguments: dict[str, Command] = {
        "--help": ["--help"],
        "sql": ["sql", "SELECT count(*) FROM works", *at_home],
        "status": ["status", *at_home],
    }
    imports = partial(_seconds, [sys.executable, "-c", "import duckdb, polars"])
    rows = [
        _compared(f"`{name}`", bench.repeats, partial(_seconds, [CROSSDUCK, *given]), imports)
        for name, given in arguments.items()
    ]
    print_table("Quick commands", ["", "Seconds", "Imports alone, seconds", "Ratio"], rows)


def cookbook(bench: Bench) -> None:
    """each query of the cookbook, on a fresh connection"""
    home, answers = bench.copy_of_baseline(), bench.new_folder() / "answers.jsonl"
    load_crossduck(answers, write_answers(home.database, bench.works // 100, answers), home)
    rows = []
    for heading, query in cookbook_queries(_COOKBOOK.read_text()):
        with duckdb.connect(home.database, read_only=True) as db:
            note(heading)
            started = time.perf_counter()
            count = len(db.sql(query).to_arrow_table())
            rows.append([heading, f"{time.perf_counter() - started:.2f}", f"{count:,}"])
    shutil.rmtree(home.root)
    print_table(f"Cookbook on {bench.works:,} works", ["Query", "Seconds", "Rows"], rows)


def cookbook_queries(markdown: str) -> Iterator[tuple[str, str]]:
    heading = ""
    for title, language, code in _HEADING_OR_QUERY.findall(markdown):
        heading = title or heading
        if language == "sql":
            yield heading, code


def _seconds(command: Command) -> float:
    return measure(command).seconds


def _compared(
    name: str, repeats: int, ours: Callable[[], float], reference: Callable[[], float]
) -> list[str]:
    """Medians of runs taken in turns, so that a slow spell of the machine hits both sides."""
    pairs = [(ours(), reference()) for _ in range(repeats)]
    own, other = (median(side) for side in zip(*pairs, strict=True))
    return [name, f"{own:.2f}", f"{other:.2f}", times(own / other)]


@contextmanager
def _prefect_server(state: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}/api"
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--port", str(port)]
    with (state / "server.log").open("wb") as log:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1"],
            env=environment({"PREFECT_HOME": str(state), "PREFECT_API_URL": url}),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + _SERVER_START_SECONDS
        while not _answers(f"{url}/health"):
            if server.poll() is not None or time.monotonic() > deadline:
                said = (state / "server.log").read_text()[-3000:]
                raise CrossduckError(f"Prefect's server did not start:\n{said}")
            time.sleep(0.5)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
