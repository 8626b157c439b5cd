"""What the writer of a format is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import duckdb

from crossduck.core.home import Home
from crossduck.core.messages import report_progress
from crossduck.outputs.export.plan import Plan, Resource
from crossduck.outputs.export.request import Request
from crossduck.outputs.replacing import checksum
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.storage.snapshot import latest_load_id


@dataclass(frozen=True)
class ExportedFile:
    # From the export's folder, with forward slashes.
    path: str
    rows: int
    bytes: int
    sha256: str


@dataclass(frozen=True)
class ExportJob:
    home: Home
    db: duckdb.DuckDBPyConnection
    request: Request
    plan: Plan
    # Where the files are written. Its parent is free for temporary files.
    folder: Path

    def resources(self) -> Iterator[Resource]:
        """Each in turn, with the database set up so that its rows come in the same order."""
        threads = single_value(self.db, "SELECT current_setting('threads')")
        self.db.execute("SET SESSION preserve_insertion_order = true")
        for done, resource in enumerate(self.plan.resources):
            report_progress("Exporting", done, len(self.plan.resources))
            self.db.execute(f"SET threads = {1 if resource.needs_one_thread else threads}")
            yield resource
        self.db.execute(f"SET threads = {threads}")

    def path_for(self, resource: Resource, suffix: str = "") -> Path:
        """A user's table can have any name. Some first signs would hide it or make it unsafe."""
        name = quote(resource.table.name, safe="")
        return self.folder / f"{'table-' if name[0] in '.~%' else ''}{name}{suffix}"

    def describe(self, path: Path, rows: int) -> ExportedFile:
        name = path.relative_to(self.folder).as_posix()
        return ExportedFile(name, rows, path.stat().st_size, checksum(path))

    def loaded_at(self) -> datetime | None:
        """The only time that an export states, since the clock's would change its bytes."""
        query = "SELECT max(finished_at) FROM ops.loads WHERE load_id = ?"
        moment: datetime | None = single_value(self.db, query, latest_load_id(self.db))
        return moment
