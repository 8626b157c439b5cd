"""Getting the database file for writing, without harm to whoever else has it open."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError, disk_full, is_nearly_full
from crossduck.core.home import Home
from crossduck.core.memory import explain_lack_of_memory
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage import file_holders, migrations
from crossduck.warehouse.storage.file_holders import CATALOG, POLL_SECONDS, HeldError
from crossduck.warehouse.storage.interrupts import interruptible

# Analysts' R, DBeaver and command-line clients lag behind.
STORAGE_VERSION = "v1.4.0"
# A short query is worth waiting for; a notebook is not.
_READER_GRACE_SECONDS = 2.0
_MEGABYTES_PER_THREAD = 448


def isolated_database() -> duckdb.DuckDBPyConnection:
    """For a user's SQL on small data: no downloads, and no Python variables as tables."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    return db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")


@contextmanager
def workspace(home: Home, settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty DuckDB under the memory limit, spilling into the home. Needs the home's lock."""
    megabytes = settings.load.database_megabytes
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{megabytes}MB",
        "threads": max(1, min(os.cpu_count() or 1, megabytes // _MEGABYTES_PER_THREAD)),
        "temp_directory": str(home.scratch / uuid.uuid4().hex),
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
        "enable_external_file_cache": False,
        # Compress each row group as it fills, on the thread that filled it.
        "write_buffer_row_group_count": 1,
    }
    with duckdb.connect(config=config) as db, interruptible(db):
        db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        try:
            yield db
        except duckdb.OutOfMemoryException as error:
            if is_nearly_full(home.root):
                raise disk_full(f"no room for temporary files in {home.root}") from None
            # Under a low ulimit, the system may have refused before DuckDB's own limit did.
            raise explain_lack_of_memory(error) or CrossduckError(
                f"The merge needs more than {megabytes} MB. No table changed. Raise "
                "load.database_megabytes in the settings, see that the disk has room, and run "
                "again."
            ) from None


@contextmanager
def attached(db: duckdb.DuckDBPyConnection, path: Path, name: str = CATALOG) -> Iterator[None]:
    """Make the file at `path` the default database. An open transaction is lost on the way out."""
    db.execute(f"ATTACH {literal(path)} AS {name} (STORAGE_VERSION '{STORAGE_VERSION}')")
    with _in_use(db, name):
        yield


def create_database(db: duckdb.DuckDBPyConnection, path: Path) -> None:
    with attached(db, path, "fresh"):
        db.begin()
        migrations.create_warehouse(db)
        db.commit()


def install_database(home: Home, finished: Path) -> None:
    """Give a closed, checkpointed file the warehouse's name, which nothing has at present."""
    _wal(home.database).unlink(missing_ok=True)
    try:
        # Only a rename is all or nothing, and a link may lead to another disk.
        shutil.move(finished, passing_file(home))
    except FileNotFoundError:
        raise CrossduckError(
            f"The warehouse is a link to {home.database}, whose folder is missing. Mount its disk "
            "or make the folder, and run again."
        ) from None
    flush_to_disk(passing_file(home))
    passing_file(home).rename(home.database)
    flush_to_disk(home.database.parent)


@contextmanager
def writing(db: duckdb.DuckDBPyConnection, home: Home, settings: Settings) -> Iterator[None]:
    """Make the warehouse, created or migrated as needed, the default database of `db`.

    In place when the file is free. When others are reading, a copy takes the file's name at the
    end, and they keep the old one.
    """
    with file_holders.MERGE_LOCKS[home.database]:
        finish_swap(home)
        remove_database(passing_file(home))
        if not home.database.exists():
            draft = home.scratch / f"{uuid.uuid4().hex}.duckdb"
            create_database(db, draft)
            install_database(home, draft)
        (home.scratch / f"merging-{os.getpid()}").touch()
        with _writable(db, home, settings.load.lock_timeout_seconds):
            migrations.migrate(db, home)
            yield


@contextmanager
def _in_use(db: duckdb.DuckDBPyConnection, name: str) -> Iterator[None]:
    db.execute(f"USE {name}")
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            db.rollback()
        with suppress(duckdb.Error):
            db.execute(f"USE memory; DETACH {name}")
        raise
    db.execute(f"USE memory; DETACH {name}")


@contextmanager
def _writable(db: duckdb.DuckDBPyConnection, home: Home, timeout: float) -> Iterator[None]:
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
                    with attached(db, copy):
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
    with _in_use(db, CATALOG):
        yield


@contextmanager
def _locked_copy(home: Home) -> Iterator[Path | None]:
    """None when a writer has the file. Otherwise none can get it until the block ends."""
    copy = passing_file(home)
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
            if answer == "copied" and _wal(home.database).exists():
                shutil.copyfile(_wal(home.database), _wal(copy))
            yield copy if answer == "copied" else None
        finally:
            helper.kill()
            remove_database(passing_file(home))


def swap_in(home: Home, copy: Path) -> None:
    if _wal(copy).exists():
        raise CrossduckError(
            f"Could not finish writing a copy of {home.database}. No table changed. "
            "Check the free space and run again."
        )
    shutil.copymode(home.database, copy)
    with suppress(PermissionError):
        owner = home.database.stat()
        os.chown(copy, owner.st_uid, owner.st_gid)
    flush_to_disk(copy)
    if _wal(home.database).exists():
        # The old log must go before the new file comes. finish_swap covers a crash in between.
        copy = copy.replace(_successor(home))
        _wal(home.database).unlink()
    copy.replace(home.database)
    flush_to_disk(home.database.parent)


def finish_swap(home: Home) -> None:
    successor = _successor(home)
    if not successor.exists():
        return
    untouched = (
        home.database.exists() and home.database.stat().st_mtime <= successor.stat().st_mtime
    )
    if untouched and not _wal(home.database).exists():
        successor.replace(home.database)
    else:
        successor.unlink()


def _successor(home: Home) -> Path:
    return on_its_disk(home, home.scratch.with_name("successor.duckdb"))


def passing_file(home: Home) -> Path:
    return on_its_disk(home, home.scratch / "passing.duckdb")


def remove_database(path: Path) -> None:
    _wal(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def on_its_disk(home: Home, usual: Path) -> Path:
    """A place from which a file can be renamed to the database, even if that is behind a link."""
    database = home.database
    is_at_home = database.parent == home.root
    return usual if is_at_home else database.with_name(f".{database.name}.{usual.name}")


def _wal(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")
