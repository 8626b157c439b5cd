"""The records of a planned shard in batches of one kind, whatever layout they came in."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import compress
from typing import NamedTuple

import msgspec
import polars as pl

from crossduck.staging.decoding.fields import Fields, split
from crossduck.staging.kinds import KINDS, works
from crossduck.staging.records import Block, Record, Remark, each_record, weight
from crossduck.staging.shards.parts import read_part
from crossduck.staging.shards.plan import PlannedShard, Reading

LOCATION = ("source", "member", "record_number")

_RUN_SCHEMA = {
    "source": pl.String,
    "file_position": pl.Int32,
    "member": pl.String,
    "reason": pl.String,
    "first": pl.Int64,
    "count": pl.Int64,
}
_BATCHES_IN_A_SHARD = 4


class Batch(NamedTuple):
    kind: str
    # A row for each record: its LOCATION, file_position, reason if unreadable, and record_hash.
    places: pl.DataFrame
    texts: list[bytes | memoryview]
    # Only of works.
    fields: list[Fields]
    # Names the records that it was made of.
    origin: bytes
    # The file and member, for a registry that is published whole.
    edition: tuple[str, str] | None

    def only(self, wanted: pl.Series) -> "Batch":
        if wanted.all():
            return self
        flags = wanted.to_list()
        return self._replace(
            places=self.places.filter(wanted),
            texts=list(compress(self.texts, flags)),
            fields=list(compress(self.fields, flags)),
        )


def read_batches(
    planned: PlannedShard, remarks: list[tuple[str, Remark]]
) -> Generator[Batch, None, None]:
    """What is found beside records is added to `remarks`, by source."""
    reading = planned.reading
    # Judging a condition has its fixed costs, and leaves little to decode.
    most = reading.shard_bytes / (1 if reading.needs else _BATCHES_IN_A_SHARD)
    growing: dict[str, _GrowingBatch] = {}
    for position, part in enumerate(planned.parts):
        # Closed at once after a fault, as other threads may be waiting for the file.
        with closing(read_part(part, reading)) as everything:
            for found in everything:
                if not isinstance(found, Block | Record):
                    remarks.append((part.source, found))
                    continue
                kind = found.kind
                is_edition = kind in KINDS and KINDS[kind].table.edition
                edition = (part.source, found.member) if is_edition else None
                for piece in each_record(found) if weight(found) > most else [found]:
                    if kind in growing and not growing[kind].takes(piece, edition):
                        yield from growing.pop(kind).finish()
                    if kind not in growing:
                        growing[kind] = _GrowingBatch(kind, edition, most, reading)
                    growing[kind].add(part.source, position, piece)
    while growing:
        yield from growing.popitem()[1].finish()


class _GrowingBatch:
    def __init__(
        self, kind: str, edition: tuple[str, str] | None, most_bytes: float, reading: Reading
    ) -> None:
        self._kind, self._edition = kind, edition
        self._room, self._most_records = most_bytes, reading.shard_records // 3
        self._keys, self._picks = reading.keys, reading.picks
        self._runs: list[tuple[str, int, str, str | None, int, int]] = []
        self._texts: list[bytes | memoryview] = []
        self._fields: list[Fields] = []

    def takes(self, found: Block | Record, edition: tuple[str, str] | None) -> bool:
        is_full = weight(found) > self._room or len(self._texts) >= self._most_records
        return edition == self._edition and not is_full

    def add(self, source: str, position: int, found: Block | Record) -> None:
        self._room -= weight(found)
        if isinstance(found, Block):
            self._runs.append(
                (source, position, found.member, None, found.number, len(found.texts))
            )
            self._texts += found.texts
            self._fields += found.fields
        else:
            self._runs.append((source, position, found.member, found.reason, found.number, 1))
            self._texts.append(found.text)
            self._fields.append(
                split(found.text, self._keys) if found.kind == works.KIND.name else None
            )

    def finish(self) -> Iterator[Batch]:
        first = pl.col("first")
        places = (
            pl.DataFrame(self._runs, _RUN_SCHEMA, orient="row")
            .with_columns(record_number=pl.int_ranges(first, first + pl.col("count")))
            .explode("record_number", empty_as_null=False)
            .select(*LOCATION, "file_position", "reason", record_hash=pl.lit(None, pl.Binary))
        )
        origin = msgspec.json.encode(self._runs)
        batch = Batch(self._kind, places, self._texts, self._fields, origin, self._edition)
        batch = batch.only(_is_picked(places, self._picks)) if self._picks else batch
        if batch.texts:
            yield batch


def _is_picked(places: pl.DataFrame, picks: str) -> pl.Series:
    own = places.select("member", "record_number", raw_sha256=pl.col("source").str.head(64))
    near = pl.scan_parquet(picks, glob=False).filter(
        pl.col("raw_sha256").is_in(set(own["raw_sha256"])),
        pl.col("member").is_in(set(own["member"])),
        pl.col("record_number").is_between(own["record_number"].min(), own["record_number"].max()),
    )
    listed = near.collect().unique().with_columns(is_picked=True)
    return own.join(listed, own.columns, "left", maintain_order="left")["is_picked"].is_not_null()
