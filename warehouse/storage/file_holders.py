"""Opening the database file, and who is in the way."""

import fcntl
import os
import struct
import sys
import threading
from collections import defaultdict
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError, gist
from crossduck.warehouse.sqltext import literal

CATALOG = "crossref"
POLL_SECONDS = 0.2
# POSIX locks do not tell one thread of a process from another, so this does.
MERGE_LOCKS: defaultdict[Path, threading.RLock] = defaultdict(threading.RLock)
# struct flock, and the places of l_type and l_pid in it.
_FLOCK, _TYPE, _PID = ("hhqqi0q", 0, 4) if sys.platform == "linux" else ("qqihh", 3, 2)


class HeldError(Exception):
    def __init__(self, pid: int) -> None:
        self.pid = pid


def attach(db: duckdb.DuckDBPyConnection, path: Path, *, read_only: bool) -> None:
    # A holder may let go between DuckDB's refusal and our look, so a refusal counts the third time.
    for _ in range(3):
        try:
            db.execute(f"ATTACH {literal(path)} AS {CATALOG} (TYPE duckdb, READ_ONLY {read_only})")
            return
        except duckdb.ResourceInUseException:
            # DuckDB goes by the path, even where a reader of ours holds a file that has lost it.
            raise HeldError(os.getpid()) from None
        except duckdb.Error as error:
            cause = gist(error)
        _raise_if_held(path, fcntl.F_RDLCK if read_only else fcntl.F_WRLCK)
    raise CrossduckError(
        f"Cannot open {path}: {cause}. Check its permissions and the free space. "
        "If the file is damaged, move it away and run `crossduck rebuild`."
    )


def _raise_if_held(path: Path, wanted: int) -> None:
    # Closing the file would drop the locks that this process has on it.
    if is_open_here(path) or not os.access(path, os.R_OK):
        return
    question = struct.pack(_FLOCK, *(wanted if place == _TYPE else 0 for place in range(5)))
    with path.open("rb") as file:
        answer = struct.unpack(_FLOCK, fcntl.fcntl(file, fcntl.F_GETLK, question))
    if answer[_TYPE] != fcntl.F_UNLCK:
        raise HeldError(answer[_PID])


def describe_process(pid: int) -> str:
    import psutil

    if pid == os.getpid():
        return f"a connection in this very process (PID {pid})"
    try:
        return f"{psutil.Process(pid).name()} (PID {pid})" if pid > 0 else "another program"
    except psutil.Error:
        return f"the process with PID {pid}"


def is_open_here(path: Path) -> bool:
    wanted = path.stat()
    for descriptor in os.listdir("/dev/fd"):
        try:
            if os.path.samestat(os.fstat(int(descriptor)), wanted):
                return True
        except OSError:
            continue
    return False
