"""The records of a shard decoded, each beside its location."""

import json
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.staging.decoding.decode import decode_works
from crossduck.staging.decoding.shard_input import SHARD_INPUT_SCHEMA, ShardInput, blocks_of
from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.declaration import FILE_NAME
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.transforms.cleaning import clean

LOCATION = ("source", "member", "record_number")
_ODD_VALUE_SCHEMA = {"row": pl.UInt32, "path": pl.String, "outcome": pl.String, "value": pl.String}


class Decoded(NamedTuple):
    # One row for each record of the shard: row, kind, reason, its location and file_position.
    places: pl.DataFrame
    # Frames by kind, with one row for each record of that kind, in the order of `places`.
    records: dict[str, pl.DataFrame]
    # What did not fit in works: row (among the works), path, outcome, value.
    odd_values: pl.DataFrame

    def keys(self) -> pl.Series:
        """The DOI or other key of each readable record, kind after kind."""
        return pl.concat(
            frame[KINDS[kind].table.key[0]].cast(pl.String) for kind, frame in self.records.items()
        )

    def unreadable(self) -> int:
        return self.places.filter(kind="unreadable").height


def decode_shard_input(shard_input: ShardInput) -> Decoded:
    blocks = blocks_of(shard_input)
    table = pa.Table.from_batches(blocks, SHARD_INPUT_SCHEMA)
    index = pl.DataFrame(table.drop_columns("text")).with_row_index("row")
    records, reasons = {}, {}
    for name, kind in KINDS.items():
        if kind.flatten and (places := index.filter(kind=name)).height:
            texts = table["text"].take(places["row"].to_arrow())
            parsed, reasons[name] = _parse(texts, places, shard_input.file_names)
            records[name] = kind.flatten(parsed)
    records[WORK.name], odd_values, reasons[WORK.name] = _decode_works(blocks)
    # A record that no decoder can read has no key, so it is set aside; this says why.
    for name, found in reasons.items():
        if found:
            rows = index.filter(kind=name)["row"].gather(list(found))
            index = index.with_columns(index["reason"].scatter(rows, list(found.values())))
    return Decoded(index.with_columns(file_position=pl.col("source").rle_id()), records, odd_values)


def _parse(
    texts: pa.ChunkedArray, places: pl.DataFrame, file_names: dict[str, str]
) -> tuple[list[dict[str, Any]], dict[int, str]]:
    records, reasons = [], {}
    for row, (source, member) in enumerate(places.select("source", "member").iter_rows()):
        try:
            record = json.loads(texts[row].as_py())
        except (RecursionError, ValueError) as error:
            record, reasons[row] = {}, f"no decoder can read it: {error}"
        records.append(record | {FILE_NAME: member or file_names[source]})
    return records, reasons


def _decode_works(
    blocks: list[pa.RecordBatch],
) -> tuple[pl.DataFrame, pl.DataFrame, dict[int, str]]:
    works, odd_values = [], []
    reasons: dict[int, str] = {}
    works_so_far = 0
    for block in blocks:
        texts, is_work = block["text"], pc.equal(block["kind"], WORK.name)
        table, found, unreadable = decode_works(
            texts.filter(is_work) if is_work.false_count else texts
        )
        reasons |= {works_so_far + row: reason for row, reason in unreadable.items()}
        works.append(table)
        odd_values += [(works_so_far + row, *odd_value) for row, odd_value in found]
        works_so_far += table.num_rows
    decoded = pl.DataFrame(_joined(works)).with_columns(doi=clean.work_doi(pl.col("DOI")))
    return decoded, pl.DataFrame(odd_values, schema=_ODD_VALUE_SCHEMA, orient="row"), reasons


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
