"""Planning a load's shards from the sizes of its files, without reading a record."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

import msgspec

from crossduck.core.home import Home
from crossduck.core.machine import resources
from crossduck.core.settings import GateSettings, Limits, Settings
from crossduck.staging.decoding.decode import with_version_keys
from crossduck.staging.decoding.fields import ALL_KEYS
from crossduck.staging.files.byte_streams import BLOCK
from crossduck.staging.files.reader import FileReader, MemberStart
from crossduck.staging.files.recognise import file_name
from crossduck.staging.raw_store import stored_path, unpacked_size
from crossduck.staging.shards.needs import Needs, needs_of
from crossduck.staging.shards.writing import code_digest
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.shard_files import HARVESTED, source_names

CODE = "the version of crossduck or of a library"

_BYTES_FOR_A_FILE = 4096
# However short its text, a decoded work takes this much: it has every declared field.
_BYTES_FOR_A_ROW = 3000
_RECORDS_IN_ANY_SHARD = 2000
# A condition that is pushed down leaves little to decode, and a task has its fixed costs.
_LARGER_FOR_A_SLICE = 6
# Files are divided evenly within stretches of about this many shards.
_SHARDS_IN_A_STRETCH = 16


class Reading(msgspec.Struct, frozen=True):
    """How a load's files are read."""

    limits: Limits
    gate: GateSettings
    shard_bytes: float
    # A condition on each work's own rows, and what it takes to judge it before a full decoding.
    where: str | None = None
    needs: Needs | None = None
    # A Parquet file of the only records to take: raw_sha256, member and record_number.
    picks: str | None = None
    refuses_saved_layouts: bool = True
    # Of every CSV, if the user named it.
    encoding: str | None = None
    # A file of the hashes of the records that need no flattening, and its digest.
    held_hashes: str | None = None
    held_digest: str = ""
    # The plan fills in the rest. Digests of all that a shard's result depends on, by name.
    basis: dict[str, str] = {}
    suffix: str = ""
    # Tells this run's open files from an earlier run's, in a worker that outlives both.
    run: str = ""

    @property
    def digest(self) -> str:
        return _digest(self.basis)

    @property
    def keys(self) -> frozenset[str]:
        """The fields that every work is split into as it is read."""
        return with_version_keys(self.needs.keys) if self.needs else ALL_KEYS

    @property
    def shard_records(self) -> int:
        """The most that a shard decodes in full."""
        return max(int(self.shard_bytes) // _BYTES_FOR_A_ROW, _RECORDS_IN_ANY_SHARD)


class FilePart(msgspec.Struct, frozen=True):
    """The records of a file that lie from position `start` to just before `end`."""

    source: str
    file: RawFile
    path: str
    start: int = 0
    end: int | None = None
    # The width of each part of this file; 0 when the part is the whole file.
    width: int = 0


class PlannedShard(msgspec.Struct, frozen=True):
    # The same in any run with the same files, options and code.
    key: str
    # Its share of the sizes of the load's files.
    input_bytes: int
    parts: list[FilePart]
    reading: Reading


def reading_for(settings: Settings, where: str | None = None) -> Reading:
    shard_bytes, needs = resources(settings.load).shard_megabytes * 1e6, where and needs_of(where)
    return Reading(settings.limits, settings.gate, shard_bytes, where, needs or None)


def expected_works(home: Home, files: Sequence[RawFile]) -> int:
    text = sum(unpacked_size(stored_path(home, file), file.size) for file in files)
    return ceil(text / _BYTES_FOR_A_ROW)


def plan_shards(
    home: Home, files: Sequence[RawFile], reading: Reading, *, harvested: bool = False
) -> list[PlannedShard]:
    picks = _checksum(Path(reading.picks)) if reading.picks else None
    encodings = [(file.sha256, file.encodings) for file in files if file.encodings]
    basis = {
        CODE: code_digest(),
        "the settings in [gate]": _digest(reading.gate),
        "the settings in [limits]": _digest(reading.limits),
        "load.shard_megabytes": _digest(reading.shard_bytes),
        "--where": _digest(reading.where),
        "--encoding": _digest(reading.encoding, encodings),
        "the command": _digest(picks, reading.refuses_saved_layouts),
    }
    suffix = HARVESTED if harvested else ""
    reading = msgspec.structs.replace(reading, basis=basis, suffix=suffix, run=uuid.uuid4().hex)
    target = reading.shard_bytes * (_LARGER_FOR_A_SLICE if reading.needs else 1)
    plan: list[PlannedShard] = []
    stretch: list[tuple[FilePart, int]] = []
    for source, file in zip(source_names(files), files, strict=True):
        path = stored_path(home, file)
        weight = unpacked_size(path, file.size) + _BYTES_FOR_A_FILE
        whole, count = (
            FilePart(source, file, str(path)),
            min(round(weight / target), file.size // BLOCK),
        )
        if count <= 1:
            stretch.append((whole, weight))
        # Chosen by the file, so that one more or less changes only the shards of its own stretch.
        draw = int(file.sha256[:8], 16) / 16**8
        if count > 1 or draw < weight / (target * _SHARDS_IN_A_STRETCH):
            plan += _together(stretch, target, reading)
            stretch = []
        if count > 1:
            plan += _apart(whole, count, reading)
    return plan + list(_together(stretch, target, reading))


def _together(
    stretch: list[tuple[FilePart, int]], target: float, reading: Reading
) -> Iterator[PlannedShard]:
    total = sum(weight for _, weight in stretch)
    groups: dict[int, list[FilePart]] = {}
    before, count = 0, max(round(total / target), 1)
    # The last of an odd number would leave a core idle.
    count += count % 2 if count > 4 else 0
    for part, weight in stretch:
        group = int((before + weight / 2) * count / total)
        groups.setdefault(group, []).append(part)
        before += weight
    for parts in groups.values():
        named = [(s.source, file_name(s.file.name), s.file.skipped_members) for s in parts]
        size = sum(part.file.size for part in parts)
        yield PlannedShard(_digest(reading.digest, named) + reading.suffix, size, parts, reading)


def _apart(whole: FilePart, count: int, reading: Reading) -> Iterator[PlannedShard]:
    file = whole.file
    width = ceil(file.size / count)
    skipped = list(_skipped_stretches(whole, reading.limits))
    for start in range(0, file.size, width):
        end = start + width if start + width < file.size else None
        # Only these, so that going on without a damaged member keeps the work done on the rest.
        members = [
            member
            for member, first, last in skipped
            if start <= last and (end is None or first < end)
        ]
        key = _digest(reading.digest, whole.source, file_name(file.name), start, width, members)
        part = msgspec.structs.replace(whole, start=start, end=end, width=width)
        yield PlannedShard(key + reading.suffix, (end or file.size) - start, [part], reading)


def _skipped_stretches(whole: FilePart, limits: Limits) -> Iterator[tuple[str, int, float]]:
    """Each skipped member, with the positions between which its records would lie."""
    file = whole.file
    if not file.skipped_members:
        return
    reader = FileReader(Path(whole.path), file.name, limits, small_member=file.size << 20)
    reader.wanted_from = file.size + 1
    starts = [(x.member, reader.position) for x in reader.read() if isinstance(x, MemberStart)]
    ends = [*(position for _, position in starts[1:]), float("inf")]
    for (outer, first), last in zip(starts, ends, strict=False):
        for member in file.skipped_members:
            if member == outer or member.startswith(f"{outer}/"):
                yield member, first, last


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:32]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
