"""Random histories of a home, with kills: python -m tests.model --histories 10 --steps 12

After each step the home must equal a fresh one made from the same journal, and a copy that
increments keep must equal a full export.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import httpx
from typer.testing import CliRunner

import crossduck
from crossduck.cli.app import app
from crossduck.core.home import Home
from crossduck.flows.runtime.server import home_server
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.warehouse.history.journal import read_entries, standing_entries
from tests.support.analytics import on, update
from tests.support.common import query, work, write_lines
from tests.support.copies import Copy
from tests.support.history import age, assert_rebuild_agrees, watch_file
from tests.support.killing import run_until
from tests.support.matched import MATCHED, matched_at_once
from tests.support.ror import author, organization, ror
from tests.support.standin import StandIn
from tests.support.standin_index import stamp

TITLES = [
    "Sediment transport in tidal creeks of the northern estuaries",
    "Nitrogen fixation by moss on abandoned slate quarries",
    "Migration of eels through regulated lowland rivers",
    "Wave damping by kelp forests during winter storms",
    "Salt tolerance of reeds along reclaimed polder dykes",
    "Groundwater recharge beneath coastal sand dunes",
]
DOIS = [f"10.5555/{number}" for number in range(len(TITLES))]
SURNAMES = ["Okafor", "Lindqvist", "Marchetti", "Nakamura", "Dubois", "Kowalski"]
PLACES = ["University of Tidemouth", "Saltmarsh Hospital", "Marlow Observatory", "The Shed"]
FEED = """[feeds.all]\nsince = "2024-01-01"\nwhere = "title NOT LIKE 'RETRACTED%'"\n"""
CONDITIONS = ["cited_by_count > 0", "doi IN (SELECT doi FROM affiliations WHERE ror_id NOT NULL)"]
# A command is killed as soon as one of these has returned.
KILL_POINTS = [
    "crossduck.flows.writing.add_derived",
    "crossduck.warehouse.merge.merging.apply_patch",
    "crossduck.warehouse.history.journal.write_pending",
    "crossduck.warehouse.storage.publishing.swap_in",
    "crossduck.warehouse.history.journal.confirm",
]


class History:
    """Each kind of step prepares its input, and gives the command that takes it."""

    def __init__(self, folder, api, seed):
        self.folder, self.api, self.dice = folder, api, random.Random(seed)
        self.home = Home(folder / "home")
        self.home.root.mkdir(parents=True)
        self.home.settings_file.write_text(FEED)
        self.files = (folder / f"input-{number}" for number in range(10_000))
        self.copies, self.embargoes_end, self.twins = [], 0, random.Random(seed)

    def version(self, number, indexed):
        dice, other = self.dice, self.dice.randrange(len(DOIS))
        described = {"article-title": TITLES[other], "author": SURNAMES[other], "year": "2020"}
        described["journal-title"] = "Tidal Notes"
        # Now and then a work is the twin of another, and a reference fits both.
        named = self.twins.choice([number] * 4 + [(number + 1) % len(DOIS)])
        optional = {
            "update_to": update(dice.choice(DOIS), dice.choice(["retraction", "correction"])),
            "aliases": [dice.choice(DOIS)],
            "funder": [{"name": dice.choice(PLACES)}],
        }
        return work(
            DOIS[number],
            indexed=stamp(indexed),
            title=[dice.choice(["", "", "", "RETRACTED: "]) + TITLES[named]],
            author=[author(dice.choice(PLACES))[0] | {"family": SURNAMES[named]}],
            issued=on(2020),
            ISSN=["0000-0019"],
            container_title=["Tidal Notes"],
            is_referenced_by_count=dice.randrange(2),
            reference=[{"key": "a", "DOI": dice.choice(DOIS)}, {"key": "b"} | described],
            **{name: value for name, value in optional.items() if dice.random() < 0.25},
        )

    def versions(self, how_many, indexed):
        numbers = self.dice.sample(range(len(DOIS)), how_many)
        return [self.version(number, indexed()) for number in numbers]

    def load(self):
        def indexed():
            return datetime(2024, 1, 1 + self.dice.randrange(4), tzinfo=UTC)

        where = ["--where", self.dice.choice(CONDITIONS)] if self.dice.random() < 0.2 else []
        return ["load", write_lines(next(self.files), self.versions(4, indexed)), *where]

    def embargo(self):
        """It ends a moment after the copies have seen it."""
        self.embargoes_end = time.time() + 8
        start = datetime.fromtimestamp(self.embargoes_end, UTC)
        terms = {"URL": "https://creativecommons.org/licenses/by/4.0/", "content-version": "vor"}
        (record,) = self.versions(1, self.api.now)
        record["license"] = [terms | {"start": stamp(start)}]
        return ["load", write_lines(next(self.files), [record])]

    def sync(self):
        self.api.add(*self.versions(2, lambda: self.api.now() - timedelta(minutes=30)))
        return ["sync", *["--full"] * (self.dice.random() < 0.3)]

    def fetch(self):
        old, new = self.versions(2, self.api.now)
        self.api.add(new)
        self.api.aliases.clear()
        self.api.alias(old["DOI"], new["DOI"])
        return ["fetch", old["DOI"]]

    def ror(self):
        chosen = self.dice.sample(range(3), self.dice.randint(1, 3))
        records = [organization(number + 1, PLACES[number]) for number in chosen]
        if len(records) > 1:
            records += [organization(number, f"Bureau {number}") for number in range(100, 200)]
        month = self.dice.randint(1, 9)
        path = next(self.files) / f"v2.{month}-2026-0{month}-01-ror-data.json"
        return ["load", write_lines(path, [json.dumps(records)])]

    def retraction_watch(self):
        numbers = self.dice.sample(range(len(DOIS)), 3)
        listed = [(number + 1, DOIS[number], "Retraction") for number in numbers]
        if self.dice.random() < 0.7:
            last = 400 + self.dice.randrange(3)
            listed += [(number, f"10.5555/{number}", "Correction") for number in range(100, last)]
        return ["load", watch_file(next(self.files).with_suffix(".csv"), *listed)]

    def corrections(self):
        row = f"{self.dice.choice(PLACES)},{self.dice.choice(['', ror(1), ror(2)])}"
        return ["load", write_lines(next(self.files).with_suffix(".csv"), ["text,ror_id", row])]

    def remove(self):
        return ["remove", "--where", f"doi IN {self.dice.sample(DOIS, 2)}", "--yes"]

    def undo(self):
        undoable = [
            entry.load_id
            for entry in standing_entries(read_entries(self.home))
            if entry.request.command not in ("undo", "upgrade", "compact")
            and query(self.home, "FROM ops.loads WHERE load_id = ?", entry.load_id)
        ]
        return ["undo", self.dice.choice(undoable), "--yes"] if undoable else self.load()

    def compact(self):
        return ["compact", "--yes"]

    def rebuild(self):
        return ["rebuild"]

    def upgrade(self):
        """The copies begin again, from what the older rules had made."""
        age(self.home)
        with patch("crossduck.flows.upgrading.LONGEST_WAIT", timedelta()):
            self.begin_copies()
        return ["sql", "SELECT 1"]

    def begin_copies(self):
        choices = [{}, {"where": CONDITIONS[1]}, {"tables": "funding,citations,open_access"}]
        self.copies = [Copy(self.home, next(self.files), **self.dice.choice(choices))]

    def take(self, kind, is_killed):
        arguments = ["--home", str(self.home.root), *map(str, getattr(self, kind)())]
        print(*["killed:"] * is_killed, *arguments[2:], file=sys.stderr, flush=True)
        if is_killed:
            return run_until(self.home, self.dice.choice(KILL_POINTS), *arguments[2:])
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return False

    def check(self):
        """Gives the number of matched links."""
        with crossduck.connect(self.home.root) as db:
            links = set(db.sql(MATCHED).fetchall())
            assert links == matched_at_once(db)
        assert_rebuild_agrees(self.home)
        for copy in self.copies:
            copy.catch_up()
            if (wait := self.embargoes_end - time.time()) > -60:
                self.embargoes_end = 0
                time.sleep(max(0, wait))
                copy.catch_up()
            assert copy.differences() == {}
        return len(links)


KINDS = [
    *("load", "load", "sync", "sync", "fetch", "embargo", "ror", "retraction_watch"),
    *("corrections", "remove", "undo", "undo", "compact", "compact", "rebuild", "upgrade"),
]


def play(folder, api, seed, kinds):
    """Count the steps of each kind, the kills, and the matched links after each step."""
    history, tally = History(folder, api, seed), Counter()
    history.take("load", is_killed=False)
    history.begin_copies()
    for kind in kinds:
        tally["kills"] += history.take(kind, is_killed=history.dice.random() < 0.25)
        tally[kind] += 1
        tally["links"] += history.check()
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10)
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    options, tally = parser.parse_args(), Counter()
    os.environ |= {"DO_NOT_TRACK": "1", "no_proxy": "127.0.0.1"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(home_server(served := Home(folder / "server")))
        os.environ |= server.client_variables | {"PREFECT_HOME": str(served.prefect)}
        httpx.get(f"{server.api_url}/health", timeout=None, trust_env=False)
        stack.enter_context(prefect_runtime(served))
        for seed in range(options.seed, options.seed + options.histories):
            print("Seed", seed, file=sys.stderr)
            with StandIn() as api, patch.dict(os.environ, CROSSDUCK_API_URL=api.url):
                kinds = random.Random(seed).sample(KINDS * 4, options.steps)
                tally += play(folder / str(seed), api, seed, kinds)
    kills, links = tally.pop("kills", 0), tally.pop("links", 0)
    print(f"{tally.total()} steps passed, {kills} killed, {links} matched links: {dict(tally)}")


if __name__ == "__main__":
    main()
