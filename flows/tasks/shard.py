"""The work on one shard: read, decode, flatten, check. With no database, it runs anywhere."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import GateSettings
from crossduck.expectations import gate
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.kinds import works
from crossduck.staging.shards.batches import LOCATION, read_batches
from crossduck.staging.shards.contents import Contents
from crossduck.staging.shards.plan import PlannedShard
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
from crossduck.warehouse.merge.frame_filter import matching_dois
from crossduck.warehouse.merge.shard_files import QUARANTINE, VERSIONS, Shard, reusable_shard


@step("shard {label}", repeatable=True)
def process_shard(
    label: str, root: str, planned: PlannedShard, thresholds: GateSettings, compress: bool
) -> ShardResult:
    if planned.reading.code != code_digest():
        raise CrossduckError(
            "A Dask worker has another version of crossduck, Python or a library than this "
            "command. Nothing was loaded. Install the same on every worker, and restart them."
        )
    work = ShardWork(Home(Path(root)), planned, thresholds, compress)
    result = work.run()
    log_counts({"records": sum(shard.records_read for shard in result.shards), **work.rows})
    return result


class ShardWork:
    def __init__(
        self, home: Home, planned: PlannedShard, thresholds: GateSettings, compress: bool
    ) -> None:
        self._home, self._planned, self._reading = home, planned, planned.reading
        self._thresholds, self._compress = thresholds, compress
        self._result = ShardResult(planned.key, planned.input_bytes, [], [], {})
        self.rows: Counter[str] = Counter()

    def run(self) -> ShardResult:
        reading, result, contents = self._reading, self._result, Contents(self._planned)
        with closing(read_batches(self._planned, result.remarks)) as batches:
            while batch := self._timed("read")(next)(batches, None):
                undecoded = None
                with self._timed("decode"):
                    if batch.kind == works.KIND.name and reading.where and reading.needs:
                        batch, undecoded = leave_out(batch, reading.where, reading.needs)
                if not contents.has_room_for(batch):
                    self._finish(contents)
                    contents = Contents(self._planned)
                with self._timed("decode"):
                    contents.add(batch, undecoded)
        self._finish(contents)
        keep_result(self._home, result)
        return result

    def _finish(self, contents: Contents) -> None:
        self._result.remarks.extend(contents.damaged)
        if contents.records_read and not contents.damaged:
            shard = reusable_shard(self._home.shards / contents.key) or self._shard_of(contents)
            self._result.shards.append(shard)

    def _shard_of(self, contents: Contents) -> Shard:
        where = self._reading.where
        with self._timed("gate"):
            usable, checks = gate.screen_records(*record_keys(contents))
        with self._timed("decode"):
            records = sort_records(contents, usable)
        with self._timed("flatten"):
            tables, lost = flatten(records.works)
            # The nested frames are the larger part of a shard's memory.
            records = records._replace(works=pl.DataFrame())
            odd_values = all_odd_values(contents.odd_values, lost)
            versions = describe_versions(tables).hstack(records.places.select(LOCATION))
            is_wanted = pl.lit(True)
            if where:
                is_wanted = pl.col("doi").is_in(matching_dois(tables, where).implode())
                tables = {name: frame.filter(is_wanted) for name, frame in tables.items()}
                odd_values = odd_values.filter(is_wanted | pl.col("doi").is_null())
            versions = versions.with_columns(is_wanted=is_wanted)
            both = pl.concat([versions, records.undecoded], how="diagonal_relaxed")
            versions = both.select(versions.columns).cast(versions.schema)
            tables |= records.registries
        with self._timed("gate"):
            of_rows, tallies = gate.check_shard(tables, self._thresholds)
        self.rows += {"quarantined": records.quarantine.height, "left out": len(records.undecoded)}
        self.rows += {name: frame.height for name, frame in tables.items()}
        with self._timed("write shards"):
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
                checks=checks + of_rows,
                odd_values=count_odd_values(odd_values),
            )

    def _timed(self, stage: str) -> timed:
        return timed(stage, self._result.seconds)
