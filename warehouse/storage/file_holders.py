"""Who has the database file open."""

import os
import re
import threading
from collections import defaultdict
from pathlib import Path

import duckdb

# POSIX locks do not tell one thread of a process from another, so this does.
MERGE_LOCKS: defaultdict[Path, threading.RLock] = defaultdict(threading.RLock)


def is_lock_conflict(error: duckdb.Error) -> bool:
    return "Could not set lock" in str(error)


def holder_pid(error: duckdb.Error) -> int | None:
    found = re.search(r"PID (\d+)", str(error))
    return int(found[1]) if found else None


def describe_process(pid: int | None) -> str:
    import psutil

    if pid == os.getpid():
        return f"a connection in this very process (PID {pid})"
    try:
        return f"{psutil.Process(pid).name()} (PID {pid})" if pid else "another program"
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
