"""The work on one shard: read, decode, flatten, check. With no database, it runs anywhere."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.expectations import gate
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.kinds import works
from crossduck.staging.shards.batches import LOCATION, Batch, read_batches
from crossduck.staging.shards.contents import Contents
from crossduck.staging.shards.known_works import take_known, with_hashes
from crossduck.staging.shards.plan import CODE, PlannedShard
from crossduck.staging.shards.pushdown import leave_out
from crossduck.staging.shards.results import ShardResult, keep_result
from crossduck.staging.shards.sorting import record_keys, sort_records
from crossduck.staging.shards.writing import (
    all_odd_values,
    code_digest,
    count_odd_values,
    write_shard,
)
from crossduck.transforms.works.flatten import flatten
from crossduck.transforms.works.versions import describe_versions
from crossduck.warehouse.merge.shard_files import QUARANTINE, VERSIONS, Shard, reusable_shard
from crossduck.warehouse.where.in_shards import matching_dois


@step("shard {label}", repeatable=True)
def process_shard(label: str, root: str, planned: PlannedShard, compress: bool) -> ShardResult:
    if planned.reading.basis[CODE] != code_digest():
        raise CrossduckError(
            "A Dask worker has another version of crossduck, Python or a library than this "
            "command. Nothing was loaded. Install the same on every worker, and restart them."
        )
    work = ShardWork(Home(Path(root)), planned, compress)
    result = work.run()
    log_counts({"records": sum(shard.records_read for shard in result.shards), **work.rows})
    return result


class ShardWork:
    def __init__(self, home: Home, planned: PlannedShard, compress: bool) -> None:
        self._home, self._planned, self._reading = home, planned, planned.reading
        self._compress = compress
        self._result = ShardResult(planned.key, planned.input_bytes, [], [])
        self.rows: Counter[str] = Counter()

    def run(self) -> ShardResult:
        contents = Contents(self._planned)
        with closing(read_batches(self._planned, self._result.remarks)) as batches:
            while batch := timed("read")(next)(batches, None):
                batch, undecoded = self._pass_over(batch)
                if not contents.has_room_for(batch):
                    self._finish(contents)
                    contents = Contents(self._planned)
                with timed("decode"):
                    contents.add(batch, undecoded)
        self._finish(contents)
        keep_result(self._home, self._planned, self._result)
        return self._result

    @timed("decode")
    def _pass_over(self, batch: Batch) -> tuple[Batch, pl.DataFrame | None]:
        """What must be decoded in full, and the versions of the works that need not."""
        reading, left_out = self._reading, None
        if batch.kind != works.KIND.name:
            return batch, None
        if reading.where and reading.needs:
            batch, left_out = leave_out(batch, reading.where, reading.needs)
        batch = with_hashes(batch, reading)
        return take_known(batch, reading.held_hashes) if reading.held_hashes else (batch, left_out)

    def _finish(self, contents: Contents) -> None:
        self._result.remarks.extend(contents.damaged)
        if contents.records_read and not contents.damaged:
            shard = reusable_shard(self._home.shards / contents.key) or self._shard_of(contents)
            self._result.shards.append(shard)

    def _shard_of(self, contents: Contents) -> Shard:
        where = self._reading.where
        with timed("gate"):
            usable, checks = gate.screen_records(*record_keys(contents))
        with timed("decode"):
            records = sort_records(contents, usable)
        with timed("flatten"):
            tables, lost = flatten(records.works)
            # The nested frames are the larger part of a shard's memory.
            records = records._replace(works=pl.DataFrame())
            odd_values = all_odd_values(contents.odd_values, lost)
            versions = describe_versions(tables).hstack(records.places[*LOCATION, "record_hash"])
            is_wanted = pl.lit(True)
            if where:
                is_wanted = pl.col("doi").is_in(matching_dois(tables, where).implode())
                tables = {name: frame.filter(is_wanted) for name, frame in tables.items()}
                odd_values = odd_values.filter(is_wanted | pl.col("doi").is_null())
            versions = versions.with_columns(is_wanted=is_wanted)
            both = pl.concat([versions, records.undecoded], how="diagonal_relaxed")
            versions = both.select(versions.columns).cast(versions.schema)
            tables |= records.registries
        with timed("gate"):
            known = records.undecoded.filter("is_wanted")
            of_rows, tallies = gate.check_shard(tables, self._reading.gate, known)
        # Each load must report what is amiss with a work, so that such a one is never known.
        amiss = pl.concat([lost["doi"], gate.faulty_works(tallies)])
        is_sound = ~pl.col("doi").is_in(amiss.implode()) & ~pl.col("is_partial")
        versions = versions.with_columns(record_hash=pl.when(is_sound).then("record_hash"))
        self.rows += {"quarantined": records.quarantine.height, "known": known.height}
        self.rows += {"left out": records.undecoded.height - known.height}
        self.rows += {name: frame.height for name, frame in tables.items()}
        with timed("write shards"):
            return write_shard(
                self._home,
                contents.key,
                tables
                | {VERSIONS: versions, QUARANTINE: records.quarantine, gate.TALLIES: tallies},
                compress=self._compress,
                sources=sorted(contents.sources),
                records_read=contents.records_read,
                records_superseded=records.superseded,
                works=tables["works"].height,
                known_works=known.height,
                checks=checks + of_rows,
                odd_values=count_odd_values(odd_values),
            )
