"""What a worker reads for a planned shard: inputs of bounded size, whatever the plan expected."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import polars as pl

from crossduck.staging.decoding.shard_input import (
    ShardInput,
    ShardInputBuilder,
    weight,
    written_out,
)
from crossduck.staging.files.records import Damage, Decoded, Run, Stray, each_record
from crossduck.staging.kinds import KINDS
from crossduck.staging.shards.plan import PlannedShard
from crossduck.staging.shards.pushdown import LeftOut, Located, Sieve
from crossduck.staging.shards.spans import read_span

# A shard may be this much larger than planned before it is split.
_LEEWAY = 1.5
_MOST_LEFT_OUT = 500_000
_PICKED_AT_ONCE_BYTES = 16 << 20


class Passed(NamedTuple):
    """A file or member that was not read, or not to its end, or the encoding of one that was."""

    source: str
    found: Damage | Stray | Decoded


Item = ShardInput | LeftOut | Passed


def read_planned(planned: PlannedShard) -> Iterator[Item]:
    reading = planned.reading
    aside: list[LeftOut | Passed] = []
    # Closed at once after a fault, as other threads may be waiting for the file.
    with closing(_records(planned, aside)) as everything:
        records = _picked(everything, reading.picks) if reading.picks else everything
        if reading.where and reading.needs:
            sieve = Sieve(reading.where, reading.needs, reading.digest)
            records = _sifted(records, sieve, reading.shard_bytes, aside)
        yield from _inputs(records, planned)
    yield from aside


def read_planned_into(folder: Path, planned: PlannedShard) -> list[Item]:
    """For another process to take over."""
    return [
        written_out(item, folder) if isinstance(item, ShardInput) else item
        for item in read_planned(planned)
    ]


def _records(
    planned: PlannedShard, aside: list[LeftOut | Passed]
) -> Generator[Located, None, None]:
    for span in planned.spans:
        for found in read_span(span, planned.reading):
            if isinstance(found, Damage | Stray | Decoded):
                aside.append(Passed(span.source, found))
            else:
                yield span.source, found


def _batches(records: Iterable[Located], most_bytes: float) -> Iterator[list[Located]]:
    batch: list[Located] = []
    size = 0
    for located in records:
        batch.append(located)
        if (size := size + weight(located[1])) >= most_bytes:
            yield batch
            # Emptied in place, as the caller still holds it.
            batch.clear()
            size = 0
    if batch:
        yield batch


def _picked(records: Iterable[Located], picks: str) -> Iterator[Located]:
    for batch in _batches(records, _PICKED_AT_ONCE_BYTES):
        places = [
            (source.partition("#")[0], record.member, record.number)
            for source, found in batch
            for record in each_record(found)
        ]
        checksums, members, numbers = zip(*places, strict=True)
        near = pl.scan_parquet(picks, glob=False).filter(
            pl.col("raw_sha256").is_in(set(checksums)),
            pl.col("member").is_in(set(members)),
            pl.col("record_number").is_between(min(numbers), max(numbers)),
        )
        listed = set(near.collect().iter_rows())
        singly = ((source, record) for source, found in batch for record in each_record(found))
        yield from (each for each, place in zip(singly, places, strict=True) if place in listed)


def _sifted(
    records: Iterable[Located], sieve: Sieve, most_bytes: float, aside: list[LeftOut | Passed]
) -> Iterator[Located]:
    for batch in _batches(records, most_bytes):
        yield from sieve.sift(batch)
        if sieve.left_out_count >= _MOST_LEFT_OUT:
            aside.append(sieve.take_left_out())
    if sieve.left_out_count:
        aside.append(sieve.take_left_out())


def _inputs(records: Iterable[Located], planned: PlannedShard) -> Iterator[ShardInput]:
    largest = planned.reading.shard_bytes * _LEEWAY
    names = {span.source: span.file.name for span in planned.spans}
    # Which edition of a registry is the newest shows only in the whole load, so no shard has two.
    edition: tuple[str, str] | None = None
    builder = ShardInputBuilder(planned.reading.digest, names)
    for source, found in records:
        is_another = False
        if found.kind in KINDS and KINDS[found.kind].table.edition:
            is_another = edition not in (None, (source, found.member))
            edition = source, found.member
        fits = isinstance(found, Run) and builder.size + weight(found) <= largest
        for each in [found] if fits else each_record(found):
            if builder.size and (is_another or builder.size + weight(each) > largest):
                yield builder.finish()
                builder = ShardInputBuilder(planned.reading.digest, names)
            is_another = False
            builder.add(source, each)
    if builder.size:
        yield builder.finish()
