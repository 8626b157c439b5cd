"""A finished shard: a folder of Parquet files, and result.json to say what is in them."""

import shutil
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
from isal import isal_zlib

from crossduck.core.home import Home
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.sqltext import exact_path, literal
from crossduck.warehouse.storage.publishing import SUCCESSOR

RESULT_FILE = "result.json"
# In the folder that is named for a planned shard: its sources, and the shards that came of it.
PLANNED_FILE = "planned.json"
# Beside the data tables: one row for each work in the shard, and the records set aside.
VERSIONS = "versions"
QUARANTINE = "quarantine"
# Ends the folder names of a sync's or fetch's shards. Only the very next one can reuse them.
HARVESTED = "-harvested"
_KEEP_SECONDS = 7 * 24 * 3600


class OddValueCount(msgspec.Struct, frozen=True, array_like=True):
    path: str
    outcome: str
    records: int
    example_doi: str | None
    example_value: str | None


class Shard(msgspec.Struct, frozen=True):
    folder: str
    # Also a column of each of its files.
    number: int
    sources: list[str]
    records_read: int
    records_superseded: int
    # Rows in its works file.
    works: int
    file_sizes: dict[str, int]
    checks: list[CheckResult]
    odd_values: list[OddValueCount]
    # Of each file. Shards are not flushed, so a power cut can leave holes in one.
    checksums: dict[str, int] = {}
    # The tables whose rows have moved from its files into the draft of a large load.
    drafted: list[str] = []
    # Works that are only in its versions, as the warehouse has their rows.
    known_works: int = 0


class _Planned(msgspec.Struct):
    sources: list[str]


def source_names(files: Sequence[RawFile]) -> list[str]:
    """A name for each file that is the same in any load: its checksum, numbered if it repeats."""
    seen: dict[str, int] = {}
    names = []
    for file in files:
        seen[file.sha256] = count = seen.get(file.sha256, 0) + 1
        names.append(file.sha256 if count == 1 else f"{file.sha256}#{count}")
    return names


def finished_shard(folder: Path) -> Shard | None:
    """None unless the shard has all its files, at their sizes."""
    try:
        shard = msgspec.json.decode((folder / RESULT_FILE).read_bytes(), type=Shard)
        sizes = {name: (folder / f"{name}.parquet").stat().st_size for name in shard.file_sizes}
    except (OSError, msgspec.DecodeError):
        return None
    return msgspec.structs.replace(shard, folder=str(folder)) if sizes == shard.file_sizes else None


def reusable_shard(folder: Path) -> Shard | None:
    """One that an earlier run finished, if every byte is as it was written. Any other goes."""
    shard = finished_shard(folder)
    if shard and not checksums(folder, shard.file_sizes).items() <= shard.checksums.items():
        shutil.rmtree(folder)
        return None
    return shard


def checksums(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: _checksum(folder / f"{name}.parquet") for name in names}


def _checksum(path: Path) -> int:
    with pa.memory_map(str(path)) as file:
        return isal_zlib.crc32(file.read_buffer())


def save_result(shard: Shard) -> None:
    """A shard that a kill left without its result would be made again."""
    written = Path(shard.folder, f".{RESULT_FILE}")
    written.write_bytes(msgspec.json.encode(shard))
    written.replace(Path(shard.folder, RESULT_FILE))


def table_scan(shards: Sequence[Shard], name: str) -> str | None:
    """SQL for a work table's rows, which a large load has all moved into its draft."""
    if numbers := [shard.number for shard in shards if name in shard.drafted]:
        return f"(FROM {SUCCESSOR}.{name} WHERE shard IN (SELECT unnest({numbers})))"
    return parquet_scan(shards, name)


def parquet_scan(shards: Iterable[Shard], name: str) -> str | None:
    """SQL for one table's rows in all the shards; None when there are none."""
    paths = [Path(shard.folder, f"{name}.parquet") for shard in shards if name in shard.file_sizes]
    return read_parquet(paths) if paths else None


def read_parquet(paths: Iterable[Path]) -> str:
    listed = ", ".join(literal(exact_path(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false)"


def discard_shards(home: Home, merged: Iterable[Shard], *, harvested: bool = False) -> None:
    """Drop what a merge has used, with earlier cuts of the same files, and whatever is stale."""
    sources: set[str] = set()
    for shard in merged:
        sources.update(shard.sources)
        shutil.rmtree(shard.folder, ignore_errors=True)
    for folder in home.shards.iterdir():
        left = finished_shard(folder) or _planned(folder)
        stale = time.time() - folder.stat().st_mtime > _KEEP_SECONDS
        stale |= harvested and folder.name.endswith(HARVESTED)
        if left is None or stale or not sources.isdisjoint(left.sources):
            shutil.rmtree(folder, ignore_errors=True)


def _planned(folder: Path) -> _Planned | None:
    try:
        return msgspec.json.decode((folder / PLANNED_FILE).read_bytes(), type=_Planned)
    except (OSError, msgspec.DecodeError):
        return None
