"""The work on one shard: read, decode, flatten, check. With no database, it runs anywhere."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import GateSettings
from crossduck.expectations import gate
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.decoding.input_decoding import decode_shard_input
from crossduck.staging.decoding.shard_input import ShardInput, discard
from crossduck.staging.decoding.shard_writer import (
    code_digest,
    count_odd_values,
    publish_shard,
    write_frames,
)
from crossduck.staging.decoding.sorting import all_odd_values, sort_records
from crossduck.staging.files.records import Damage, Decoded
from crossduck.staging.shards.inputs import Passed
from crossduck.staging.shards.plan import PlannedShard, Reading
from crossduck.staging.shards.pushdown import LeftOut
from crossduck.staging.shards.results import ShardResult, keep_result
from crossduck.staging.shards.sifters import read_anywhere
from crossduck.transforms.works.flatten import flatten
from crossduck.transforms.works.versions import describe_versions
from crossduck.warehouse.merge.frame_filter import matching_dois
from crossduck.warehouse.merge.shard_files import QUARANTINE, VERSIONS, Shard, reusable_shard


@step("shard {label}", repeatable=True)
def process_shard(
    label: str, root: str, planned: PlannedShard, thresholds: GateSettings, compress: bool
) -> ShardResult:
    home = Home(Path(root))
    if planned.reading.code != code_digest():
        raise CrossduckError(
            "A Dask worker has another version of crossduck, Python or a library than this "
            "command. Nothing was loaded. Install the same on every worker, and restart them."
        )
    result = ShardResult(planned.key, planned.input_bytes, [], [], [], [], {})
    work = _Work(home, planned.reading, thresholds, compress, result)
    with closing(read_anywhere(planned, home.scratch)) as items:
        while item := timed("read", result.seconds)(next)(items, None):
            if not isinstance(item, Passed):
                work.make_shard(item)
            elif isinstance(item.found, Damage):
                result.damaged.append((item.source, item.found))
            elif isinstance(item.found, Decoded):
                result.decoded.append((item.source, item.found))
            else:
                result.strays.append((item.source, item.found))
    keep_result(home, result)
    log_counts({"records": sum(shard.records_read for shard in result.shards), **work.rows})
    return result


class _Work:
    """Adds to `result`."""

    def __init__(
        self,
        home: Home,
        reading: Reading,
        thresholds: GateSettings,
        compress: bool,
        result: ShardResult,
    ) -> None:
        self._home, self._reading, self._result = home, reading, result
        self._thresholds, self._compress = thresholds, compress
        self.rows: Counter[str] = Counter()

    def make_shard(self, item: ShardInput | LeftOut) -> None:
        folder = self._home.shards / (item.key + self._reading.suffix)
        shard = reusable_shard(folder)
        if isinstance(item, LeftOut):
            shard = shard or self._leave_out(item, folder)
        else:
            shard = shard or self._flatten(item, folder)
            discard(item)
        if shard:
            self._result.shards.append(shard)

    def _flatten(self, shard_input: ShardInput, folder: Path) -> Shard | None:
        reading, seconds = self._reading, self._result.seconds
        with timed("decode", seconds):
            decoded = decode_shard_input(
                shard_input, reading.limits, refuses_saved_layouts=reading.refuses_saved_layouts
            )
        if decoded.damaged:
            self._result.damaged.extend(decoded.damaged)
            return None
        with timed("gate", seconds):
            usable, checks = gate.screen_records(decoded.keys(), decoded.unreadable())
        with timed("flatten", seconds):
            records = sort_records(decoded, usable)
            tables, lost = flatten(records.works)
            odd_values = all_odd_values(decoded, lost)
            # The nested frames are the larger part of a shard's memory.
            records = records._replace(works=pl.DataFrame())
            del decoded
            versions = describe_versions(tables).hstack(records.locations)
            is_wanted = pl.lit(True)
            if reading.where:
                is_wanted = pl.col("doi").is_in(matching_dois(tables, reading.where).implode())
                tables = {name: frame.filter(is_wanted) for name, frame in tables.items()}
                odd_values = odd_values.filter(is_wanted | pl.col("doi").is_null())
            tables |= records.registries
        with timed("gate", seconds):
            of_rows, tallies = gate.check_shard(tables, self._thresholds)
        self.rows += {"quarantined": records.quarantine.height}
        self.rows += {name: frame.height for name, frame in tables.items()}
        beside = {
            VERSIONS: versions.with_columns(is_wanted=is_wanted),
            QUARANTINE: records.quarantine,
            gate.TALLIES: tallies,
        }
        return self._publish(
            folder,
            tables | beside,
            sources=list(shard_input.file_names),
            records_read=shard_input.records,
            records_superseded=records.superseded,
            works=tables["works"].height,
            checks=checks + of_rows,
            odd_values=count_odd_values(odd_values),
        )

    def _leave_out(self, left_out: LeftOut, folder: Path) -> Shard:
        with timed("gate", self._result.seconds):
            _, checks = gate.screen_records(left_out.dois, 0)
        self.rows += {"left out": len(left_out.dois)}
        return self._publish(
            folder,
            {VERSIONS: left_out.versions},
            sources=left_out.sources,
            records_read=len(left_out.dois),
            records_superseded=len(left_out.dois) - left_out.versions.height,
            works=0,
            checks=checks,
            odd_values=[],
        )

    def _publish(self, folder: Path, frames: Mapping[str, pl.DataFrame], **facts: Any) -> Shard:
        number = int(folder.name[:15], 16)
        with timed("write shards", self._result.seconds):
            draft = write_frames(self._home, number, frames, compress=self._compress)
        sizes = {path.stem: path.stat().st_size for path in draft.iterdir()}
        shard = Shard(folder=str(folder), number=number, file_sizes=sizes, **facts)
        return publish_shard(draft, shard)
