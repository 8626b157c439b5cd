"""Cutting a load's raw files into pieces of bounded size, one for each shard.

A piece is Arrow batches of record texts with their locations. It is named for the records in it,
so the same input gives the same pieces, and a rerun finds the shards that are already done.
"""

import functools
import hashlib
import uuid
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import msgspec
import pyarrow as pa

from crossduck.staging.raw_store import stored_path
from crossduck.staging.reader import read_file
from crossduck.staging.records import Damage, Record, Run, Stray, each_record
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

_AS_LINES = msgspec.json.Encoder().encode_lines

# For a file, the (member, number) of the only records to take.
Picks = Callable[[RawFile], Container[tuple[str, int]]]


class Piece(msgspec.Struct, frozen=True):
    key: str
    records: int
    # Its blocks, or the Arrow file that holds them for another process.
    content: list[pa.RecordBatch] | Path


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
    builder = _PieceBuilder(options)
    for source, found in _records(home, settings, files, unread, picks):
        if isinstance(found, Run) and builder.size + _weight(found) < target * _SMALLEST_SHARE:
            builder.add(source, found)
            continue
        for record in each_record(found):
            builder.add(source, record)
            if builder.size >= target * _LARGEST_SHARE or (
                builder.size >= target * _SMALLEST_SHARE and _ends_piece(source, record, target)
            ):
                yield builder.finish()
                builder = _PieceBuilder(options)
    if builder.size:
        yield builder.finish()


def blocks_of(piece: Piece) -> list[pa.RecordBatch]:
    if not isinstance(piece.content, Path):
        return piece.content
    with pa.memory_map(str(piece.content)) as source:
        blocks: list[pa.RecordBatch] = pa.ipc.open_file(source).read_all().to_batches()
    return blocks


def written_out(piece: Piece, folder: Path) -> Piece:
    path = folder / f"{uuid.uuid4().hex}.arrow"
    with pa.ipc.new_file(str(path), PIECE_SCHEMA) as file:
        for block in blocks_of(piece):
            file.write_batch(block)
    return msgspec.structs.replace(piece, content=path)


def discard(piece: Piece) -> None:
    if isinstance(piece.content, Path):
        piece.content.unlink()
    else:
        # Prefect holds on to a task's parameters.
        piece.content.clear()


def _weight(found: Record | Run) -> int:
    records = len(found.sizes) if isinstance(found, Run) else 1
    line_feeds = records if isinstance(found, Run) else 0
    return len(found.text) - line_feeds + records * _RECORD_OVERHEAD_BYTES


def _ends_piece(source: str, record: Record, target: float) -> bool:
    """Chosen by the record, so that after a missing file the cuts soon fall where they did."""
    place = f"{source}\0{record.member}\0{record.number}\n".encode(errors="replace")
    draw = int.from_bytes(hashlib.blake2b(place, digest_size=4).digest()) / 2**32
    return draw < _weight(record) / (target * (1 - _SMALLEST_SHARE))


def _records(
    home: Home, settings: Settings, files: Sequence[RawFile], unread: Unread, picks: Picks | None
) -> Iterator[tuple[str, Record | Run]]:
    paths = [stored_path(home, file) for file in files]
    sizes = [path.stat().st_size for path in paths]
    done, total = 0, sum(sizes)
    for index, source in enumerate(source_names(files)):
        file = files[index]
        wanted = picks(file) if picks else None
        progress = functools.partial(_report_reading, done, total)
        for item in read_file(
            paths[index], file.name, settings.limits, file.skipped_members, progress
        ):
            if isinstance(item, Damage):
                unread.damaged.append((index, item))
            elif isinstance(item, Stray):
                unread.strays.append((index, item))
            elif wanted is None:
                yield source, item
            else:
                yield from (
                    (source, r) for r in each_record(item) if (r.member, r.number) in wanted
                )
        progress(sizes[index])
        done += sizes[index]


def _report_reading(before: int, total: int, consumed: int) -> None:
    report_progress("Reading", before + consumed, total)


class _PieceBuilder:
    def __init__(self, options: bytes) -> None:
        self.size = 0
        self._digest = hashlib.sha256(options)
        self._blocks: list[pa.RecordBatch] = []
        self._texts: list[bytes] = []
        self._rows: list[tuple[str, int, str, int, str | None, str]] = []
        self._flushed_size = 0

    def add(self, source: str, found: Record | Run) -> None:
        self._texts.append(found.text)
        if isinstance(found, Run):
            self._rows += [
                ("work", size, found.member, number, None, source)
                for number, size in enumerate(found.sizes, found.number)
            ]
        else:
            kind, text, member, number, reason = found
            self._rows.append((kind, len(text), member, number, reason, source))
        self.size += _weight(found)
        if self.size - self._flushed_size >= _BLOCK_BYTES:
            self._flush()

    def finish(self) -> Piece:
        self._flush()
        records = sum(block.num_rows for block in self._blocks)
        return Piece(self._digest.hexdigest()[:32], records, self._blocks)

    def _flush(self) -> None:
        if not self._rows:
            return
        kinds, sizes, members, numbers, reasons, sources = zip(*self._rows, strict=True)
        self._digest.update(_AS_LINES(zip(sources, members, numbers, strict=True)))
        columns = [kinds, _end_to_end(self._texts, sizes), members, numbers, reasons, sources]
        self._blocks.append(pa.record_batch(columns, schema=PIECE_SCHEMA))
        self._texts, self._rows, self._flushed_size = [], [], self.size


def _end_to_end(texts: list[bytes], sizes: Sequence[int]) -> pa.BinaryArray:
    """The texts, divided anew into rows of the given sizes."""
    offsets = pa.array([0, *accumulate(sizes)], pa.int32())
    data = pa.allocate_buffer(sum(sizes))
    with pa.FixedSizeBufferWriter(data) as out:
        for text in texts:
            out.write(text)
    return pa.Array.from_buffers(pa.binary(), len(sizes), [None, offsets.buffers()[1], data])
