"""Which commands are using the server of `serve`, and which were killed while they did."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from crossduck.core.home import Home
from crossduck.flows.runtime.locks import try_lock


@contextmanager
def attending(home: Home) -> Iterator[None]:
    """Holds the lock of a file that is named for this moment. A kill leaves it unlocked."""
    path = _folder(home) / f"{time.time_ns()}.lock"
    path.parent.mkdir(exist_ok=True)
    # It gets its name only once it is locked.
    with path.with_suffix(".new").open("wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        path.with_suffix(".new").rename(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


@contextmanager
def time_of_the_killed(home: Home) -> Iterator[tuple[datetime, datetime] | None]:
    """A span in which only killed commands can have started runs, for the block to close those."""
    now, killed, living = datetime.now(UTC), [], []
    for path in sorted(_folder(home).glob("*.lock")):
        with suppress(FileNotFoundError), path.open("r+b") as file:
            if not try_lock(file):
                living.append(path)
            elif path.exists():
                killed.append(path)
    start, end = _moment(killed[0]) if killed else now, min([now, *map(_moment, living)])
    yield (start, end) if start < end else None
    # While another lives, a run that started after it may still be a killed one's.
    for path in [] if living else killed:
        path.unlink(missing_ok=True)


def _folder(home: Home) -> Path:
    return home.prefect / "commands"


def _moment(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stem) / 1e9, UTC)
