"""What earlier exports held, so that the next one can find every difference.

A view can change with any other record, with a registry or with the clock, and no load id tells.
So each export notes a digest of every work's rows in it, and of every row of a look-up table.
Exports are numbered, and an entry keeps the number of the export that last found it changed. One
file for each table and slice thus serves copies at any number of loads.
"""

import os
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import duckdb
import msgspec
from filelock import FileLock

from crossduck.core.durable import flush_to_disk
from crossduck.core.home import Home
from crossduck.outputs.export.computed_views import parquet_rows
from crossduck.outputs.export.plan import ChosenWorks
from crossduck.outputs.replacing import note_folders, short_digest, writable_notes
from crossduck.outputs.selection.request import EVERYTHING
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.sqltext import exact_path, identifier, literal
from crossduck.warehouse.storage.snapshot import latest_load_id
from crossduck.warehouse.tables import CHILD_TABLES, REGISTRY_TABLES, WORK_TABLES, Table
from crossduck.warehouse.tables.works import WORKS

# Every selection that was ever exported has files of its own.
_UNUSED_SECONDS = 400 * 24 * 3600


class _Header(msgspec.Struct):
    columns: str
    exports: int = 0
    # The first export that had these columns.
    columns_since: int = 1
    # The first export at each load. None where a copy may stem from one that was not noted.
    first_exports: dict[int, int | None] = {}
    last_exports: dict[int, int] = {}


def is_noted(table: Table) -> bool:
    """The rows that a work's own record gives change only with its row in works."""
    return table not in CHILD_TABLES


def is_replaced_by_key(table: Table) -> bool:
    """In a copy. The rows of other tables are replaced DOI by DOI."""
    return table.doi_column is None or table.name in REGISTRY_TABLES


def entry_of(table: Table) -> str:
    """SQL for the entry that a row counts towards. Only those of works can be read back."""
    if table is WORKS:
        return "doi"
    work, key = f"hash({table.doi_column})", f"hash({', '.join(map(identifier, table.key))})"
    if is_replaced_by_key(table):
        return key
    # A copy cannot drop the rows about a DOI that is no work, so each of those is told apart.
    return work if table.parent else f"{{work: {work}, key: {key}}}"


def work_of_entry(table: Table) -> str:
    """SQL for the hash of its DOI, in a table whose rows are replaced DOI by DOI."""
    return "hash(entry)" if table is WORKS else "entry" if table.parent else "entry.work"


class Ledger:
    def __init__(self, db: duckdb.DuckDBPyConnection, home: Home, chosen: ChosenWorks) -> None:
        self._db, self._home, self.chosen = db, home, chosen
        self._digested: set[str] = set()

    def locked(self) -> AbstractContextManager[object]:
        folder = writable_notes(self._home)
        return FileLock(folder / "lock") if folder else nullcontext()

    def knows(self, table: Table, load_id: int) -> bool:
        firsts = [header.first_exports[load_id] for _, header in self._files_at(table, load_id)]
        return bool(firsts) and None not in firsts

    def had_other_columns(self, table: Table, load_id: int) -> bool:
        return any(
            header.columns != _columns(table)
            or (header.first_exports[load_id] or 1) < header.columns_since
            for _, header in self._files_at(table, load_id)
        )

    def differences(self, table: Table, load_id: int) -> str:
        """Names a table of the entries that have changed since a load that the ledger knows.

        An entry is_new when no export at that load or before it held the entry.
        """
        files = self._files_at(table, load_id)
        found = " UNION ".join(
            f"""SELECT entry, today.digest IS NULL AS is_gone, {len(files)} = 1
                    AND coalesce(noted.added > {header.last_exports[load_id]}, true) AS is_new
                FROM {self._digests(table)} today FULL JOIN {parquet_rows(file)} noted
                USING (entry)
                WHERE today.digest IS DISTINCT FROM noted.digest
                    OR noted.changed > {header.first_exports[load_id]}"""
            for file, header in files
        )
        name = f"export_differences_{table.name}"
        self._db.execute(f"CREATE TEMP TABLE {name} AS {found}")
        return name

    def note(self, tables: Mapping[Table, Path | None], since_load: int | None) -> None:
        """With each table, a Parquet file of all its rows, if any: that spares running a view."""
        load_id = latest_load_id(self._db)
        if not (folder := writable_notes(self._home)):
            return
        with self.locked():
            for table, written in tables.items():
                is_in_doubt = since_load == load_id and not self.knows(table, load_id)
                file = folder / self._file_name(table)
                header = self._header(file) or _Header(_columns(table))
                header.exports += 1
                if header.columns != _columns(table):
                    header.columns, header.columns_since = _columns(table), header.exports
                header.first_exports.setdefault(load_id, None if is_in_doubt else header.exports)
                header.last_exports[load_id] = header.exports
                self._write(file, header, self._digests(table, written))
            flush_to_disk(folder)
            for file in folder.glob("*.parquet"):
                if file.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    file.unlink()

    def _write(self, file: Path, header: _Header, digests: str) -> None:
        entries = (
            f"SELECT entry, digest, {header.exports} AS changed, changed AS added FROM {digests}"
        )
        if file.exists():
            # An entry that has gone stays, without a digest.
            entries = f"""
                SELECT entry, today.digest, if(
                    today.digest IS DISTINCT FROM noted.digest, {header.exports}, noted.changed
                ) AS changed, coalesce(noted.added, {header.exports}) AS added
                FROM {digests} today FULL JOIN {parquet_rows(file)} noted USING (entry)"""
        unfinished = file.with_name("unfinished")
        text = literal(msgspec.json.encode(header).decode())
        self._db.execute(
            f"COPY ({entries}) TO {literal(unfinished)} "
            f"(FORMAT parquet, PRESERVE_ORDER false, KV_METADATA {{header: {text}}})"
        )
        flush_to_disk(unfinished)
        unfinished.replace(file)

    def _digests(self, table: Table, written: Path | None = None) -> str:
        """Should DuckDB ever hash otherwise, everything differs once. Nothing is missed."""
        name = f"export_digests_{table.name}"
        if name in self._digested:
            return name
        rows = parquet_rows(written) if written else f"({self.chosen.rows(table)})"
        # As they are, an empty list and a null have one hash.
        values = ", ".join(
            identifier(column.name) + ("::VARCHAR" if column.type[-1] in "])" else "")
            for column in table.columns
        )
        self._db.execute(f"""
            CREATE TEMP TABLE {name} AS
            SELECT {entry_of(table)} AS entry,
                hash(sum((hash(hash({values})) >> 1)::BIGINT)) AS digest
            FROM {rows} GROUP BY 1""")
        self._digested.add(name)
        return name

    def _file_name(self, table: Table) -> str:
        selection = self.chosen.selection if self.chosen.cuts(table) else EVERYTHING
        return f"{table.name}-{short_digest(selection.options())}.parquet"

    def _files_at(self, table: Table, load_id: int) -> list[tuple[Path, _Header]]:
        files = [folder / self._file_name(table) for folder in note_folders(self._home)]
        headers = [(file, self._header(file)) for file in files]
        return [(file, each) for file, each in headers if each and load_id in each.first_exports]

    def _header(self, file: Path) -> _Header | None:
        if not os.access(file, os.R_OK):
            return None
        query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'header'"
        return msgspec.json.decode(single_value(self._db, query, exact_path(file)), type=_Header)


def _columns(table: Table) -> str:
    """A digest of them. The entries of works stand for all the tables of a work's own rows."""
    tables = WORK_TABLES if table is WORKS else [table]
    return short_digest([(each.name, each.type) for table in tables for each in table.columns])
