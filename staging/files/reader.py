"""Every record of one input file, whatever it is packed in."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from crossduck.core.settings import Limits
from crossduck.staging.files import archives, byte_streams
from crossduck.staging.files.byte_streams import FETCH_AGAIN, HEAD, DamagedError, Stream, too_deep
from crossduck.staging.files.compression import RatioGuard, compression_of, decompress
from crossduck.staging.files.json_nesting import is_nested_deeper
from crossduck.staging.files.json_stream import JsonReader
from crossduck.staging.files.recognise import (
    is_litter,
    is_named_as_data,
    is_office_document,
    not_data,
    recognise,
)
from crossduck.staging.files.records import Damage, Record, Run, Stray, each_record
from crossduck.staging.files.text_encodings import as_utf8
from crossduck.staging.kinds import KINDS

Found = Record | Run | Stray | Damage

_MOST_LAYERS = 8
_LITTER = "left by a tool or an operating system"
_WRAPPED_BY_STORE = re.compile(r"[0-9a-f]{64}\.zst")
_WORK_KEY = re.compile(
    rb'"(DOI|indexed|deposited|issued|title|container-title|publisher|author|reference)"\s*:'
)
_MOST_RECORDS_BEFORE_A_WORK = 1000
_NESTING_BATCH = 1 << 17


def read_records(
    path: Path, name: str, limits: Limits, skip_members: Collection[str] = ()
) -> Iterator[Record | Stray | Damage]:
    """What `read_file` finds, one record at a time."""
    for found in read_file(path, name, limits, skip_members):
        if isinstance(found, Run):
            yield from found.records()
        else:
            yield found


def read_file(
    path: Path,
    name: str,
    limits: Limits,
    skip_members: Collection[str] = (),
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Found]:
    """Bad input never raises. `name` is the file's original name; `path` may be its raw copy."""
    try:
        file = path.open("rb")
    except OSError as error:
        yield Damage("", _cannot_read(error))
        return
    with file:
        stream = Stream(_file_blocks(file))
        is_wrapped = _WRAPPED_BY_STORE.fullmatch(path.name) is not None
        if is_wrapped:
            # The store's own compression is no part of the input and is exempt from its limits.
            stream = Stream(decompress(stream, "zstd", ""))
        seekable = file if file.seekable() and not is_wrapped else None
        guard = RatioGuard(limits, file.tell if seekable else stream.tell)
        unpacker = _Unpacker(limits, guard, frozenset(skip_members))
        for count, found in enumerate(unpacker.read(stream, name, "", 0, seekable)):
            if on_progress and count % 64 == 0 and file.seekable():
                on_progress(file.tell())
            yield found
        if on_progress and file.seekable():
            on_progress(path.stat().st_size)


def why_stray(path: Path, limits: Limits) -> str | None:
    """The reason that `read_records` would give for skipping this whole file, if any."""
    if is_named_as_data(path.name) and not is_litter(path.name, in_archive=False):
        return None
    first = next(read_records(path, path.name, limits), None)
    return first.reason if isinstance(first, Stray) and not first.member else None


class _Unpacker:
    def __init__(self, limits: Limits, guard: RatioGuard, skip_members: frozenset[str]) -> None:
        self._limits = limits
        self._guard = guard
        self._skip_members = skip_members
        self._member_names: Counter[str] = Counter()
        self._data_members = 0

    def read(
        self, stream: Stream, name: str, member: str, layers: int, file: IO[bytes] | None = None
    ) -> Iterator[Found]:
        try:
            if is_litter(name, in_archive=bool(member)):
                yield Stray(member, _LITTER)
            else:
                yield from self._unpack(stream, name, member, layers, file)
        except DamagedError as error:
            if error.member not in (None, member):
                raise
            yield Damage(member, error.reason)

    def _unpack(
        self, stream: Stream, name: str, member: str, layers: int, file: IO[bytes] | None = None
    ) -> Iterator[Found]:
        if layers > _MOST_LAYERS:
            raise DamagedError(f"it is packed more than {_MOST_LAYERS} times over; unpack it first")
        if compression := compression_of(stream):
            blocks = self._guard.watch(decompress(stream, compression, member), stream.tell, member)
            yield from self._unpack(Stream(blocks), name, member, layers + 1)
        elif archives.is_zip(stream):
            if is_office_document(stream.peek(64)):
                yield not_data(name, member, "an office document", "save it as CSV")
            else:
                members = archives.zip_members(stream, member, file)
                yield from self._members(members, member, layers + 1)
        elif archives.is_tar(stream):
            yield from self._members(archives.tar_members(stream, member), member, layers + 1)
        else:
            yield from self._text(as_utf8(stream), name, member)

    def _members(
        self, members: Iterator[archives.Member], archive: str, layers: int
    ) -> Iterator[Found]:
        for name, blocks, packed_size in members:
            member = self._unique(archive, name)
            if member in self._skip_members:
                self._data_members += 1
            elif blocks is None:
                yield Stray(member, "a link or device, not a file")
            else:
                if packed_size is not None:
                    blocks = self._guard.watch(blocks, partial(int, packed_size), member)
                for found in self.read(Stream(blocks), name, member, layers):
                    self._data_members += isinstance(found, Damage)
                    yield found
        if not archive and not self._data_members:
            raise DamagedError("the archive holds no Crossref data; leave it out")

    def _unique(self, archive: str, name: str) -> str:
        """Archives may repeat a name, or spell it in bytes that are no text."""
        name = name.encode(errors="surrogateescape").decode(errors="backslashreplace") or "?"
        member = wanted = f"{archive}/{name}" if archive else name
        while member in self._member_names:
            self._member_names[wanted] += 1
            member = f"{wanted} ({self._member_names[wanted]})"
        self._member_names[member] = 1
        return member

    def _text(self, stream: Stream, name: str, member: str) -> Iterator[Found]:
        verdict = recognise(stream.peek(HEAD), name, member)
        self._data_members += not isinstance(verdict, Stray)
        if isinstance(verdict, Stray | Damage):
            yield verdict
        elif verdict.read:
            yield from verdict.read(stream, member, self._limits)
        else:
            reader = JsonReader(stream, member, self._limits, verdict.name)
            yield from _within_nesting_limit(_only_if_crossref(reader, self._limits), self._limits)


def _only_if_crossref(reader: JsonReader, limits: Limits) -> Iterator[Record | Run]:
    """Bad records are worth quarantining only in a file that has some sign of being Crossref's."""
    records = reader.records()
    held: list[Record] = []
    size = 0
    for record in records:
        assert isinstance(record, Record)
        held.append(record)
        size += len(record.text)
        is_registry = record.kind in KINDS and KINDS[record.kind].flatten
        if is_registry or _WORK_KEY.search(record.text):
            reader.gives_runs = True
            yield from held
            yield from records
            return
        if len(held) > _MOST_RECORDS_BEFORE_A_WORK or size > byte_streams.record_bytes(limits):
            break
    if held:
        start = held[0].text[:60].decode(errors="replace")
        what = "JSON without Crossref works" if held[0].kind in KINDS else "not Crossref JSON"
        raise DamagedError(f"it is {what} (it begins {start!r}); leave it out, or {FETCH_AGAIN}")
    if not reader.saw_empty_list:
        raise DamagedError(f"it is empty; {FETCH_AGAIN}")


def _within_nesting_limit(
    records: Iterator[Record | Run], limits: Limits
) -> Iterator[Record | Run]:
    """Checked in batches, as one record is too little work for a call to numpy."""

    def checked(batch: list[Record | Run]) -> list[Record | Run]:
        readable = [each for each in batch if isinstance(each, Run) or each.kind != "unreadable"]
        if is_nested_deeper(b"".join(each.text for each in readable), limits.nesting):
            singly = chain.from_iterable(map(each_record, readable))
            first = next(each for each in singly if is_nested_deeper(each.text, limits.nesting))
            raise too_deep(f"at line or item {first.number}", limits)
        return batch

    batch: list[Record | Run] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if size >= _NESTING_BATCH:
            yield from checked(batch)
            batch, size = [], 0
    yield from checked(batch)


def _file_blocks(file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(file.read, byte_streams.BLOCK), b"")
    except OSError as error:
        raise DamagedError(_cannot_read(error), "") from None


def _cannot_read(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or error}); check the path and its permissions"
