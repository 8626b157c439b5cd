"""Keep a small home of the current format: python -m tests.keep_home

Run it once for each format, before that format is released. test_formats.py opens them all.
"""

import json
import os
import tarfile
import tempfile
from pathlib import Path

import duckdb

import crossduck
from crossduck.core.home import Home
from crossduck.core.settings import Watch
from crossduck.flows.compact import compact
from crossduck.flows.remove import remove
from crossduck.outputs.notify.watches import add_watch
from crossduck.warehouse.schema.stamp import FORMAT_VERSION
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.tables import DATA_TABLES
from tests.support.common import EXAMPLES, indexed_on, work, write_lines
from tests.support.history import HOMES, WATCH_HEADER
from tests.support.ror import author, organization, ror

PARTS = ("crossref.duckdb", "raw", "crossduck.toml", "feeds", "notify", "expected.json")
# The variable that holds the watch's address. It is not set while the home is made.
ADDRESS = "KEPT_HOME_NOTIFY"


def contents(home, columns_by_table):
    """The named columns of every row, as text that any release can compare."""
    with reading(home) as db:
        return {
            table: sorted(
                row
                for (row,) in db.sql(
                    f"SELECT to_json(t) FROM (SELECT COLUMNS({columns}) FROM {table}) AS t"
                ).fetchall()
            )
            for table, columns in columns_by_table.items()
        }


def fill(home, inputs):
    """Each command's journal entry, an alias, registries, and a watch whose message waits."""
    from crossduck.flows.runtime.startup import ready_to_load

    def load(name, *works, **options):
        crossduck.load(write_lines(inputs / name, works), home=home.root, **options)

    examples = [json.loads(path.read_text()) for path in sorted(EXAMPLES.glob("*.json"))]
    with ready_to_load(home):
        from crossduck.flows.undo import undo_flow
        from tests.support.standin import StandIn

        load("1.jsonl", *examples, work("10.5555/a"), work("10.5555/b"), "{not json")
        load("2.jsonl", work("10.5555/a", indexed=indexed_on(1), title=["Second"], novel=1))
        compact(home)
        load("3.jsonl", work("10.5555/c"), work("10.5555/d"), where="doi LIKE '%c'")
        load("4.jsonl", work("10.5555/b", indexed=indexed_on(1), title=["Mistake"]))
        undo_flow(str(home.root), 5)
        remove(home, "doi = '10.5555/c'", lambda *_: None)
        with StandIn() as api:
            from crossduck.flows.fetch import fetch_flow

            api.add(work("10.5555/synced"), work("10.5555/fetched", type="book"))
            os.environ["CROSSDUCK_API_URL"] = api.url
            home.settings_file.write_text('[feeds.articles]\nfilter = "type:journal-article"\n')
            crossduck.sync(home=home.root)
            fetch_flow(str(home.root), ["10.5555/fetched", "10.5555/unknown"])
        add_watch(home, "retracted", Watch("SELECT doi FROM retractions", f"${{{ADDRESS}}}"))
        load(
            "5.jsonl",
            work("10.5555/placed", author=author("Univ. of Tidemouth", "Our lab")),
            work("10.5555/given-up"),
            work("10.5555/target", aliases=["10.5555/given-up"]),
        )
        registries = {
            "v2.0-2026-01-01-ror-data.json": json.dumps([organization(1, "Tidemouth University")]),
            "corrections.csv": f"text,ror_id\nOur lab,{ror(1)}\n",
            "watch.csv": f"{WATCH_HEADER}1,T,1/13/2020 0:00,10.5555/n,10.5555/placed,Retraction\n",
        }
        for name, text in registries.items():
            (inputs / name).write_text(text)
            crossduck.load(inputs / name, home=home.root)
    with duckdb.connect(home.database) as db:
        db.execute("CREATE TABLE mine AS SELECT 1 AS n; CREATE VIEW my_works AS FROM works")


def main():
    target = HOMES / f"format-{FORMAT_VERSION}.tar.xz"
    if target.exists():
        raise SystemExit(f"{target} exists, and a released format's home never changes.")
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        fill(home, Path(folder))
        columns = {table.name: table.column_names for table in DATA_TABLES}
        columns["changes"] = ["load_id", "doi", "change", "tables"]
        expected = {"columns": columns, "rows": contents(home, columns)}
        (home.root / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(target, "w:xz") as archive:
            for part in PARTS:
                archive.add(home.root / part, part)


if __name__ == "__main__":
    main()
