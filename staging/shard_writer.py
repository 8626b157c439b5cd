"""Leaving a shard's results on disk, whole or not at all."""

import hashlib
import shutil
import uuid
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import msgspec
import polars as pl

from crossduck.warehouse.home import Home
from crossduck.warehouse.shard_files import RESULT_FILE, MisfitCount, Shard, finished_shard

# An unknown object whose keys are data would otherwise fill ops.unknown_fields.
_MOST_PATHS = 1000
# Plain shards and the database together take about four times the size of gzipped input.
_AMPLE_ROOM = 20


@cache
def code_digest() -> str:
    """Changes with any code that shapes a shard, so that no stale shard outlives an upgrade."""
    digest = hashlib.sha256(version("polars").encode())
    for layer in ("flows", "staging", "expectations", "transforms", "warehouse"):
        for path in sorted(Path(str(files(f"crossduck.{layer}"))).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def count_misfits(misfits: pl.DataFrame) -> list[MisfitCount]:
    """`misfits` has record, doi, path, outcome and value."""
    kept_paths = misfits["path"].unique(maintain_order=True).head(_MOST_PATHS)
    path = pl.when(pl.col("path").is_in(kept_paths.implode())).then("path")
    counted = (
        misfits.with_columns(path=path.otherwise(pl.lit("(further paths)")))
        .sort(pl.col("doi").is_null(), maintain_order=True)
        .group_by("path", "outcome", maintain_order=True)
        .agg(pl.col("record").n_unique(), pl.col("doi").first(), pl.col("value").first())
    )
    return [MisfitCount(*row) for row in counted.iter_rows()]


def is_disk_tight(home: Home, input_bytes: int) -> bool:
    """Compressing shards halves their size, at a cost in time that only pays when room is short."""
    return shutil.disk_usage(home.root).free < input_bytes * _AMPLE_ROOM


def write_frames(
    home: Home, number: int, frames: Mapping[str, pl.DataFrame], *, compress: bool
) -> Path:
    draft = home.scratch / uuid.uuid4().hex
    draft.mkdir()
    for name, frame in frames.items():
        if frame.is_empty():
            continue
        with (draft / f"{name}.parquet").open("wb") as file:
            numbered = frame.with_columns(shard=pl.lit(number, pl.Int64))
            numbered.write_parquet(
                file, compression="lz4" if compress else "uncompressed", statistics=False
            )
    return draft


def publish_shard(draft: Path, shard: Shard) -> Shard:
    (draft / RESULT_FILE).write_bytes(msgspec.json.encode(shard))
    folder = Path(shard.folder)
    # Dask may run one task twice.
    if finished_shard(folder) is None:
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    return shard
