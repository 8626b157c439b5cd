"""Reading the warehouse."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage import file_holders, migrations
from crossduck.warehouse.storage.file_holders import CATALOG, POLL_SECONDS, HeldError


def open_reader(home: Home) -> duckdb.DuckDBPyConnection:
    """A read-only connection that sees the latest load, and goes on seeing just that."""
    require_warehouse(home)
    db = _wait_for_snapshot(home)
    try:
        if migrations.is_current(db, home):
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    _upgrade(home)
    return _wait_for_snapshot(home)


@contextmanager
def reading(home: Home) -> Iterator[duckdb.DuckDBPyConnection]:
    with open_reader(home) as db:
        yield db


def require_warehouse(home: Home) -> None:
    if home.database.exists():
        return
    has_history = any(home.journal.glob("*.json"))
    raise CrossduckError(
        f"{home.database} is missing. Run `crossduck rebuild` to make it again from raw/, or "
        "`crossduck load` if no load has succeeded yet."
        if has_history
        else f"There is no warehouse in {home.root} yet. Run `crossduck load`, `fetch` or `sync` "
        "first, or name another folder with --home."
    )


def peek_last_load(home: Home) -> int:
    """An early look that refuses a newer format, and gives 0 rather than wait for a writer."""
    if not home.database.exists():
        return 0
    try:
        db = _snapshot(home)
    except HeldError:
        return 0
    with db:
        migrations.stored_format(db, home)
        return last_load_id(db)


def last_load_id(db: duckdb.DuckDBPyConnection) -> int:
    return count(db, "SELECT coalesce(max(load_id), 0) FROM ops.loads")


def _wait_for_snapshot(home: Home) -> duckdb.DuckDBPyConnection:
    deadline = None
    while True:
        try:
            return _snapshot(home)
        except HeldError as held:
            pid = held.pid
        # A merge ends by itself, however long it takes. Another program may not.
        merging = (home.scratch / f"merging-{pid}").exists()
        holder = "a merge" if merging else file_holders.describe_process(pid)
        if deadline is None:
            log.info("Waiting for %s, which is writing to %s.", holder, home.database)
            deadline = time.monotonic() + read_settings(home).load.lock_timeout_seconds
        elif time.monotonic() > deadline and not merging:
            raise CrossduckError(
                f"{holder} still holds {home.database} for writing. Close it there, or reopen it "
                "read-only, and run again."
            )
        time.sleep(POLL_SECONDS)


def _snapshot(home: Home) -> duckdb.DuckDBPyConnection:
    """Connections to one file share an instance, and so one lock that lasts until the last closes.

    The instance is named for the file and not for its path, which a merge may give to a new file.
    """
    with file_holders.MERGE_LOCKS[home.database]:
        while True:
            before = home.database.stat()
            name = f"crossduck-{os.getpid()}-{before.st_dev}-{before.st_ino}"
            db = duckdb.connect(f":memory:{name}")
            try:
                if db.execute("SELECT current_database()").fetchall() != [(CATALOG,)]:
                    spill = os.path.join(tempfile.gettempdir(), name)
                    db.execute(f"SET temp_directory = {literal(spill)}")
                    file_holders.attach(db, home.database, read_only=True)
                    # With `memory` gone, cursors start in the warehouse as well.
                    db.execute(f"USE {CATALOG}; DETACH memory")
            except BaseException:
                db.close()
                raise
            if os.path.samestat(before, home.database.stat()):
                return db
            db.close()


def _upgrade(home: Home) -> None:
    from crossduck.core.home_lock import home_lock
    from crossduck.warehouse.storage.writing import workspace, writing

    log.info("Upgrading the tables and views in %s.", home.root)
    settings = read_settings(home)
    with home_lock(home), workspace(home, settings) as db, writing(db, home, settings):
        pass
