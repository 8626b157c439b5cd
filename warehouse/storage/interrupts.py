"""Ctrl-C and SIGTERM for long queries."""

import os
import queue
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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

    received: queue.SimpleQueue[int] = queue.SimpleQueue()

    def watch() -> None:
        while numbers := os.read(reader, 64):
            for number in {signal.SIGINT, signal.SIGTERM}.intersection(numbers):
                received.put(number)
                db.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    previous = signal.set_wakeup_fd(writer)
    try:
        if previous != -1:
            signal.set_wakeup_fd(previous)
        yield
    except (duckdb.InterruptException, RuntimeError):
        # DuckDB puts these in place of what the signal's handler raised, so it is asked again.
        with suppress(queue.Empty):
            signal.raise_signal(received.get(timeout=0.2))
        raise
    finally:
        signal.set_wakeup_fd(previous)
        os.close(writer)
        watcher.join()
        os.close(reader)
