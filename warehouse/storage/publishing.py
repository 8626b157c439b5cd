"""The two ways to publish a write: in place, or as a successor that takes the file's name."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError, gist
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.schema.creation import create_warehouse
from crossduck.warehouse.schema.users_objects import carrying_over, restore_constraints
from crossduck.warehouse.storage import file_holders
from crossduck.warehouse.storage.file_holders import CATALOG, POLL_SECONDS, HeldError
from crossduck.warehouse.storage.file_swap import (
    finish_swap,
    log_of,
    remove_database,
    scratch_file,
    state_of,
    swap_in,
)
from crossduck.warehouse.storage.workspace import attached, beside_warehouse, in_use, readable
from crossduck.warehouse.upgrades.stamps import read_stamp

# The name under which a successor is attached.
SUCCESSOR = "successor"
# A short query is worth waiting for; a notebook is not.
_READER_GRACE_SECONDS = 2.0


@contextmanager
def publishing(
    db: duckdb.DuckDBPyConnection, home: Home, settings: Settings, successor: Path | None = None
) -> Iterator[None]:
    """Run the block in a transaction, which readers see whole or not at all.

    Given a `successor`, the block fills crossduck's tables in that file, and can read the
    warehouse as CATALOG. What users have made is added afterwards. Needs the home's lock.
    """
    with file_holders.MERGE_LOCKS[home.database], _users_constraints_explained():
        finish_swap(home)
        (home.scratch / f"merging-{os.getpid()}").touch()
        if successor or not home.database.exists():
            with _succeeding(db, home, successor or scratch_file(home)):
                if not successor:
                    create_warehouse(db)
                yield
            return
        with _in_place(db, home, settings.load.lock_timeout_seconds):
            db.begin()
            yield
            db.commit()


def filled_up_to(db: duckdb.DuckDBPyConnection, home: Home, successor: Path) -> int | None:
    """The last load of a successor that lacks only the name of the warehouse as it is now."""
    if not successor.exists():
        return None
    query = f"""
        SELECT max(load_id) FROM {SUCCESSOR}.ops.loads, {SUCCESSOR}.ops.format
        WHERE predecessor = ?
    """
    try:
        with readable(db, successor, SUCCESSOR):
            last: int | None = single_value(db, query, state_of(home.database))
    except (duckdb.IOException, duckdb.CatalogException):
        return None
    return last


def finish_succession(db: duckdb.DuckDBPyConnection, home: Home, successor: Path) -> None:
    """What a kill left undone of a successor that is filled."""
    with _users_constraints_explained(), beside_warehouse(db, home):
        with attached(db, successor, SUCCESSOR):
            _add_constraints(db, home)
        swap_in(home, successor)


@contextmanager
def _succeeding(db: duckdb.DuckDBPyConnection, home: Home, successor: Path) -> Iterator[None]:
    with beside_warehouse(db, home):
        stamp = read_stamp(db, home, CATALOG) if home.database.exists() else None
        with attached(db, successor, SUCCESSOR):
            with carrying_over(db, CATALOG, stamp) if stamp else nullcontext():
                db.begin()
                yield
            db.execute("UPDATE ops.format SET predecessor = ?", [state_of(home.database)])
            db.commit()
            db.execute("DETACH DATABASE IF EXISTS users_share")
            _add_constraints(db, home)
        swap_in(home, successor)


def _add_constraints(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    if home.database.exists():
        restore_constraints(db, CATALOG, read_stamp(db, home, CATALOG))


@contextmanager
def _users_constraints_explained() -> Iterator[None]:
    """crossduck declares none."""
    try:
        yield
    except duckdb.ConstraintException as error:
        raise CrossduckError(
            f"A unique index or a constraint that was added to the database refuses these rows: "
            f"{gist(error)}. No table changed. Drop it, and run again."
        ) from None


@contextmanager
def _in_place(db: duckdb.DuckDBPyConnection, home: Home, timeout: float) -> Iterator[None]:
    """When others are reading, they keep the file, and a copy of its bytes succeeds it."""
    started, announced = time.monotonic(), False
    while True:
        pid = os.getpid()
        if not file_holders.is_open_here(home.database):
            try:
                file_holders.attach(db, home.database, read_only=False)
                break
            except HeldError as held:
                pid = held.pid
        waited, holder = time.monotonic() - started, file_holders.describe_process(pid)
        if pid == os.getpid() or waited >= min(_READER_GRACE_SECONDS, timeout):
            with _locked_copy(home) as copy:
                if copy is not None:
                    log.info(
                        "%s is being read by %s, so this goes into a copy that then takes its "
                        "name. Reconnect there to see the change.",
                        *(home.database.name, holder),
                    )
                    with attached(db, copy, CATALOG):
                        yield
                    swap_in(home, copy)
                    return
            if waited >= timeout:
                raise CrossduckError(
                    f"Gave up after {timeout:g} s: {holder} holds {home.database} for writing. "
                    "Close it there, or reopen it read-only, and run the same command again; "
                    "the work done so far is kept."
                )
            if not announced:
                log.info("Waiting for %s, which holds %s for writing.", holder, home.database)
                announced = True
        time.sleep(POLL_SECONDS * (5 if announced else 1))
    with in_use(db, CATALOG):
        yield


@contextmanager
def _locked_copy(home: Home) -> Iterator[Path | None]:
    """None when a writer has the file. Otherwise none can get it until the block ends."""
    copy = scratch_file(home)
    script = Path(__file__).with_name("locked_copy.py")
    command = [sys.executable, "-I", "-S", str(script), str(home.database), str(copy)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as helper:
        try:
            answer = helper.stdout.readline().strip() if helper.stdout else ""
            if answer not in ("busy", "copied"):
                raise CrossduckError(
                    f"Cannot copy {home.database}, which others are reading: {answer}. No table "
                    "changed. Free some space or close their connections, and run again."
                )
            # The log holds what a crashed writer had committed.
            if answer == "copied" and log_of(home.database).exists():
                shutil.copyfile(log_of(home.database), log_of(copy))
            yield copy if answer == "copied" else None
        finally:
            helper.kill()
            remove_database(copy)
