"""Shrinking raw/ and the database to what is in use. No row changes, so it needs no flow run.

The journal gets an entry from which a rebuild starts: the files in use, a record list of their
records, and a copy of the tables that earlier syncs and fetches wrote. Files are deleted only after
that.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import log, report_progress
from crossduck.core.settings import read_settings
from crossduck.staging.files import packing
from crossduck.staging.raw_store import require_intact, store_attachment, stored_path, stored_paths
from crossduck.warehouse.history import journal, record_lists
from crossduck.warehouse.history.journal_entry import RECORD_LIST, LoadRequest, RawFile
from crossduck.warehouse.history.recording import (
    catch_up,
    insert_rows,
    recording,
    require_usable_home,
)
from crossduck.warehouse.merge.draft import discard_draft
from crossduck.warehouse.queries import count, write_parquet
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.storage.access import require_warehouse
from crossduck.warehouse.storage.vacuum import wasted_share
from crossduck.warehouse.storage.writing import passing_file, workspace, writing
from crossduck.warehouse.tables import (
    FEED_WORKS,
    HARVEST_OPS_TABLES,
    REGISTRY_TABLES,
    TABLES,
    Table,
    history,
    ops,
)

_SNAPSHOTS = (FEED_WORKS, *HARVEST_OPS_TABLES, ops.REVERSALS, history.CHANGES)
_WORTH_REWRITING = 0.1


def compact(home: Home) -> tuple[int, int]:
    """Give the size of raw/ before and after."""
    require_warehouse(home)
    require_usable_home(home)
    settings = read_settings(home)
    with home_lock(home), workspace(home, settings) as db:
        before = home.raw_size()
        with writing(db, home, settings):
            catch_up(db, home)
            _require_sources(db)
            successor = _fresh_file(db, home)
            record_lists.open_record_list(db, record_lists.in_use())
        known = journal.files_of(journal.standing_entries(journal.read_entries(home)))
        files = record_lists.listed_files(db, known)
        require_intact(home, files, "Nothing was deleted. Put the files back, and run again.")
        request = LoadRequest("compact", _repack(db, home, files))
        with recording(db, home, settings, request, successor=successor) as entry:
            db.execute(_POINT_TO_PACKS)
            entry.attachments = {
                RECORD_LIST: _snapshot(db, home, RECORD_LIST, record_lists.in_use())
            } | {
                table.name: _snapshot(db, home, table.name, _declared(table))
                for table in _SNAPSHOTS
            }
        in_use = {stored_path(home, file) for file in (*request.files, *entry.attachments.values())}
        for path in set(stored_paths(home)) - in_use:
            path.unlink()
        discard_draft(home)
        for folder in home.shards.iterdir():
            shutil.rmtree(folder)
        return before, home.raw_size()


_POINT_TO_PACKS = """
    UPDATE ops.work_sources AS s
    SET raw_sha256 = m.pack, member = NULL, record_number = m.line
    FROM moved AS m
    WHERE s.raw_sha256 = m.raw_sha256 AND coalesce(s.member, '') = m.member
        AND s.record_number = m.record_number;
    DELETE FROM ops.replaced;
    DELETE FROM ops.overwritten
"""


def _fresh_file(db: duckdb.DuckDBPyConnection, home: Home) -> Path | None:
    """DuckDB reuses the room of replaced rows, but only a new file gives it back."""
    if (wasted := wasted_share(db)) < _WORTH_REWRITING:
        return None
    needed = home.database.stat().st_size * (1 - wasted)
    if shutil.disk_usage(home.database.parent).free < needed * 1.2:
        log.info("The disk has no room to write %s anew, so it keeps its size.", home.database)
        return None
    return passing_file(home)


def _require_sources(db: duckdb.DuckDBPyConnection) -> None:
    """After an edit by hand, the raw record of a missing row may be its only copy."""
    sources = {"works": "SELECT doi FROM ops.work_sources"} | {
        name: f"SELECT record_key FROM ops.registry_sources WHERE table_name = '{name}'"
        for name in REGISTRY_TABLES
    }
    for name, keys in sources.items():
        rows = f"SELECT {TABLES[name].key[0]}::VARCHAR FROM {name}"
        query = f"FROM ({rows}) r(a) FULL JOIN ({keys}) s(b) ON a = b WHERE a IS NULL OR b IS NULL"
        if edited := count(db, f"SELECT count(*) {query}"):
            what = name if name == "works" else f"rows of {name}"
            raise CrossduckError(
                f"{edited:,} {what} were added or deleted outside crossduck. Nothing was deleted. "
                "Run `crossduck rebuild` first."
            )


def _repack(db: duckdb.DuckDBPyConnection, home: Home, files: Sequence[RawFile]) -> list[RawFile]:
    """Give the files that hold the listed records afterwards; `moved` says what went where."""
    staying: list[RawFile] = []
    leaving: list[RawFile] = []
    for done, file in enumerate(files):
        report_progress("Looking through raw files", done, len(files))
        is_leaving = packing.is_worth_packing(home, file, record_lists.Picked(db, file))
        (leaving if is_leaving else staying).append(file)
    db.execute(
        "CREATE TEMP TABLE moved "
        "(raw_sha256 VARCHAR, member VARCHAR, record_number BIGINT, pack VARCHAR, line BIGINT)"
    )
    used = ((file, record_lists.Picked(db, file)) for file in leaving)
    for pack in packing.pack_records(home, used):
        columns = ("raw_sha256", "member", "record_number", "pack", "line")
        rows = [(*origin, pack.file.sha256, line) for line, origin in enumerate(pack.origins, 1)]
        insert_rows(db, "moved", [dict(zip(columns, row, strict=True)) for row in rows])
        staying.append(pack.file)
    checksums = [file.sha256 for file in leaving]
    expected = count(
        db, "SELECT count(*) FROM record_list WHERE raw_sha256 IN ?::VARCHAR[]", checksums
    )
    if missing := expected - count(db, "SELECT count(*) FROM moved"):
        raise CrossduckError(
            f"{missing:,} records are not where the warehouse says. Nothing was deleted. "
            "Run `crossduck rebuild` first."
        )
    return list({file.sha256: file for file in staying}.values())


def _declared(table: Table) -> str:
    """A column that a user has added would have no place in a rebuild."""
    return f"SELECT {', '.join(map(identifier, table.column_names))} FROM {table.name}"


def _snapshot(db: duckdb.DuckDBPyConnection, home: Home, name: str, query: str) -> RawFile:
    path = home.scratch / f"{name}.parquet"
    write_parquet(db, query, path)
    return store_attachment(home, path)
