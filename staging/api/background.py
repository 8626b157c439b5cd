"""Running jobs ahead of the caller, who takes the results as they come."""

import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")


def run_ahead(
    jobs: Iterator[Callable[[], Result]], *, threads: int, backlog: int
) -> Generator[list[Result], None, None]:
    """Yields whatever has finished, with at most `backlog` jobs begun and not yet taken.

    After a failure no job starts, those under way are still yielded, and then it is raised.
    The threads are daemons, unlike an executor's: Ctrl-C must not wait for a slow server.
    """
    finished: queue.SimpleQueue[Result | None] = queue.SimpleQueue()
    room, turn, halted = threading.Semaphore(backlog), threading.Lock(), threading.Event()
    failures: list[BaseException] = []

    def next_job() -> Callable[[], Result] | None:
        room.acquire()
        with turn:
            return None if halted.is_set() else next(jobs, None)

    def work() -> None:
        try:
            while job := next_job():
                finished.put(job())
        except BaseException as error:
            failures.append(error)
            halted.set()
        finally:
            room.release()
            finished.put(None)

    for _ in range(threads):
        threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    working = threads
    try:
        while working:
            taken = [finished.get()]
            while not finished.empty():
                taken.append(finished.get())
            results = [result for result in taken if result is not None]
            working -= len(taken) - len(results)
            if results:
                room.release(len(results))
                yield results
    finally:
        halted.set()
        room.release(threads)
    if failures:
        raise failures[0]
