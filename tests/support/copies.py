"""A downstream copy, kept by the recipe in docs/export.md and nothing else."""

import duckdb

import crossduck
from tests.support.exports import manifest

# Its rows are replaced by their key, as in the registries that have no DOI.
REGISTRY_WITH_DOIS = "retraction_watch"


class Copy:
    """Starts from a full export. `options`, such as where and tables, go to every export."""

    def __init__(self, home, folder, **options):
        self.home, self.folder, self.options = home, folder, options
        self.db = duckdb.connect()
        self.last = self._export("first")
        self.names = list(self.last)
        for name in self.names:
            self.db.execute(f"CREATE TABLE {name} AS {self._rows('first', name)}")
        self.load_id = manifest(folder / "first")["load_id"]

    def catch_up(self):
        """Apply the next increment, and give its resources by name."""
        self.last = self._export("increment", since_load=self.load_id)
        self._apply()
        self.load_id = manifest(self.folder / "increment")["load_id"]
        return self.last

    def _apply(self):
        works, removed = (self._rows("increment", name) for name in ("works", "removed_dois"))
        dropped = f"SELECT doi FROM ({works}) UNION SELECT doi FROM ({removed})"
        for name, resource in self.last.items():
            rows = self._rows("increment", name)
            if (name not in self.names and self.options.get("tables")) or name == "removed_dois":
                continue
            if resource["holds"] == "all":
                self.db.execute(f"CREATE OR REPLACE TABLE {name} AS {rows}")
                continue
            columns = [field["name"] for field in resource["schema"]["fields"]]
            doi = next((each for each in ("doi", "citing_doi") if each in columns), None)
            if doi and name != REGISTRY_WITH_DOIS:
                self.db.execute(f"DELETE FROM {name} WHERE {doi} IN ({dropped})")
            else:
                key = ", ".join(resource["schema"]["primaryKey"])
                self.db.execute(f"DELETE FROM {name} WHERE ({key}) IN (SELECT {key} FROM ({rows}))")
            self.db.execute(f"INSERT INTO {name} {rows}")

    def differences(self):
        """By table, some of the rows that only the copy or only a full export holds."""
        left_out = manifest(self.folder / "increment")["crossduck"]["omitted"]
        found = {}
        for name in self._export("full").keys() - left_out:
            full = self._rows("full", name)
            rows = self.db.execute(f"""
                SELECT 'only in the copy', * FROM (FROM {name} EXCEPT ALL {full}) UNION ALL
                SELECT 'missing', * FROM ({full} EXCEPT ALL FROM {name}) LIMIT 5""").fetchall()
            if rows:
                found[name] = rows
        return found

    def _export(self, name, **more):
        crossduck.export(self.folder / name, home=self.home.root, **self.options, **more)
        return {each["name"]: each for each in manifest(self.folder / name)["resources"]}

    def _rows(self, export, name):
        return f"FROM '{self.folder / export / name}.parquet'"
