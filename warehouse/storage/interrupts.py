"""Ctrl-C for long queries."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb


@contextmanager
def interruptible(db: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Python sees a signal only between DuckDB's tasks, and one task can take hours.

    The signal's number reaches the wake-up pipe at once, so a thread that reads it can stop the
    query. Nothing changes off the main thread, or where an event loop owns that pipe.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)

    interrupted = threading.Event()

    def watch() -> None:
        while numbers := os.read(reader, 64):
            if signal.SIGINT in numbers:
                interrupted.set()
                db.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    previous = signal.set_wakeup_fd(writer)
    try:
        if previous != -1:
            signal.set_wakeup_fd(previous)
        yield
    except (duckdb.InterruptException, RuntimeError):
        # How DuckDB passes on a Ctrl-C. The watcher may be a moment behind.
        if interrupted.wait(0.2):
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.set_wakeup_fd(previous)
        os.close(writer)
        watcher.join()
        os.close(reader)
