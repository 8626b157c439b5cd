"""Giving a finished file the warehouse's name, so that a kill leaves the old one or the new."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home


def swap_in(home: Home, successor: Path) -> None:
    database = home.database
    if log_of(successor).exists():
        raise CrossduckError(
            f"Could not finish writing a copy of {database}. No table changed. "
            "Check the free space and run again."
        )
    if database.exists():
        shutil.copymode(database, successor)
        with suppress(PermissionError):
            os.chown(successor, database.stat().st_uid, database.stat().st_gid)
    flush_to_disk(successor)
    if log_of(database).exists():
        # The old log must go before the new file comes. finish_swap covers a crash in between.
        successor = successor.replace(_waiting_file(home))
        log_of(database).unlink()
    successor.replace(database)
    flush_to_disk(database.parent)


def finish_swap(home: Home) -> None:
    waiting, database = _waiting_file(home), home.database
    if not waiting.exists():
        return
    is_untouched = database.exists() and database.stat().st_mtime <= waiting.stat().st_mtime
    if is_untouched and not log_of(database).exists():
        waiting.replace(database)
    else:
        waiting.unlink()


def state_of(database: Path) -> str:
    """Changes whenever anyone writes to the file, or another takes its name."""
    files = [path.stat() for path in (database, log_of(database)) if path.exists()]
    state = (database, [(each.st_ino, each.st_size, each.st_mtime_ns) for each in files])
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def scratch_file(home: Home) -> Path:
    """An empty place for a successor that no later run could go on with."""
    path = on_its_disk(home, home.scratch / "successor.duckdb")
    remove_database(path)
    return path


def on_its_disk(home: Home, usual: Path) -> Path:
    """A place from which a file can be renamed to the database, even if that is behind a link."""
    database = home.database
    if database.parent == home.root:
        return usual
    if not database.parent.is_dir():
        raise CrossduckError(
            f"The warehouse is a link to {database}, whose folder is missing. Mount its disk "
            "or make the folder, and run again."
        )
    return database.with_name(f".{database.name}.{usual.name}")


def remove_database(path: Path) -> None:
    log_of(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _waiting_file(home: Home) -> Path:
    return on_its_disk(home, home.scratch.with_name("waiting.duckdb"))
