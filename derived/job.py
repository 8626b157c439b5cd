"""What the maker of a derived table is given."""

import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from crossduck.core.durable import flush_to_disk
from crossduck.core.machine import resources
from crossduck.core.messages import report_progress
from crossduck.core.settings import Settings
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.patches.patch import stored
from crossduck.warehouse.patches.preview import Preview
from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.works import WORKS

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

_Step = Callable[["pl.DataFrame"], "pl.DataFrame"]
# A batch follows the size of a shard, which follows the memory that there is.
_ROWS_PER_MEGABYTE, _FEWEST_ROWS = 400, 5000


@dataclass(frozen=True)
class Job:
    """On `db`, each input reads as it will be after the write, and the derived table as it was.

    Making a table whole is the case in which it was empty, and every work arrives.
    """

    preview: Preview
    settings: Settings
    # A relation of the DOIs that come, change or go; None when the table is made whole.
    works: str | None
    # Where finished batches wait for a rerun.
    folder: Path

    @property
    def db(self) -> duckdb.DuckDBPyConnection:
        return self.preview.db

    def arriving(self, table: Table) -> str:
        """A relation of the rows that come into a table of works."""
        return self.preview.arriving(table) if self.works else table.name

    @property
    def replaced(self) -> str | None:
        """A relation of the DOIs whose old rows go. None when all the works are new."""
        return self.works if any(each.dropped for each in self.preview.patches_of(WORKS)) else None

    def leaving(self, table: Table) -> str:
        """A relation of the rows that go from a table of works, or are replaced."""
        if self.works and any(patch.dropped for patch in self.preview.patches_of(table)):
            return f"(FROM {self.preview.before(table)} SEMI JOIN {self.works} USING (doi))"
        return f"({table.no_rows})"

    def picked(self, table: Table, keys: str) -> str:
        """A relation of the rows of a table of works that the relation `keys` names."""
        key = ", ".join(table.key)
        rows = f"FROM {self.arriving(table)} SEMI JOIN {keys} USING ({key})"
        if self.works and (
            old := stored(self.db, f"FROM {keys} ANTI JOIN {self.works} USING (doi)")
        ):
            # By rowid, DuckDB unpacks the other columns of these rows alone.
            held = f"{self.preview.catalog}.{table.name}"
            rows += f""" UNION ALL BY NAME SELECT {table.column_list} FROM {held}
                WHERE rowid IN (SELECT rowid FROM {held} SEMI JOIN {old} USING ({key}))"""
        return f"({rows})"

    def batched(
        self, label: str, rows: str, key: str, make: _Step, counted: str | None = None
    ) -> str | None:
        """A relation of what `make` gives for the relation `rows`, which it gets in batches.

        Its result keeps the columns `key`, by which a rerun of a killed write skips what is done.
        `counted` is a relation of as many rows that is cheaper to read.
        """
        if not (total := count(self.db, f"SELECT count(*) FROM {counted or rows}")):
            return None
        self.folder.mkdir(parents=True, exist_ok=True)
        done = 0
        if files := list(self.folder.glob("*.parquet")):
            done = count(self.db, f"SELECT count(*) FROM {read_parquet(files)}")
            rows = f"{rows} ANTI JOIN {read_parquet(files)} USING ({key})"
        running: deque[Future[int]] = deque()
        workers = resources(self.settings.load).workers
        with ThreadPoolExecutor(workers) as pool:
            for batch in self.db.sql(f"FROM {rows}").to_arrow_reader(self._batch_rows):
                running.append(pool.submit(self._keep, make, batch))
                if len(running) > workers:
                    done += running.popleft().result()
                    report_progress(label, done, total)
            for last in running:
                last.result()
        report_progress(label, total, total)
        return read_parquet(self.folder.glob("*.parquet"))

    @property
    def _batch_rows(self) -> int:
        megabytes = resources(self.settings.load).shard_megabytes
        return max(_FEWEST_ROWS, int(_ROWS_PER_MEGABYTE * megabytes))

    def _keep(self, make: _Step, batch: "pa.RecordBatch") -> int:
        # Imported late, so that a removal can do without it.
        import polars as pl

        unfinished = self.folder / f"{uuid.uuid4().hex}.part"
        make(pl.DataFrame(batch)).write_parquet(unfinished, compression="lz4")
        flush_to_disk(unfinished)
        unfinished.replace(unfinished.with_suffix(".parquet"))
        return len(batch)
