"""Shrinking raw/ and the database to what is in use. No row changes, so it needs no flow run.

The journal gets an entry from which a rebuild starts: the files in use, a record list of their
records, and a copy of the tables that earlier syncs and fetches wrote. Files are deleted only after
that.
"""

import shutil
from collections.abc import Sequence

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import report_progress
from crossduck.core.settings import read_settings
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.flows.writing import attach
from crossduck.staging import packing
from crossduck.staging.raw_store import require_intact, stored_path, stored_paths
from crossduck.warehouse.harvests.overwriting import HARVEST_TABLES
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.journal_entry import RECORD_LIST, LoadRequest, RawFile
from crossduck.warehouse.history.recording import (
    insert_rows,
    missed_entries,
    next_entry,
    recording,
    require_usable_home,
)
from crossduck.warehouse.merge.draft import discard_draft
from crossduck.warehouse.merge.merging import copy_warehouse
from crossduck.warehouse.merge.set_aside import HELD_WORKS
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.queries import count
from crossduck.warehouse.replays import record_lists
from crossduck.warehouse.replays.past import JOURNALLED
from crossduck.warehouse.replays.second_home import discard_second_home
from crossduck.warehouse.storage.access import require_warehouse
from crossduck.warehouse.storage.file_swap import scratch_file
from crossduck.warehouse.storage.vacuum import is_worth_rewriting
from crossduck.warehouse.storage.workspace import beside_warehouse, workspace
from crossduck.warehouse.tables import REGISTRY_TABLES, TABLES, ops

_SNAPSHOTS = (*HARVEST_TABLES, ops.REMOVALS, *JOURNALLED)


def compact(home: Home) -> tuple[int, int]:
    """Give the size of raw/ before and after."""
    require_warehouse(home)
    require_usable_home(home)
    settings = read_settings(home)
    upgrade_before_writing(home)
    with home_lock(home), workspace(home, settings) as db:
        before, entry = home.raw_size(), next_entry(home, LoadRequest("compact"))
        with beside_warehouse(db, home):
            missed_entries(db, home)
            _require_sources(db)
            successor = scratch_file(home) if is_worth_rewriting(db, home) else None
            record_lists.open_record_list(db, record_lists.in_use())
        known = journal.files_of(journal.standing_entries(journal.read_entries(home)))
        files = record_lists.listed_files(db, "record_list", known)
        require_intact(home, files, "Nothing was deleted. Put the files back, and run again.")
        request = entry.request = LoadRequest("compact", _repack(db, home, files))
        with recording(db, home, settings, entry, successor):
            if successor:
                copy_warehouse(db)
            db.execute(_POINT_TO_PACKS)
            write = Write(db, home, settings, entry, "compaction")
            attach(write, RECORD_LIST, record_lists.in_use())
            for table in _SNAPSHOTS:
                attach(write, table.name, f"SELECT {table.column_list} FROM {table.name}")
        in_use = {stored_path(home, file) for file in (*request.files, *entry.attachments.values())}
        for path in set(stored_paths(home)) - in_use:
            path.unlink()
        discard_draft(home)
        discard_second_home(home)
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


def _require_sources(db: duckdb.DuckDBPyConnection) -> None:
    """After an edit by hand, the raw record of a missing row may be its only copy."""
    sources = {"works": "SELECT doi FROM ops.work_sources"} | {
        name: f"SELECT record_key FROM ops.registry_sources WHERE table_name = '{name}'"
        for name in REGISTRY_TABLES
    }
    for name, keys in sources.items():
        rows = (
            f"SELECT {TABLES[name].key[0]}::VARCHAR FROM {HELD_WORKS if name == 'works' else name}"
        )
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
