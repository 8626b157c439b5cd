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
from crossduck.flows.compact import compact
from crossduck.flows.remove import remove
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.migrations import FORMAT_VERSION
from crossduck.warehouse.tables import DATA_TABLES
from tests.support.common import EXAMPLES, indexed_on, work, write_lines

HOMES = Path(__file__).with_name("homes")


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
    """Every kind of journal entry."""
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
        expected = {"columns": columns, "rows": contents(home, columns)}
        (home.root / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(target, "w:xz") as archive:
            for part in ("crossref.duckdb", "raw", "crossduck.toml", "expected.json"):
                archive.add(home.root / part, part)


if __name__ == "__main__":
    main()
