"""Reading one span of a file.

Compressed data and JSON can only be read from the start. So a process keeps a file open where its
last span ended, and the next span reads on from there.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossduck.staging.files.envelopes import OUTLINES
from crossduck.staging.files.reader import FileReader, Found, MemberStart
from crossduck.staging.files.records import Damage
from crossduck.staging.shards.needs import outlines_for
from crossduck.staging.shards.plan import Reading, Span


class _OpenFile:
    def __init__(self, span: Span, reading: Reading) -> None:
        self._reader = FileReader(
            Path(span.path),
            span.file.name,
            reading.limits,
            span.file.skipped_members,
            span.file.encodings,
            encoding=reading.encoding,
            refuses_saved_layouts=reading.refuses_saved_layouts,
            outlines=outlines_for(reading.needs) if reading.needs else OUTLINES,
            small_member=span.width,
        )
        self._found = self._reader.read()
        self._last: Found | MemberStart | None = None
        self._waiting: Found | MemberStart | None = None
        self.name = reading.run, span.source
        self.is_busy = False
        # Where it stands, or will once it is no longer busy.
        self.next_start: float = 0

    def read(self, span: Span) -> Iterator[Found]:
        self._reader.wanted_from = span.start
        while self._next_before(span.start):
            pass
        # It may have cost records of this span, whose result must then not pass for whole.
        if isinstance(self._last, Damage):
            yield self._last
        while found := self._next_before(span.end):
            if not isinstance(found, MemberStart):
                yield found

    def _next_before(self, position: int | None) -> Found | MemberStart | None:
        self._waiting = self._waiting or next(self._found, None)
        if not self._waiting or (position is not None and self._reader.position >= position):
            return None
        self._last, self._waiting = self._waiting, None
        return self._last


_open_files: list[_OpenFile] = []
_turns = threading.Condition()


def read_span(span: Span, reading: Reading) -> Iterator[Found]:
    if not span.width:
        yield from _OpenFile(span, reading).read(span)
        return
    with _nearest_open_file(span, reading) as file:
        yield from file.read(span)


def close_files() -> None:
    with _turns:
        _open_files[:] = [file for file in _open_files if file.is_busy]


@contextmanager
def _nearest_open_file(span: Span, reading: Reading) -> Iterator[_OpenFile]:
    """Waiting for the thread before this one is quicker than reading all that it reads."""
    name = reading.run, span.source
    with _turns:
        while True:
            _open_files[:] = [file for file in _open_files if file.is_busy or file.name == name]
            usable = [f for f in _open_files if f.name == name and f.next_start <= span.start]
            file = max(usable, key=lambda each: each.next_start, default=None)
            if file is None:
                _open_files.append(file := _OpenFile(span, reading))
            if not file.is_busy:
                break
            _turns.wait()
        file.is_busy, file.next_start = True, span.end or float("inf")
    is_reusable = False
    try:
        yield file
        is_reusable = span.end is not None
    finally:
        with _turns:
            file.is_busy = False
            if not is_reusable:
                _open_files.remove(file)
            _turns.notify_all()
