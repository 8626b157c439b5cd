"""Reading a shard input back: its records decoded, each beside its location."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.staging.decoding.decode import decode_works
from crossduck.staging.decoding.shard_input import SHARD_INPUT_SCHEMA, ShardInput, blocks_of
from crossduck.transforms.cleaning import clean
from crossduck.transforms.registries.funder_registry import flatten_funders
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from crossduck.warehouse.tables import REGISTRY_TABLES
from crossduck.warehouse.tables.works import WORKS

LOCATION = ("source", "member", "record_number")
_ODD_VALUE_SCHEMA = {"row": pl.UInt32, "path": pl.String, "outcome": pl.String, "value": pl.String}
_REGISTRY_READERS: dict[str, Callable[[list[dict[str, Any]]], pl.DataFrame]] = {
    "funder": flatten_funders,
    "retraction": flatten_retractions,
}


class Decoded(NamedTuple):
    # One row for each record of the shard input: row, kind, reason, its location and file_position.
    places: pl.DataFrame
    # Frames by kind, with one row for each record of that kind, in the order of `places`.
    records: dict[str, pl.DataFrame]
    # What did not fit in works: row (among the works), path, outcome, value.
    odd_values: pl.DataFrame

    def keys(self) -> pl.Series:
        """The DOI or other key of each readable record, kind after kind."""
        return pl.concat(
            frame[REGISTRY_TABLES.get(kind, WORKS).key[0]].cast(pl.String)
            for kind, frame in self.records.items()
        )

    def unreadable(self) -> int:
        return self.places.filter(kind="unreadable").height


def decode_shard_input(shard_input: ShardInput) -> Decoded:
    indexes, works, odd_values = [], [], []
    others: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _REGISTRY_READERS}
    reasons: dict[int, str] = {}
    works_so_far = 0
    for block in blocks_of(shard_input):
        indexes.append(block.drop_columns("text"))
        texts, is_work = block["text"], pc.equal(block["kind"], "work")
        if is_work.false_count:
            for kind, parsed in others.items():
                found = texts.filter(pc.equal(block["kind"], kind)).to_pylist()
                parsed += map(json.loads, found)
            texts = texts.filter(is_work)
        table, found, unreadable = decode_works(texts)
        reasons |= {works_so_far + row: reason for row, reason in unreadable.items()}
        works.append(table)
        odd_values += [(works_so_far + row, *odd_value) for row, odd_value in found]
        works_so_far += table.num_rows
    records = {kind: _REGISTRY_READERS[kind](parsed) for kind, parsed in others.items() if parsed}
    decoded = pl.DataFrame(_joined(works))
    records["work"] = decoded.with_columns(doi=clean.work_doi(pl.col("DOI")))
    index = pl.DataFrame(pa.Table.from_batches(indexes)).with_row_index("row")
    if reasons:
        # Such a work has no DOI, so it is set aside; this says why.
        rows = index.filter(kind="work")["row"].gather(list(reasons))
        index = index.with_columns(index["reason"].scatter(rows, list(reasons.values())))
    return Decoded(
        index.with_columns(file_position=pl.col("source").rle_id()),
        records,
        pl.DataFrame(odd_values, schema=_ODD_VALUE_SCHEMA, orient="row"),
    )


def _joined(blocks: list[pa.Table]) -> pa.Table:
    """Arrow joins nested chunks faster than polars. The blocks are let go at once."""
    table = pa.concat_tables(blocks).combine_chunks()
    blocks.clear()
    return table


def record_texts(shard_input: ShardInput, rows: pl.Series) -> list[str]:
    texts = pa.Table.from_batches(blocks_of(shard_input), SHARD_INPUT_SCHEMA)["text"]
    # The works of a run still have their line feeds.
    return [
        texts[row].as_py().removesuffix(b"\n").decode(errors="backslashreplace") for row in rows
    ]
