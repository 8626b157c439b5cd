"""Every record of one input file, whatever it is packed in."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from crossduck.core.settings import Limits
from crossduck.core.text import NAME_THE_ENCODING, WIDE, decoded, encoding_of, how_it_was_read
from crossduck.staging.csv_rows import BrokenCsvError
from crossduck.staging.decoding.fields import ALL_KEYS
from crossduck.staging.decoding.saved_layouts import NEXT_STEP, saved_layout
from crossduck.staging.files import archives, byte_streams
from crossduck.staging.files.byte_streams import HEAD, Stream
from crossduck.staging.files.compression import (
    UNPACKED_BLOCK,
    RatioGuard,
    compression_of,
    decompress,
)
from crossduck.staging.files.json_stream import JsonReader
from crossduck.staging.files.recognise import (
    is_litter,
    is_named_as_data,
    is_office_document,
    not_data,
    recognise,
)
from crossduck.staging.files.text_encodings import as_utf8
from crossduck.staging.kinds import KINDS
from crossduck.staging.limits import FETCH_AGAIN, NO_LIMITS, DamagedError, past_limit, record_bytes
from crossduck.staging.records import (
    Block,
    Damage,
    Decoded,
    Record,
    Remark,
    Stray,
    each_record,
)
from crossduck.warehouse.upgrades.unjournalled_text import unjournalled_text

Found = Record | Block | Remark

_MOST_LAYERS = 8
_LITTER = "left by a tool or an operating system"
_WRAPPED_BY_STORE = re.compile(r"[0-9a-f]{64}\.zst")
# Bytes that UTF-8 text never has. Without one, the detector need not load its models.
_MAY_BE_WIDE = re.compile(rb"[\x00\xfe\xff]")
_WORK_KEY = re.compile(
    rb'"(DOI|indexed|deposited|issued|title|container-title|publisher|author|reference)"\s*:'
)
_MOST_RECORDS_BEFORE_A_WORK = 1000
_RECORDS_THAT_SHOW_A_LAYOUT = 5
# A CSV is read whole, and may be as large as this many of the largest records.
_RECORDS_IN_A_CSV = 8


class MemberStart(NamedTuple):
    """The outermost archive's next member, before any of it is read."""

    member: str


def read_records(
    path: Path,
    name: str,
    limits: Limits,
    skip_members: Collection[str] = (),
    encodings: Iterable[tuple[str, str]] = (),
) -> Iterator[Record | Stray | Damage]:
    """What a FileReader finds, one record at a time."""
    for found in FileReader(path, name, limits, skip_members, encodings).read():
        if isinstance(found, Block):
            yield from each_record(found)
        elif not isinstance(found, MemberStart | Decoded):
            yield found


def why_stray(path: Path, limits: Limits) -> str | None:
    """The reason that `read_records` would give for skipping this whole file, if any."""
    if is_named_as_data(path.name) and not is_litter(path.name, in_archive=False):
        return None
    first = next(read_records(path, path.name, limits), None)
    return first.reason if isinstance(first, Stray) and not first.member else None


class FileReader:
    """Bad input never raises. `name` is the file's original name; `path` may be its raw copy.

    `encodings` are the journal's, by member. `encoding` is the user's, for every CSV.
    `keys` are the fields that the works of a block are split into.
    """

    def __init__(
        self,
        path: Path,
        name: str,
        limits: Limits,
        skip_members: Collection[str] = (),
        encodings: Iterable[tuple[str, str]] = (),
        *,
        encoding: str | None = None,
        refuses_saved_layouts: bool = False,
        small_member: int = 0,
        keys: frozenset[str] = ALL_KEYS,
    ) -> None:
        self._path, self._name, self._limits = path, name, limits
        self._skip_members = frozenset(skip_members)
        self._refuses_saved_layouts = refuses_saved_layouts
        self._encodings, self._encoding = dict(encodings), encoding
        self._small_member, self._keys = small_member, keys
        self._member_names: Counter[str] = Counter()
        self._data_members = 0
        self._tell: Callable[[], int] = int
        self._member_start: int | None = None
        # Small members that start before this position are passed over unread.
        self.wanted_from = 0
        # Whether that is a mere seek, as in a tar or zip that is not itself compressed.
        self.can_seek = False

    @property
    def position(self) -> int:
        """How far into the file the last thing found lies. All of a small member is at its start.

        It never falls, and is the same in every reading, whatever members are passed over.
        """
        return self._tell() if self._member_start is None else self._member_start

    def read(self) -> Iterator[Found | MemberStart]:
        try:
            file = self._path.open("rb")
        except OSError as error:
            yield Damage("", _cannot_read(error))
            return
        with file:
            if _WRAPPED_BY_STORE.fullmatch(self._path.name):
                # The store's own compression is no part of the input and is exempt from its limits.
                stream = Stream(decompress(Stream(_file_blocks(file)), "zstd", ""))
            else:
                stream = Stream(_file_blocks(file), file if file.seekable() else None)
            self._tell, self._is_plain_file = stream.tell, stream.file is not None
            self._guard = RatioGuard(self._limits, file.tell if stream.file else stream.tell)
            yield from self._read(stream, self._name, "", 0)

    def _read(
        self, stream: Stream, name: str, member: str, layers: int
    ) -> Iterator[Found | MemberStart]:
        try:
            if is_litter(name, in_archive=bool(member)):
                yield Stray(member, _LITTER)
            else:
                yield from self._unpack(stream, name, member, layers)
        except DamagedError as error:
            if error.member not in (None, member):
                raise
            yield Damage(member, error.reason)

    def _unpack(
        self, stream: Stream, name: str, member: str, layers: int
    ) -> Iterator[Found | MemberStart]:
        if layers > _MOST_LAYERS:
            raise DamagedError(f"it is packed more than {_MOST_LAYERS} times over; unpack it first")
        if compression := compression_of(stream):
            blocks = self._guard.watch(decompress(stream, compression, member), stream.tell, member)
            unpacked = Stream(blocks, block_size=UNPACKED_BLOCK)
            yield from self._unpack(unpacked, name, member, layers + 1)
        elif archives.is_zip(stream):
            if is_office_document(stream.peek(64)):
                yield not_data(name, member, "an office document", "save it as CSV")
            else:
                members = archives.zip_members(stream, member)
                if not member:
                    members = self._with_positions(members)
                yield from self._members(members, member, layers + 1)
        elif archives.is_tar(stream):
            yield from self._members(archives.tar_members(stream, member), member, layers + 1)
        else:
            yield from self._text(stream, name, member)

    def _with_positions(self, members: Iterator[archives.Member]) -> Iterator[archives.Member]:
        """A zip's members may lie in any order, so their packed sizes are added up instead."""
        start = position = 0
        self._tell = lambda: position

        def counted(blocks: Iterator[bytes], size: int, packed_size: int) -> Iterator[bytes]:
            nonlocal position
            unpacked = 0
            for block in blocks:
                unpacked += len(block)
                position = start + packed_size * unpacked // max(size, unpacked)
                yield block

        for member in members:
            position, packed_size = start, member.packed_size or 0
            if member.blocks is not None:
                member = member._replace(blocks=counted(member.blocks, member.size, packed_size))
            yield member
            start += packed_size

    def _members(
        self, members: Iterator[archives.Member], archive: str, layers: int
    ) -> Iterator[Found | MemberStart]:
        for name, blocks, size, packed_size in members:
            member = self._unique(archive, name)
            if not archive:
                is_small = (packed_size or size) <= self._small_member
                self._member_start = self._tell() if is_small else None
                self.can_seek = is_small and layers == 1 and self._is_plain_file
                yield MemberStart(member)
                # Until one member holds data, each reading must be able to tell that none does.
                if is_small and self.position < self.wanted_from and self._data_members:
                    continue
            if member in self._skip_members:
                self._data_members += 1
            elif blocks is None:
                yield Stray(member, "a link or device, not a file")
            else:
                if packed_size is not None:
                    blocks = self._guard.watch(blocks, partial(int, packed_size), member)
                for found in self._read(Stream(blocks), name, member, layers):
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
        head = stream.peek(HEAD)
        encoding = encoding_of(head[:64]) if _MAY_BE_WIDE.search(head, 0, 64) else "utf-8"
        if is_wide := encoding in WIDE:
            head = stream.peek(4 * HEAD).decode(encoding, "replace").encode()[:HEAD]
        verdict = recognise(head, name, member)
        self._data_members += not isinstance(verdict, Stray)
        if isinstance(verdict, Stray | Damage):
            yield verdict
        elif verdict.read:
            text, how = self._whole_text(stream, member)
            yield from how
            try:
                yield from verdict.read(text, member, self._limits)
            except BrokenCsvError as error:
                raise DamagedError(f"{error}; mend that line, or {FETCH_AGAIN}") from None
        else:
            stream = Stream(as_utf8(stream, encoding)) if is_wide else stream
            reader = JsonReader(stream, member, self._limits, verdict.name, self._keys)
            records = reader.records()
            if self._refuses_saved_layouts:
                records = chain(_unless_saved_layout(records), records)
            first = _first_of_crossref(records, self._limits)
            if not first and not reader.saw_empty_list:
                raise DamagedError(f"it is empty; {FETCH_AGAIN}")
            yield from chain(first, records)

    def _whole_text(self, stream: Stream, member: str) -> tuple[str, list[Decoded]]:
        largest = _RECORDS_IN_A_CSV * record_bytes(self._limits)
        if len(data := stream.read(largest + 1)) > largest:
            what = f"the CSV is larger than {_RECORDS_IN_A_CSV} times the limit for a record"
            raise DamagedError(past_limit(what, "record_megabytes"))
        encoding = self._encodings.get(member, self._encoding)
        if not encoding and self._limits == NO_LIMITS:
            return unjournalled_text(data), []
        encoding = encoding or encoding_of(data)
        try:
            text = decoded(data, encoding)
        except ValueError as error:
            raise DamagedError(f"{error}; {NAME_THE_ENCODING}") from None
        return text, [Decoded(member, encoding, how_it_was_read(text, encoding))]


def _is_registry(record: Record) -> bool:
    return record.kind in KINDS and KINDS[record.kind].flatten is not None


def _unless_saved_layout(records: Iterator[Record | Block]) -> list[Record | Block]:
    """The first few decide. Any later one that is in another program's shape is quarantined."""
    held: list[Record | Block] = []
    layouts: list[str | None] = []
    for found in records:
        held.append(found)
        for record in each_record(found):
            is_work = record.kind in KINDS and not _is_registry(record)
            layouts.append(saved_layout(record.text) if is_work else None)
            if len(layouts) == _RECORDS_THAT_SHOW_A_LAYOUT:
                break
        if len(layouts) == _RECORDS_THAT_SHOW_A_LAYOUT:
            break
    if len(named := [layout for layout in layouts if layout]) > len(layouts) / 2:
        raise DamagedError(f"it is not Crossref's own JSON but {named[0]}; {NEXT_STEP}")
    return held


def _first_of_crossref(records: Iterator[Record | Block], limits: Limits) -> list[Record | Block]:
    """Bad records are worth quarantining only in a file that has some sign of being Crossref's."""
    held: list[Record | Block] = []
    count = size = 0
    for found in records:
        held.append(found)
        for record in each_record(found):
            if _is_registry(record) or _WORK_KEY.search(record.text):
                return held
            count, size = count + 1, size + len(record.text)
            if count > _MOST_RECORDS_BEFORE_A_WORK or size > record_bytes(limits):
                raise _not_crossref(held[0])
    if held:
        raise _not_crossref(held[0])
    return held


def _not_crossref(first: Record | Block) -> DamagedError:
    start = next(each_record(first)).text[:60].decode(errors="replace")
    what = "JSON without Crossref works" if first.kind in KINDS else "not Crossref JSON"
    return DamagedError(f"it is {what} (it begins {start!r}); leave it out, or {FETCH_AGAIN}")


def _file_blocks(file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(file.read, byte_streams.BLOCK), b"")
    except OSError as error:
        raise DamagedError(_cannot_read(error), "") from None


def _cannot_read(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or error}); check the path and its permissions"
