"""Leaving a shard's results on disk, whole or not at all."""

import hashlib
import shutil
import sys
import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from crossduck.core.home import Home
from crossduck.warehouse.merge import draft
from crossduck.warehouse.merge.shard_files import (
    RESULT_FILE,
    OddValueCount,
    Shard,
    checksums,
    finished_shard,
)

# An unknown object whose keys are data would otherwise fill ops.unknown_fields.
_MOST_PATHS = 1000
# Plain shards and the database together take about four times the size of gzipped input.
_AMPLE_ROOM = 20


@cache
def code_digest() -> str:
    """Changes with any code or suite that shapes a shard, so that none outlives an upgrade."""
    # Where a part of a file ends depends on how far the decompressors read ahead.
    versions = (*map(version, ("polars", "arro3-io", "isal", "zstandard")), sys.version_info[:2])
    digest = hashlib.sha256(repr(versions).encode())
    for layer in ("core", "flows", "staging", "expectations", "transforms", "warehouse"):
        folder = Path(str(files(f"crossduck.{layer}")))
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.json")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def all_odd_values(decoding: Sequence[tuple[str | None, ...]], lost: pl.DataFrame) -> pl.DataFrame:
    """What the decoder and the transforms could not take."""
    schema = dict.fromkeys(("record", "doi", "path", "outcome", "value"), pl.String)
    dropped = lost.with_columns(outcome=pl.lit("dropped"), record="doi").select(*schema)
    return pl.concat([pl.DataFrame(decoding, schema, orient="row"), dropped])


def count_odd_values(odd_values: pl.DataFrame) -> list[OddValueCount]:
    kept_paths = odd_values["path"].unique(maintain_order=True).head(_MOST_PATHS)
    path = pl.when(pl.col("path").is_in(kept_paths.implode())).then("path")
    counted = (
        odd_values.with_columns(path=path.otherwise(pl.lit("(further paths)")))
        .sort(pl.col("doi").is_null(), maintain_order=True)
        .group_by("path", "outcome", maintain_order=True)
        .agg(pl.col("record").n_unique(), pl.col("doi").first(), pl.col("value").first())
    )
    return [OddValueCount(*row) for row in counted.iter_rows()]


def is_disk_tight(home: Home, input_bytes: int) -> bool:
    """Compressing shards halves their size, at a cost in time that only pays when room is short."""
    return shutil.disk_usage(home.root).free < input_bytes * _AMPLE_ROOM


def write_shard(
    home: Home, key: str, frames: Mapping[str, pl.DataFrame], *, compress: bool, **facts: Any
) -> Shard:
    number, folder, unfinished = (
        int(key[:15], 16),
        home.shards / key,
        home.scratch / uuid.uuid4().hex,
    )
    unfinished.mkdir()
    drafted = []
    for name, frame in frames.items():
        if frame.is_empty():
            continue
        rows = _as_arrow(frame.with_columns(shard=pl.lit(number, pl.Int64)))
        if draft.takes(home, name, rows):
            draft.add_rows(home, number, name, rows)
            drafted.append(name)
            continue
        # Not polars' writer, which spends half its time on dictionaries that the merge undoes.
        with pa.OSFile(str(unfinished / f"{name}.parquet"), "wb") as file:
            pq.write_table(
                rows,
                file,
                compression="lz4" if compress else "none",
                use_dictionary=["doi", "shard"],
                write_statistics=False,
                store_schema=False,
                write_batch_size=1 << 14,
            )
    sizes = {path.stem: path.stat().st_size for path in unfinished.iterdir()}
    sums = checksums(unfinished, sizes)
    shard = Shard(str(folder), number, file_sizes=sizes, checksums=sums, drafted=drafted, **facts)
    (unfinished / RESULT_FILE).write_bytes(msgspec.json.encode(shard))
    # Dask may run one task twice.
    if finished_shard(folder) is None:
        shutil.rmtree(folder, ignore_errors=True)
        unfinished.rename(folder)
    return shard


def _as_arrow(frame: pl.DataFrame) -> pa.Table:
    """String views need no copy, but Arrow cannot write them inside a list."""
    views, copies = pl.CompatLevel.newest(), pl.CompatLevel.oldest()
    return pa.table(
        {c.name: c.to_arrow(compat_level=copies if c.dtype.is_nested() else views) for c in frame}
    )
