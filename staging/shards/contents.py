"""The records of one shard, decoded as their batches come."""

import hashlib
import json
from collections import defaultdict
from typing import Any

import polars as pl

from crossduck.staging.decoding.decode import as_frame, decode_works
from crossduck.staging.decoding.fields import keys_in
from crossduck.staging.decoding.nesting import is_nested_deeper
from crossduck.staging.decoding.saved_layouts import saved_layout
from crossduck.staging.decoding.work_shape import SHAPE_DEPTH
from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.declaration import FILE_NAME
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.staging.limits import too_deep
from crossduck.staging.records import RECORD_OVERHEAD_BYTES, UNREADABLE, Damage
from crossduck.staging.shards.batches import LOCATION, Batch
from crossduck.staging.shards.plan import PlannedShard
from crossduck.transforms.cleaning import clean

# A shard may be this much larger than planned before it is split.
_LEEWAY = 1.5
_VERSION_BYTES = 400


class Contents:
    def __init__(self, planned: PlannedShard) -> None:
        self._reading = planned.reading
        self._file_names = {part.source: part.file.name for part in planned.parts}
        self._digest = hashlib.sha256(self._reading.digest.encode())
        self._weight = self._decoded = 0
        self._edition: tuple[str, str] | None = None
        self._works = [decode_works([], keys=frozenset({"DOI"})).table]
        self.records_read = 0
        self.sources: set[str] = set()
        # By kind, a row for each record: its place, its key, and its text if it has no key.
        self.places: dict[str, list[pl.DataFrame]] = defaultdict(list)
        # By kind, the rows of those places.
        self.registries: dict[str, list[pl.DataFrame]] = defaultdict(list)
        # Works that needed no full decoding, as their versions and places.
        self.undecoded: list[pl.DataFrame] = []
        # What did not fit in works: record, doi, path, outcome, value.
        self.odd_values: list[tuple[str, str | None, str, str, str]] = []
        # By source: files and members with a record that is nested deeper than the limit.
        self.damaged: list[tuple[str, Damage]] = []

    @property
    def key(self) -> str:
        """Named for its records, so that a rerun finds it done in whatever plan it comes."""
        return self._digest.hexdigest()[:32] + self._reading.suffix

    def has_room_for(self, batch: Batch) -> bool:
        # Which edition of a registry is the newest shows only in the whole load.
        if batch.edition and self._edition not in (None, batch.edition):
            return False
        return not self._weight or (
            self._weight + _weight(batch) <= self._reading.shard_bytes * _LEEWAY
            and self._decoded + len(batch.texts) <= self._reading.shard_records
        )

    def add(self, batch: Batch, undecoded: pl.DataFrame | None = None) -> None:
        self._digest.update(batch.origin)
        self._edition = batch.edition or self._edition
        self._weight += _weight(batch)
        self._decoded += len(batch.texts)
        if undecoded is not None:
            self._weight += undecoded.height * _VERSION_BYTES
            if undecoded["is_wanted"].any():
                self._digest.update(self._reading.held_digest.encode())
            self._count(undecoded)
            self.undecoded.append(undecoded)
        if batch.kind == UNREADABLE:
            self._place(batch, pl.Series([None] * len(batch.texts), dtype=pl.String), {})
        elif batch.kind != WORK.name:
            self._add_registry_rows(batch)
        elif batch.texts:
            self._add_works(batch)

    def take_works(self) -> pl.DataFrame:
        """They are the larger part of a shard's memory, so they are not kept here too."""
        tables, self._works = self._works, []
        return as_frame(*tables)

    def _add_works(self, batch: Batch) -> None:
        def objection(row: int, text: bytes) -> str | None:
            if self._is_too_deep(batch, row):
                return "nested too deeply"
            layout = saved_layout(text) if self._reading.refuses_saved_layouts else None
            return layout and f"not Crossref's own JSON but {layout}"

        if self._reading.limits.nesting < SHAPE_DEPTH:
            for row in range(len(batch.texts)):
                self._is_too_deep(batch, row)
        table, odd_values, reasons = decode_works(batch.texts, objection, keys_in(batch.fields))
        dois = pl.DataFrame(table.select(["DOI"])).select(clean.work_doi(pl.col("DOI")))["DOI"]
        self.odd_values += [
            (str(self.records_read + row), dois[row], *odd_value) for row, odd_value in odd_values
        ]
        self._works.append(table)
        # Each load must count what is odd in a record, so that such a one never passes for known.
        hashes = batch.places["record_hash"].scatter(sorted({row for row, _ in odd_values}), None)
        batch = batch._replace(places=batch.places.with_columns(hashes))
        self._place(batch, dois, reasons)

    def _add_registry_rows(self, batch: Batch) -> None:
        kind, reasons = KINDS[batch.kind], {}
        records: list[dict[str, Any]] = []
        for row, (source, member) in enumerate(batch.places["source", "member"].rows()):
            try:
                record = (
                    {} if self._is_too_deep(batch, row) else json.loads(bytes(batch.texts[row]))
                )
            except (RecursionError, ValueError) as error:
                record, reasons[row] = {}, f"no decoder can read it: {error}"
            records.append(record | {FILE_NAME: member or self._file_names[source]})
        assert kind.flatten
        self.registries[kind.name].append(rows := kind.flatten(records))
        self._place(batch, rows[kind.table.key[0]].cast(pl.String), reasons)

    def _place(self, batch: Batch, keys: pl.Series, reasons: dict[int, str]) -> None:
        keyless, reason = keys.is_null().arg_true(), batch.places["reason"]
        texts = pl.Series("record", dtype=pl.String).extend_constant(None, len(keys))
        if len(keyless):
            found = [bytes(batch.texts[row]).decode(errors="backslashreplace") for row in keyless]
            texts = texts.scatter(keyless, found)
        if reasons:
            reason = reason.scatter(list(reasons), list(reasons.values()))
        self.places[batch.kind].append(batch.places.with_columns(reason, texts, key=keys))
        self._count(batch.places)

    def _count(self, places: pl.DataFrame) -> None:
        self.records_read += places.height
        self.sources.update(places["source"].unique())

    def _is_too_deep(self, batch: Batch, row: int) -> bool:
        limits = self._reading.limits
        if not is_nested_deeper(bytes(batch.texts[row]), limits.nesting):
            return False
        source, member, number = batch.places.select(LOCATION).row(row)
        error = too_deep(f"at line or item {number}", limits)
        self.damaged.append((source, Damage(member, error.reason)))
        return True


def _weight(batch: Batch) -> int:
    return sum(map(len, batch.texts)) + len(batch.texts) * RECORD_OVERHEAD_BYTES
