"""What came of a planned shard, kept so that a rerun need not read its files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from crossduck.core.home import Home
from crossduck.staging.files.damage import Unread
from crossduck.staging.files.records import Damage, Decoded, Remark, Stray
from crossduck.staging.shards.plan import PlannedShard
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.shard_files import Shard, reusable_shard, source_names

_NOTE = "planned.json"
_Remark = TypeVar("_Remark")


class ShardResult(msgspec.Struct, frozen=True):
    key: str
    input_bytes: int
    # Usually one. More when the text was larger than planned.
    shards: list[Shard]
    # By source.
    remarks: list[tuple[str, Remark]]
    seconds: dict[str, float] = {}


class _Note(msgspec.Struct):
    folders: list[str]
    strays: list[tuple[str, Stray]]
    decoded: list[tuple[str, Decoded]]


def keep_result(home: Home, result: ShardResult) -> None:
    """Damage is looked for afresh, as a disk that failed once may answer the next time."""
    if not _of_type(result, Damage):
        folders = [Path(shard.folder).name for shard in result.shards]
        note = _Note(folders, _of_type(result, Stray), _of_type(result, Decoded))
        (home.shards / result.key).mkdir(exist_ok=True)
        (home.shards / result.key / _NOTE).write_bytes(msgspec.json.encode(note))


def kept_result(home: Home, planned: PlannedShard) -> ShardResult | None:
    try:
        note = msgspec.json.decode((home.shards / planned.key / _NOTE).read_bytes(), type=_Note)
    except (OSError, msgspec.DecodeError):
        return None
    shards = [shard for name in note.folders if (shard := reusable_shard(home.shards / name))]
    if len(shards) < len(note.folders):
        return None
    return ShardResult(planned.key, planned.input_bytes, shards, [*note.strays, *note.decoded])


def unread_of(files: Sequence[RawFile], results: Iterable[ShardResult]) -> Unread:
    """Several spans may meet one damage. The first reason for each file or member is kept."""
    index = {source: place for place, source in enumerate(source_names(files))}
    damaged: dict[tuple[int, str], Damage] = {}
    strays, decoded = [], []
    for result in results:
        strays += [(index[source], stray) for source, stray in _of_type(result, Stray)]
        decoded += [(index[source], found) for source, found in _of_type(result, Decoded)]
        for source, damage in _of_type(result, Damage):
            damaged.setdefault((index[source], damage.member), damage)
    in_order = [(place, damaged[place, member]) for place, member in sorted(damaged)]
    return Unread(in_order, strays, decoded)


def _of_type(result: ShardResult, kind: type[_Remark]) -> list[tuple[str, _Remark]]:
    return [(source, remark) for source, remark in result.remarks if isinstance(remark, kind)]
