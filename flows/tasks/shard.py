"""The work on one shard: decode, flatten, check. It needs no database, so it runs anywhere."""

from pathlib import Path

import polars as pl

from crossduck.core.home import Home
from crossduck.core.settings import GateSettings
from crossduck.expectations import gate
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.staging.decoding.input_decoding import decode_shard_input
from crossduck.staging.decoding.shard_input import ShardInput
from crossduck.staging.decoding.shard_writer import count_odd_values, publish_shard, write_frames
from crossduck.staging.decoding.sorting import all_odd_values, sort_records
from crossduck.transforms.works.flatten import flatten
from crossduck.transforms.works.versions import describe_versions
from crossduck.warehouse.merge.frame_filter import matching_dois
from crossduck.warehouse.merge.shard_files import QUARANTINE, VERSIONS, Shard, finished_shard


@step("shard {label}", repeatable=True)
def process_shard(
    label: str,
    root: str,
    shard_input: ShardInput,
    where: str | None,
    thresholds: GateSettings,
    compress: bool,
) -> Shard:
    home = Home(Path(root))
    folder, number = home.shards / shard_input.key, int(shard_input.key[:15], 16)
    if done := finished_shard(folder):
        return done
    seconds: dict[str, float] = {}
    with timed("decode", seconds):
        decoded = decode_shard_input(shard_input)
    with timed("gate", seconds):
        usable, checks = gate.screen_records(decoded.keys(), decoded.unreadable())
    with timed("flatten", seconds):
        records = sort_records(shard_input, decoded, usable)
        tables, lost = flatten(records.works)
        odd_values = count_odd_values(all_odd_values(decoded, lost))
        sources = decoded.places["source"].unique().to_list()
        versions = describe_versions(tables).hstack(records.locations)
        is_wanted = pl.lit(True)
        if where:
            is_wanted = pl.col("doi").is_in(matching_dois(tables, where).implode())
            tables = {name: frame.filter(is_wanted) for name, frame in tables.items()}
        tables |= records.registries
    with timed("gate", seconds):
        of_rows, tallies = gate.check_shard(tables, thresholds)
    with timed("write shards", seconds):
        versions = versions.with_columns(is_wanted=is_wanted)
        frames = tables | {VERSIONS: versions, QUARANTINE: records.quarantine}
        frames[gate.TALLIES] = tallies
        draft = write_frames(home, number, frames, compress=compress)
    shard = Shard(
        folder=str(folder),
        number=number,
        sources=sources,
        records_read=shard_input.records,
        records_superseded=records.superseded,
        works=tables["works"].height,
        file_sizes={path.stem: path.stat().st_size for path in draft.iterdir()},
        checks=checks + of_rows,
        odd_values=odd_values,
        seconds=seconds,
    )
    log_counts(
        {"records": shard.records_read, "quarantined": records.quarantine.height}
        | {name: frame.height for name, frame in tables.items() if frame.height}
    )
    return publish_shard(draft, shard)
