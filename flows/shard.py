"""The work on one shard: decode, flatten, check. It needs no database, so it runs anywhere."""

from pathlib import Path

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from crossduck.expectations import gate
from crossduck.flows.timing import timed
from crossduck.staging.piece import Piece
from crossduck.staging.piece_decoding import decode_piece
from crossduck.staging.shard_writer import count_misfits, publish_shard, write_frames
from crossduck.staging.sorting import all_misfits, sort_records
from crossduck.transforms.flatten import flatten
from crossduck.transforms.versions import describe_versions
from crossduck.warehouse.frame_filter import matching_dois
from crossduck.warehouse.home import Home
from crossduck.warehouse.settings import GateSettings
from crossduck.warehouse.shard_files import QUARANTINE, VERSIONS, Shard, finished_shard


@task(name="decode-flatten-check", cache_policy=NO_CACHE, persist_result=False)
def process_shard(
    root: str, piece: Piece, where: str | None, thresholds: GateSettings, compress: bool
) -> Shard:
    home = Home(Path(root))
    folder, number = home.shards / piece.key, int(piece.key[:15], 16)
    if done := finished_shard(folder):
        return done
    seconds: dict[str, float] = {}
    with timed("decode", seconds):
        decoded = decode_piece(piece)
    with timed("gate", seconds):
        usable, checks = gate.screen_records(decoded.keys(), decoded.unreadable())
    with timed("flatten", seconds):
        records = sort_records(piece, decoded, usable)
        tables, lost = flatten(records.works)
        misfits = count_misfits(all_misfits(decoded, lost))
        sources = decoded.places["source"].unique().to_list()
        versions = describe_versions(tables).hstack(records.locations)
        is_wanted = pl.lit(True)
        if where:
            is_wanted = pl.col("doi").is_in(matching_dois(tables, where).implode())
            tables = {name: frame.filter(is_wanted) for name, frame in tables.items()}
        tables |= records.registries
    with timed("gate", seconds):
        checks += gate.check_shard(tables, thresholds)
    with timed("write shards", seconds):
        versions = versions.with_columns(is_wanted=is_wanted)
        frames = tables | {VERSIONS: versions, QUARANTINE: records.quarantine}
        draft = write_frames(home, number, frames, compress=compress)
    shard = Shard(
        folder=str(folder),
        number=number,
        sources=sources,
        records_read=piece.records,
        records_superseded=records.superseded,
        works=tables["works"].height,
        file_sizes={path.stem: path.stat().st_size for path in draft.iterdir()},
        checks=checks,
        misfits=misfits,
        seconds=seconds,
    )
    return publish_shard(draft, shard)
