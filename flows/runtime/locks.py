"""Locks on files in a home's prefect folder."""

import fcntl
from contextlib import suppress
from typing import IO

from crossduck.core.home import Home
from crossduck.core.home_lock import unwritable


def open_lock_file(home: Home, name: str) -> IO[bytes]:
    try:
        home.prefect.mkdir(parents=True, exist_ok=True)
        return (home.prefect / name).open("ab")
    except OSError as error:
        raise unwritable(home, error) from None


def try_lock(file: IO[bytes]) -> bool:
    """A plain flock, because a child that inherits the file must hold the lock until it ends."""
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
