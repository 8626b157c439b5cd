"""What came of a planned shard, kept so that a rerun need not read its files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from crossduck.core.home import Home
from crossduck.staging.files.damage import Unread
from crossduck.staging.records import Damage, Decoded, Remark, Stray
from crossduck.staging.shards.plan import PlannedShard
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.shard_files import PLANNED_FILE, Shard, reusable_shard, source_names

_Remark = TypeVar("_Remark")


class ShardResult(msgspec.Struct, frozen=True):
    key: str
    input_bytes: int
    # Usually one. More when the text was larger than planned.
    shards: list[Shard]
    # By source.
    remarks: list[tuple[str, Remark]]


class _Note(msgspec.Struct):
    sources: set[str]
    basis: dict[str, str]
    # Of the held works' hashes, if its shards rely on them.
    held_digest: str
    folders: list[str]
    strays: list[tuple[str, Stray]]
    decoded: list[tuple[str, Decoded]]


def keep_result(home: Home, planned: PlannedShard, result: ShardResult) -> None:
    """Damage is looked for afresh, as a disk that failed once may answer the next time."""
    if _of_type(result, Damage):
        return
    note = _Note(
        {part.source for part in planned.parts},
        planned.reading.basis,
        planned.reading.held_digest if any(shard.known_works for shard in result.shards) else "",
        [Path(shard.folder).name for shard in result.shards],
        _of_type(result, Stray),
        _of_type(result, Decoded),
    )
    (home.shards / result.key).mkdir(exist_ok=True)
    (home.shards / result.key / PLANNED_FILE).write_bytes(msgspec.json.encode(note))


def kept_results(
    home: Home, plan: Sequence[PlannedShard]
) -> tuple[dict[str, ShardResult], Counter[str]]:
    """Those that can be reused, by key, and how many on the same files cannot, by reason."""
    by_key, results = {planned.key: planned for planned in plan}, {}
    by_source = {part.source: planned for planned in plan for part in planned.parts}
    reasons: Counter[str] = Counter()
    for path in home.shards.glob(f"*/{PLANNED_FILE}"):
        try:
            note = msgspec.json.decode(path.read_bytes(), type=_Note)
        except (OSError, msgspec.DecodeError):
            reasons["their files cannot be read"] += 1
            continue
        if planned := by_key.get(path.parent.name):
            if isinstance(found := _reused(home, planned, note), str):
                reasons[found] += 1
            else:
                results[planned.key] = found
        elif planned := next(filter(None, map(by_source.get, note.sources)), None):
            basis = planned.reading.basis
            changed = [what for what in basis if basis[what] != note.basis.get(what)]
            reasons[f"{' and '.join(changed) or 'the list of files'} changed"] += 1
    return results, reasons


def _reused(home: Home, planned: PlannedShard, note: _Note) -> ShardResult | str:
    if note.held_digest not in ("", planned.reading.held_digest):
        return "the warehouse's works changed"
    shards = [shard for name in note.folders if (shard := reusable_shard(home.shards / name))]
    if len(shards) < len(note.folders):
        return "their rows were damaged or deleted, or gave way to another large load's"
    return ShardResult(planned.key, planned.input_bytes, shards, [*note.strays, *note.decoded])


def unread_of(files: Sequence[RawFile], results: Iterable[ShardResult]) -> Unread:
    """Several parts may meet one damage. The first reason for each file or member is kept."""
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
