"""Cutting a load's raw files into the inputs of its shards, each of bounded size."""

import functools
import hashlib
from collections.abc import Callable, Container, Iterator, Sequence

import msgspec

from crossduck.core.home import Home
from crossduck.core.messages import report_progress
from crossduck.core.settings import Settings
from crossduck.staging.decoding.shard_input import ShardInput, ShardInputBuilder, weight
from crossduck.staging.files.reader import read_file
from crossduck.staging.files.records import Damage, Record, Run, Stray, each_record
from crossduck.staging.kinds import KINDS
from crossduck.staging.raw_store import stored_path
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.shard_files import source_names

_SMALLEST_SHARE, _LARGEST_SHARE = 0.85, 1.2

# For a file, the (member, number) of the only records to take.
Picks = Callable[[RawFile], Container[tuple[str, int]]]


class Unread(msgspec.Struct):
    """What the cutting could not or did not read, by position in the list of files."""

    damaged: list[tuple[int, Damage]] = []
    strays: list[tuple[int, Stray]] = []


def cut_shard_inputs(
    home: Home,
    settings: Settings,
    files: Sequence[RawFile],
    unread: Unread,
    *,
    options: bytes,
    picks: Picks | None = None,
) -> Iterator[ShardInput]:
    """`options` is whatever else a shard's result depends on; it goes into each key."""
    names = {source: file.name for source, file in zip(source_names(files), files, strict=True)}
    target = settings.load.shard_megabytes * 1e6
    builder = ShardInputBuilder(options, names)
    edition = None
    for source, found in _records(home, settings, files, unread, picks):
        # Which edition is the newest shows only in the whole load, so no shard mixes two.
        if found.kind in KINDS and KINDS[found.kind].table.edition:
            if edition not in (None, (source, found.member)) and builder.size:
                yield builder.finish()
                builder = ShardInputBuilder(options, names)
            edition = source, found.member
        if isinstance(found, Run) and builder.size + weight(found) < target * _SMALLEST_SHARE:
            builder.add(source, found)
            continue
        for record in each_record(found):
            builder.add(source, record)
            if builder.size >= target * _LARGEST_SHARE or (
                builder.size >= target * _SMALLEST_SHARE
                and _ends_shard_input(source, record, target)
            ):
                yield builder.finish()
                builder = ShardInputBuilder(options, names)
    if builder.size:
        yield builder.finish()


def _ends_shard_input(source: str, record: Record, target: float) -> bool:
    """Chosen by the record, so that after a missing file the cuts soon fall where they did."""
    place = f"{source}\0{record.member}\0{record.number}\n".encode(errors="replace")
    draw = int.from_bytes(hashlib.blake2b(place, digest_size=4).digest()) / 2**32
    return draw < weight(record) / (target * (1 - _SMALLEST_SHARE))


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
