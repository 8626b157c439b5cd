"""Kill loads, syncs, rebuilds and upgrades at seeded random moments: make drill

After each SIGKILL the tables must be wholly as before or wholly as after, and the same command
must then finish the job and leave nothing behind.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import duckdb
import httpx
import psutil

from benchmarks.corpus import Corpus
from crossduck.core.home import Home
from crossduck.flows.runtime.server import home_server
from crossduck.warehouse.storage.access import open_reader, reading
from crossduck.warehouse.tables import DATA_TABLES, DERIVED_TABLES
from tests.support.common import EXAMPLES, cli_command, real_records
from tests.support.history import age
from tests.support.killing import WARM, run_command
from tests.support.standin import StandIn

# A cold load is a whole command with a Prefect server of its own.
KINDS = ["load", "large load", "load beside a reader", "sync", "rebuild", "upgrade"] * 2
KINDS += ["cold load"]
# How often a kill is aimed at each.
STAGES = {"staging": 1, "shards": 5, "merge": 4}


class Command:
    def __init__(self, home, kind, arguments):
        self.home, self.started = home, time.monotonic()
        self.errors = home.root.with_name("errors")
        self.errors.write_text("")
        command = cli_command(home, *arguments)
        large = {"CROSSDUCK_LOAD_DRAFT_MEGABYTES": "1"} if kind == "large load" else {}
        if kind == "cold load":
            own = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
            with self.errors.open("w") as errors:
                process = subprocess.Popen(
                    command, env=own, stdout=subprocess.DEVNULL, stderr=errors
                )
            self.exit_code = process.poll
        else:
            process = WARM.Process(target=run_command, args=(command[3:], os.environ | large))
            process.start()
            self.exit_code = lambda: process.exitcode
        self.process = process

    def has_shards(self):
        return any(self.home.shards.glob("*")) or any(Home(self.home.replay).shards.glob("*"))

    def is_merging(self):
        return (self.home.scratch / f"merging-{self.process.pid}").exists()

    def wait(self, until=lambda: False):
        while self.exit_code() is None and not until():
            assert time.monotonic() - self.started < 600, "the command hangs"
            time.sleep(0.002)
        return time.monotonic() - self.started

    def finish(self):
        seconds = self.wait()
        assert self.exit_code() == 0, self.errors.read_text()
        return seconds


def digest(home, kind):
    """A sync's rerun is a further sighting of the feed's works, so that column may move."""
    skipped = "last_seen_load_id" if kind == "sync" else ""
    parts = (
        f"(SELECT (count(*), bit_xor(hash(t))) FROM "
        f"(SELECT COLUMNS(lambda c: c <> '{skipped}') FROM {table.name}) AS t)"
        for table in (*DATA_TABLES, *DERIVED_TABLES)
    )
    with reading(home) as db:
        return db.sql(f"SELECT {', '.join(parts)}").fetchall()


def fresh_home(base, kind):
    home = Home(base.root.with_name("trial"))
    shutil.rmtree(home.root, ignore_errors=True)
    if kind == "large load":
        # Only a load that outgrows its warehouse is built in a draft.
        base = Home(base.root.with_name("small"))
    shutil.copytree(base.root, home.root)
    # So that before and after differ, in tables written early and late.
    edits = "UPDATE works SET title = NULL; DELETE FROM work_issns"
    if kind == "upgrade":
        age(home, edits)
    if kind == "rebuild":
        with duckdb.connect(home.database) as db:
            db.execute(edits)
    return home


def neighbour(home, kind):
    return open_reader(home) if kind == "load beside a reader" else nullcontext()


def calibrate(base, kind, arguments):
    """The tables before and after an unharmed run, and the seconds of each of its stages."""
    home = fresh_home(base, kind)
    before = digest(home, kind)
    with neighbour(home, kind):
        run = Command(home, kind, arguments)
        until_shards = run.wait(run.has_shards)
        until_merge = run.wait(run.is_merging)
        merge = run.wait(lambda: not run.is_merging()) - until_merge
        run.finish()
    after = digest(home, kind)
    assert before != after
    seconds = {"staging": until_shards, "shards": until_merge - until_shards, "merge": merge}
    return before, after, seconds


def kill_once(base, kind, arguments, calibration, dice):
    """Give the stage and the state that the kill left; None if the command won the race."""
    before, after, seconds = calibration
    home, aim = fresh_home(base, kind), dice.choices(list(STAGES), STAGES.values())[0]
    with neighbour(home, kind):
        run = Command(home, kind, arguments)
        begun = {"staging": lambda: True, "shards": run.has_shards, "merge": run.is_merging}
        run.wait(begun[aim])
        deadline = time.monotonic() + dice.uniform(0, seconds[aim])
        run.wait(lambda: time.monotonic() > deadline)
        try:
            children = psutil.Process(run.process.pid).children(recursive=True)
        except psutil.NoSuchProcess:
            children = []
        run.process.kill()
        run.wait()
    if run.exit_code() == 0:
        return None
    stage = "merge" if aim == "merge" or run.is_merging() else "staging"
    if stage == "staging" and run.has_shards():
        stage = "shards"
    left = digest(home, kind)
    assert left in (before, after), "the tables are neither as before nor as after"
    Command(home, kind, arguments).finish()
    assert digest(home, kind) == after, "the rerun gave other tables"
    litter = [p for p in (home.root / "work").rglob("*") if p.is_file() and p.name != "lock"]
    litter += [*home.raw.rglob(".*"), *home.raw.rglob("*.pending"), *home.root.glob("*.wal")]
    assert not litter, f"left behind after {kind}: {litter[:3]}"
    alive = [child for child in children if child.is_running() and child.status() != "zombie"]
    assert not alive, f"still running: {alive}"
    return stage, "before" if left == before else "after"


def drill(folder, data, works, kills, seed):
    corpus = Corpus(data, folder / "corpus")
    first, update = corpus.shards(works, 4), corpus.changed(works * 2, works)
    base, dice, tally = Home(folder / "base"), random.Random(seed), Counter()
    with StandIn() as api, home_server(Home(folder / "server")) as server:
        api.add(*real_records(update.parent, [update.name]))
        os.environ |= {
            "CROSSDUCK_API_URL": api.url,
            "CROSSDUCK_LOAD_SHARD_MEGABYTES": str(works * 0.004),
            "DO_NOT_TRACK": "1",
            **server.client_variables,
            "PREFECT_HOME": str(folder / "server" / "prefect"),
        }
        httpx.get(f"{server.api_url}/health", timeout=None, trust_env=False).raise_for_status()
        Command(base, "cold load", ["load", first]).finish()
        Command(Home(folder / "small"), "load", ["load", EXAMPLES]).finish()
        base.settings_file.write_text('[feeds.all]\nsince = "2000-01-01"\n')
        commands = {kind: ["load", update] if "load" in kind else [kind] for kind in KINDS}
        commands["upgrade"] = ["sql", "SELECT 1"]
        Command(fresh_home(base, "load"), "load", commands["load"]).finish()
        calibrations = {kind: calibrate(base, kind, commands[kind]) for kind in commands}
        while (done := tally.total()) < kills:
            kind = KINDS[done % len(KINDS)]
            if outcome := kill_once(base, kind, commands[kind], calibrations[kind], dice):
                tally[kind, *outcome] += 1
                print(done + 1, kind, *outcome, file=sys.stderr, flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=EXAMPLES, help="real records to copy")
    parser.add_argument("--works", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tally = drill(Path(folder), options.data, options.works, options.kills, options.seed)
    stages = "Before the first shard | With shards written | In the merge"
    print(f"| Command | {stages} | Left as before | Left as after |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in dict.fromkeys(KINDS):
        cells = [
            sum(n for key, n in tally.items() if key[0] == kind and word in key[1:])
            for word in ("staging", "shards", "merge", "before", "after")
        ]
        print(f"| {kind} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
