"""What the maker of a derived table is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from crossduck.core.durable import flush_to_disk
from crossduck.core.settings import Settings
from crossduck.warehouse.merge.preview import Preview
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.tables import Table

if TYPE_CHECKING:
    import polars as pl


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

    def leaving(self, table: Table) -> str:
        """A relation of the rows that go from a table of works, or are replaced."""
        if self.works and any(patch.dropped for patch in self.preview.patches_of(table)):
            return f"(FROM {self.preview.before(table)} SEMI JOIN {self.works} USING (doi))"
        return f"({table.no_rows})"

    def batch(self, name: str, make: Callable[[], "pl.DataFrame"]) -> str:
        """A relation of what `make` gives, unless a killed run of this write has made it already.

        The same name must stand for the same work in every run, so cut batches by a hash.
        """
        path = self.folder / f"{name}.parquet"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part")
            make().write_parquet(unfinished, compression="lz4")
            flush_to_disk(unfinished)
            unfinished.replace(path)
        return read_parquet([path])
