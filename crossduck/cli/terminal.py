"""Everything that reaches the terminal. Text from records and paths is never markup."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crossduck.core.messages import log, printable, progress_log

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SECONDS_BETWEEN_LINES = 60


def result(text: str = "") -> None:
    print(printable(text), flush=True)


def message(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class _Display(logging.Handler):
    """Prints the layers' messages, and draws their progress when there is a terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._next_line_at = time.time() + _SECONDS_BETWEEN_LINES

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "progress"):
            message(record.getMessage())
        elif sys.stderr.isatty():
            self._draw(getattr(record, "note", ""), *record.progress)
        elif (note := getattr(record, "note", "")) and record.created >= self._next_line_at:
            label, done, total = record.progress
            message(f"{label}: {done / (total or 1):.0%}, {note}")
            self._next_line_at = record.created + _SECONDS_BETWEEN_LINES

    def _draw(self, note: str, label: str, done: float, total: float | None) -> None:
        from rich import progress
        from rich.console import Console

        if self._bars is None:
            self._bars = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.fields[note]}", markup=False),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(printable(label), total=total, note=note)
        self._bars.update(self._tasks[label], completed=done, total=total, note=note)

    def clear(self) -> None:
        if self._bars is not None:
            self._bars.stop()
        self._bars, self._tasks = None, {}


_display = _Display()


def route_messages() -> None:
    log.addHandler(_display)
    log.setLevel(logging.INFO)
    log.propagate = False
    progress_log.setLevel(logging.DEBUG)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Take the bars down before a command prints its result."""
    try:
        yield
    finally:
        _display.clear()
