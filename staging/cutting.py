"""Cutting a load's raw files into pieces of bounded size, one for each shard.

A piece is an Arrow file of record texts with their locations. It is named for the records in it,
so the same input gives the same pieces, and a rerun finds the shards that are already done.
"""

import functools
import hashlib
import uuid
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa

from crossduck.staging.raw_store import stored_path
from crossduck.staging.reader import read_records
from crossduck.staging.records import Damage, Record, Stray
from crossduck.warehouse.home import Home
from crossduck.warehouse.journal_entry import RawFile
from crossduck.warehouse.messages import report_progress
from crossduck.warehouse.settings import Settings
from crossduck.warehouse.shard_files import source_names

PIECE_SCHEMA = pa.schema(
    {
        "kind": pa.string(),
        "text": pa.binary(),
        "member": pa.string(),
        "record_number": pa.int64(),
        "reason": pa.string(),
        "source": pa.string(),
    }
)
# A block is decoded at once, and an odd record slows only its own block.
_BLOCK_BYTES = 8 << 20
# A tiny record takes far more memory as rows than as text.
_RECORD_OVERHEAD_BYTES = 512
_SMALLEST_SHARE, _LARGEST_SHARE = 0.85, 1.2

# For a file, the (member, number) of the only records to take.
Picks = Callable[[RawFile], Container[tuple[str, int]]]


class Piece(msgspec.Struct, frozen=True):
    path: str
    key: str
    records: int


class Unread(msgspec.Struct):
    """What the cutting could not or did not read, by position in the list of files."""

    damaged: list[tuple[int, Damage]] = []
    strays: list[tuple[int, Stray]] = []


def cut_pieces(
    home: Home,
    settings: Settings,
    files: Sequence[RawFile],
    unread: Unread,
    *,
    options: bytes,
    picks: Picks | None = None,
) -> Iterator[Piece]:
    """`options` is whatever else a shard's result depends on; it goes into each key."""
    target = settings.load.shard_megabytes * 1e6
    writer = _PieceWriter(home.scratch, options)
    for source, record in _records(home, settings, files, unread, picks):
        place = f"{source}\0{record.member}\0{record.number}\n".encode(errors="replace")
        weight = len(record.text) + _RECORD_OVERHEAD_BYTES
        writer.add((*record, source), place, weight)
        if writer.size >= target * _LARGEST_SHARE or (
            writer.size >= target * _SMALLEST_SHARE and _ends_piece(place, weight, target)
        ):
            yield writer.finish()
            writer = _PieceWriter(home.scratch, options)
    if writer.size:
        yield writer.finish()


def _ends_piece(place: bytes, weight: int, target: float) -> bool:
    """Chosen by the record, so that after a missing file the cuts soon fall where they did."""
    draw = int.from_bytes(hashlib.blake2b(place, digest_size=4).digest()) / 2**32
    return draw < weight / (target * (1 - _SMALLEST_SHARE))


def _records(
    home: Home, settings: Settings, files: Sequence[RawFile], unread: Unread, picks: Picks | None
) -> Iterator[tuple[str, Record]]:
    paths = [stored_path(home, file) for file in files]
    sizes = [path.stat().st_size for path in paths]
    done, total = 0, sum(sizes)
    for index, source in enumerate(source_names(files)):
        file = files[index]
        wanted = picks(file) if picks else None
        progress = functools.partial(_report_reading, done, total)
        for item in read_records(
            paths[index], file.name, settings.limits, file.skipped_members, progress
        ):
            if isinstance(item, Record):
                if wanted is None or (item.member, item.number) in wanted:
                    yield source, item
            elif isinstance(item, Damage):
                unread.damaged.append((index, item))
            else:
                unread.strays.append((index, item))
        progress(sizes[index])
        done += sizes[index]


def _report_reading(before: int, total: int, consumed: int) -> None:
    report_progress("Reading", before + consumed, total)


class _PieceWriter:
    def __init__(self, folder: Path, options: bytes) -> None:
        self.size = 0
        self._path = folder / f"{uuid.uuid4().hex}.arrow"
        self._digest = hashlib.sha256(options)
        self._file: pa.ipc.RecordBatchFileWriter | None = None
        self._rows: list[tuple[object, ...]] = []
        self._records = self._flushed_size = 0

    def add(self, row: tuple[object, ...], place: bytes, weight: int) -> None:
        self._rows.append(row)
        self._digest.update(place)
        self.size += weight
        if self.size - self._flushed_size >= _BLOCK_BYTES:
            self._flush()

    def finish(self) -> Piece:
        self._flush().close()
        return Piece(str(self._path), self._digest.hexdigest()[:32], self._records)

    def _flush(self) -> "pa.ipc.RecordBatchFileWriter":
        if self._file is None:
            self._file = pa.ipc.new_file(str(self._path), PIECE_SCHEMA)
        if self._rows:
            columns = [list(column) for column in zip(*self._rows, strict=True)]
            self._file.write_batch(pa.record_batch(columns, schema=PIECE_SCHEMA))
        self._records += len(self._rows)
        self._rows, self._flushed_size = [], self.size
        return self._file
