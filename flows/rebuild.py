"""Making the tables again from raw/ alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
from prefect import flow

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.changes import restore_changes
from crossduck.flows.replay import Replay
from crossduck.flows.tasks.derive import derive
from crossduck.flows.tasks.notify import notify
from crossduck.flows.tasks.step import log_counts, step
from crossduck.staging.raw_store import require_intact
from crossduck.warehouse.changes import journalled
from crossduck.warehouse.history import journal
from crossduck.warehouse.history.adoption import adopt_all
from crossduck.warehouse.history.journal import files_of, standing_entries
from crossduck.warehouse.history.journal_entry import Entry, RawFile
from crossduck.warehouse.history.recording import (
    insert_entries,
    repeated_loads,
    require_usable_home,
    require_whole_journal,
    settle_pending,
)
from crossduck.warehouse.history.undoable import Reach
from crossduck.warehouse.merge.draft import discard_draft
from crossduck.warehouse.merge.shard_files import discard_shards
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage.access import last_load_id, reading
from crossduck.warehouse.storage.writing import (
    attached,
    create_database,
    finish_swap,
    install_database,
    workspace,
    writing,
)


@flow(name="crossduck-rebuild", persist_result=False)
def rebuild_flow(home: str) -> int:
    """Give the number of works in the rebuilt warehouse."""
    located = Home.locate(home)
    settings = read_settings(located)
    require_usable_home(located, rebuilding=True)
    with home_lock(located), workspace(located, settings) as db:
        entries = settled_entries(located)
        standing = standing_entries(entries)
        files = [*files_of(standing), *journalled.attachments(entries)[1]]
        with replaying(db, located, settings, entries, files) as replay:
            replay.run(standing)
            insert_entries(db, entries)
            restore_changes(db, located, entries)
        merged = _adopt(replay, [entry.load_id for entry in standing], wait_for=replay.last)
        return notify(located, derive(located, "rebuild", merged)).counts["works"]


@step("merge rebuilt tables")
def _adopt(replay: Replay, replayed_ids: list[int]) -> LoadResult:
    db, home = replay.db, replay.home
    if home.database.exists():
        with writing(db, home, replay.settings), replayed(db, home):
            db.begin()
            adopt_all(db, replayed_ids)
            db.commit()
    else:
        install_database(home, replay_path(home))
    # With the database gone, a pending entry counted as done: its gate had passed.
    for load_id in journal.pending_ids(home):
        journal.confirm(home, load_id)
    discard_shards(home, replay.shards)
    with reading(home) as reader:
        counts = {"works": count(reader, "SELECT count(*) FROM works")}
        log_counts(counts)
        return LoadResult(last_load_id(reader), counts)


@step("stage raw files", repeatable=True)
def _stage(home: Home, files: list[RawFile]) -> None:
    """They are in raw/ already, or where --no-copy left them."""
    require_intact(home, files, "No table changed. Put the files back as they were, and run again.")
    log_counts({"files": len(files), "bytes": sum(file.size for file in files)})


def settled_entries(home: Home) -> Sequence[Entry]:
    """The whole journal, after making sure that it is no shorter than the database's history."""
    finish_swap(home)
    if home.database.exists():
        with reading(home) as reader:
            settle_pending(reader, home)
            last = last_load_id(reader)
        require_whole_journal(home, last)
    entries = journal.read_entries(home)
    if not entries:
        raise CrossduckError(f"{home.raw} holds no loads. Check --home.")
    return entries


def replay_path(home: Home) -> Path:
    return home.scratch / "replay.duckdb"


@contextmanager
def replaying(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    settings: Settings,
    entries: Sequence[Entry],
    files: list[RawFile],
    reach: Reach | None = None,
) -> Iterator[Replay]:
    staged = _stage(home, files, return_state=True)
    staged.result()
    # A replay needs whole shards.
    discard_draft(home)
    create_database(db, replay_path(home))
    with attached(db, replay_path(home), "replayed"):
        yield Replay(db, home, settings, repeated_loads(entries), [staged], reach)
        db.execute("CHECKPOINT")


@contextmanager
def replayed(db: duckdb.DuckDBPyConnection, home: Home) -> Iterator[None]:
    db.execute(f"ATTACH {literal(replay_path(home))} AS replayed (READ_ONLY)")
    yield
    db.execute("DETACH replayed")
