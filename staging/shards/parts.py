"""Reading one part of a file.

Compressed data and JSON can only be read from the start. So a file stays open where its last part
ended, and the next part reads on from there.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossduck.staging.files.reader import FileReader, Found, MemberStart
from crossduck.staging.records import Block, Damage, Record, weight
from crossduck.staging.shards.plan import FilePart, Reading

_SHARDS_READ_AHEAD = 1.25


class _OpenFile:
    def __init__(self, part: FilePart, reading: Reading) -> None:
        self.reader = FileReader(
            Path(part.path),
            part.file.name,
            reading.limits,
            part.file.skipped_members,
            part.file.encodings,
            encoding=reading.encoding,
            refuses_saved_layouts=reading.refuses_saved_layouts,
            small_member=part.width,
            keys=reading.keys,
        )
        self._found = self.reader.read()
        self._last: Found | MemberStart | None = None
        self._waiting: Found | MemberStart | None = None
        self.name = reading.run, part.source
        self.is_busy = False
        # Where it stands, or will once it is no longer busy.
        self.next_start: float = 0

    def read(self, part: FilePart) -> Iterator[Found]:
        self.reader.wanted_from = part.start
        while self._next_before(part.start):
            pass
        # It may have cost records of this part, whose result must then not pass for whole.
        if isinstance(self._last, Damage):
            yield self._last
        while found := self._next_before(part.end):
            if not isinstance(found, MemberStart):
                yield found

    def _next_before(self, position: int | None) -> Found | MemberStart | None:
        self._waiting = self._waiting or next(self._found, None)
        if not self._waiting or (position is not None and self.reader.position >= position):
            return None
        self._last, self._waiting = self._waiting, None
        return self._last


_open_files: list[_OpenFile] = []
_turns = threading.Condition()


def read_part(part: FilePart, reading: Reading) -> Generator[Found, None, None]:
    if not part.width:
        yield from _OpenFile(part, reading).read(part)
        return
    # Reading ahead frees the file for the next thread, while this one decodes.
    ahead: deque[Found] = deque()
    room = _SHARDS_READ_AHEAD * reading.shard_bytes
    with _nearest_open_file(part, reading) as file:
        for found in file.read(part):
            ahead.append(found)
            room -= weight(found) if isinstance(found, Block | Record) else 0
            if room < 0 or file.reader.can_seek:
                yield ahead.popleft()
    while ahead:
        yield ahead.popleft()


def close_files() -> None:
    with _turns:
        _open_files[:] = [file for file in _open_files if file.is_busy]


@contextmanager
def _nearest_open_file(part: FilePart, reading: Reading) -> Iterator[_OpenFile]:
    """Waiting for the thread before this one is quicker than unpacking all that it unpacks."""
    name = reading.run, part.source
    with _turns:
        while True:
            _open_files[:] = [file for file in _open_files if file.is_busy or file.name == name]
            usable = [f for f in _open_files if f.name == name and f.next_start <= part.start]
            usable = [f for f in usable if not (f.is_busy and f.reader.can_seek)]
            file = max(usable, key=lambda each: each.next_start, default=None)
            if file is None:
                _open_files.append(file := _OpenFile(part, reading))
            if not file.is_busy:
                break
            _turns.wait(0.05)
        file.is_busy, file.next_start = True, part.end or float("inf")
    is_reusable = False
    try:
        yield file
        is_reusable = part.end is not None
    finally:
        with _turns:
            file.is_busy = False
            if not is_reusable:
                _open_files.remove(file)
            _turns.notify_all()
