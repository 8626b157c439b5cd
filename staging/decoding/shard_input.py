"""The input of one shard: its record texts with their locations, as Arrow blocks.

It is named for the records in it, so a rerun on the same files finds the shards that are done.
"""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import msgspec
import pyarrow as pa

from crossduck.staging.files.records import Record, Run

SHARD_INPUT_SCHEMA = pa.schema(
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
_BLOCK_BYTES = 16 << 20
# A tiny record takes far more memory as rows than as text.
_RECORD_OVERHEAD_BYTES = 512
_AS_LINES = msgspec.json.Encoder().encode_lines


class ShardInput(msgspec.Struct, frozen=True):
    key: str
    records: int
    # By source.
    file_names: dict[str, str]
    # Its blocks, or the Arrow file that holds them for another process.
    content: list[pa.RecordBatch] | Path


def blocks_of(shard_input: ShardInput) -> list[pa.RecordBatch]:
    if not isinstance(shard_input.content, Path):
        return shard_input.content
    with pa.memory_map(str(shard_input.content)) as source:
        blocks: list[pa.RecordBatch] = pa.ipc.open_file(source).read_all().to_batches()
    return blocks


def written_out(shard_input: ShardInput, folder: Path) -> ShardInput:
    path = folder / f"{uuid.uuid4().hex}.arrow"
    with pa.ipc.new_file(str(path), SHARD_INPUT_SCHEMA) as file:
        for block in blocks_of(shard_input):
            file.write_batch(block)
    return msgspec.structs.replace(shard_input, content=path)


def discard(shard_input: ShardInput) -> None:
    if isinstance(shard_input.content, Path):
        shard_input.content.unlink(missing_ok=True)
    else:
        shard_input.content.clear()


def weight(found: Record | Run) -> int:
    if isinstance(found, Run):
        return len(found.text) + len(found.sizes) * (_RECORD_OVERHEAD_BYTES - len(b"\n"))
    return len(found.text) + _RECORD_OVERHEAD_BYTES


class ShardInputBuilder:
    def __init__(self, options: str, file_names: Mapping[str, str]) -> None:
        self._file_names = file_names
        self._names_in_use: dict[str, str] = {}
        self.size = 0
        self._digest = hashlib.sha256(options.encode())
        self._blocks: list[pa.RecordBatch] = []
        self._texts: list[bytes] = []
        self._rows: list[tuple[str, int, str, int, str | None, str]] = []
        self._flushed_size = 0

    def add(self, source: str, found: Record | Run) -> None:
        self._texts.append(found.text)
        if source not in self._names_in_use:
            self._names_in_use[source] = self._file_names[source]
        if isinstance(found, Run):
            self._rows += [
                (found.kind, size, found.member, number, None, source)
                for number, size in enumerate(found.sizes, found.number)
            ]
        else:
            kind, text, member, number, reason = found
            self._rows.append((kind, len(text), member, number, reason, source))
        self.size += weight(found)
        if self.size - self._flushed_size >= _BLOCK_BYTES:
            self._flush()

    def finish(self) -> ShardInput:
        self._flush()
        records = sum(block.num_rows for block in self._blocks)
        return ShardInput(self._digest.hexdigest()[:32], records, self._names_in_use, self._blocks)

    def _flush(self) -> None:
        if not self._rows:
            return
        kinds, sizes, members, numbers, reasons, sources = zip(*self._rows, strict=True)
        self._digest.update(_AS_LINES(zip(sources, members, numbers, strict=True)))
        columns = [kinds, _end_to_end(self._texts, sizes), members, numbers, reasons, sources]
        self._blocks.append(pa.record_batch(columns, schema=SHARD_INPUT_SCHEMA))
        self._texts, self._rows, self._flushed_size = [], [], self.size


def _end_to_end(texts: list[bytes], sizes: Sequence[int]) -> pa.BinaryArray:
    """The texts, divided anew into rows of the given sizes."""
    offsets = pa.array([0, *accumulate(sizes)], pa.int32())
    data = pa.allocate_buffer(sum(sizes))
    with pa.FixedSizeBufferWriter(data) as out:
        for text in texts:
            out.write(text)
    return pa.Array.from_buffers(pa.binary(), len(sizes), [None, offsets.buffers()[1], data])
