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
from crossduck.core.settings import settings_of_reader
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage import file_holders
from crossduck.warehouse.storage.file_holders import CATALOG, POLL_SECONDS, HeldError
from crossduck.warehouse.upgrades.overlay import create_overlay
from crossduck.warehouse.upgrades.stamps import read_stamp


def open_reader(home: Home) -> duckdb.DuckDBPyConnection:
    """A read-only connection that sees the latest load, and goes on seeing just that."""
    require_warehouse(home)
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
        return last_load_id(db)


def is_held_for_writing(home: Home) -> bool:
    try:
        if home.database.exists():
            _snapshot(home).close()
    except HeldError:
        return True
    return False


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
            deadline = time.monotonic() + settings_of_reader(home).load.lock_timeout_seconds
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
                    _attach(db, home)
            except BaseException:
                db.close()
                raise
            if os.path.samestat(before, home.database.stat()):
                return db
            db.close()


def _attach(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    file_holders.attach(db, home.database, read_only=True)
    if not (stamp := read_stamp(db, home, CATALOG)).is_as_declared:
        db.execute(f"ALTER DATABASE {CATALOG} SET ALIAS TO held")
        db.execute(f"ATTACH ':memory:' AS {CATALOG}; USE {CATALOG}")
        create_overlay(db, "held", stamp)
    # With `memory` gone, cursors start in the warehouse as well.
    db.execute(f"USE {CATALOG}; DETACH memory")
