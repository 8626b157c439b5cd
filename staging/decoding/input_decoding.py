"""The records of a shard decoded, each beside its location."""

import json
from collections import deque
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.core.settings import Limits
from crossduck.staging.decoding.decode import WORK_SCHEMA, decode_works
from crossduck.staging.decoding.nesting import is_nested_deeper
from crossduck.staging.decoding.shard_input import (
    SHARD_INPUT_SCHEMA,
    ShardInput,
    blocks_of,
    discard,
)
from crossduck.staging.decoding.work_shape import WORK_SHAPE, depth_of
from crossduck.staging.files.byte_streams import too_deep
from crossduck.staging.files.records import Damage
from crossduck.staging.files.saved_layouts import saved_layout
from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.declaration import FILE_NAME
from crossduck.staging.kinds.works import KIND as WORK
from crossduck.transforms.cleaning import clean

LOCATION = ("source", "member", "record_number")
_ODD_VALUE_SCHEMA = {"row": pl.UInt32, "path": pl.String, "outcome": pl.String, "value": pl.String}
_FRAME_SCHEMA = pl.DataFrame(WORK_SCHEMA.empty_table()).schema
_BRIEFS_AT_ONCE = 2000


class Decoded(NamedTuple):
    # One row for each record of the shard: row, kind, reason, its location and file_position.
    places: pl.DataFrame
    # Frames by kind, with one row for each record of that kind, in the order of `places`.
    records: dict[str, pl.DataFrame]
    # What did not fit in works: row (among the works), path, outcome, value.
    odd_values: pl.DataFrame
    # By source: files and members with a record that is nested deeper than the limit.
    damaged: list[tuple[str, Damage]]
    # By row: the text of each record that is unreadable or has no key.
    keyless_texts: dict[int, str]

    def keys(self) -> pl.Series:
        """The DOI or other key of each readable record, kind after kind."""
        return pl.concat(
            frame[KINDS[kind].table.key[0]].cast(pl.String) for kind, frame in self.records.items()
        )

    def unreadable(self) -> int:
        return self.places.filter(kind="unreadable").height


def decode_shard_input(
    shard_input: ShardInput, limits: Limits, *, refuses_saved_layouts: bool
) -> Decoded:
    """It uses up the input, so that a shard never holds all its text and all its rows at once."""
    decoder = _ShardDecoder(shard_input, limits, refuses_saved_layouts)
    discard(shard_input)
    records = decoder.registries()
    records[WORK.name], odd_values = decoder.works()
    index, reasons = decoder.index, decoder.reasons
    if reasons:
        # Such a record has no key, so it is set aside; this says why.
        index = index.with_columns(index["reason"].scatter(list(reasons), list(reasons.values())))
    places = index.with_columns(file_position=pl.col("source").rle_id())
    return Decoded(places, records, odd_values, decoder.damaged, decoder.keyless_texts)


class _ShardDecoder:
    def __init__(self, shard_input: ShardInput, limits: Limits, refuses_layouts: bool) -> None:
        self._file_names, self._limits = shard_input.file_names, limits
        self._refuses_layouts = refuses_layouts
        self._blocks = deque(blocks_of(shard_input))
        table = pa.Table.from_batches(self._blocks, SHARD_INPUT_SCHEMA)
        self._texts = table["text"]
        self.index = pl.DataFrame(table.drop_columns("text")).with_row_index("row")
        # By row of the index.
        self.reasons: dict[int, str] = {}
        self.damaged: list[tuple[str, Damage]] = []
        self.keyless_texts: dict[int, str] = {}

    def registries(self) -> dict[str, pl.DataFrame]:
        frames = {}
        for name, kind in KINDS.items():
            if kind.flatten and (parsed := self._parsed(name)):
                frames[name] = kind.flatten(parsed)
                rows = self.index.filter(kind=name)["row"].filter(
                    frames[name][kind.table.key[0]].is_null()
                )
                self._keep_texts(rows, (self._texts[row] for row in rows))
        return frames

    def _parsed(self, kind: str) -> list[dict[str, Any]]:
        records = []
        for row, source, member in self.index.filter(kind=kind)["row", "source", "member"].rows():
            text = self._texts[row].as_py()
            try:
                record = {} if self._is_too_deep(row, text) else json.loads(text)
            except (RecursionError, ValueError) as error:
                record, self.reasons[row] = {}, f"no decoder can read it: {error}"
            records.append(record | {FILE_NAME: member or self._file_names[source]})
        return records

    def works(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        rows = self.index.filter(kind=WORK.name)["row"]
        if self._limits.nesting < depth_of(WORK_SHAPE):
            for row in rows:
                self._is_too_deep(row, self._texts[row].as_py())
        unread = self.index.filter(kind="unreadable")["row"]
        self._keep_texts(unread, (self._texts[row] for row in unread))
        del self._texts
        tables, odd_values, before = [], [], 0
        while self._blocks:
            block = self._blocks.popleft()
            texts, is_work = block["text"], pc.equal(block["kind"], WORK.name)
            texts = texts.filter(is_work) if is_work.false_count else texts
            table, found, unreadable = decode_works(texts, partial(self._objection, rows[before:]))
            self.reasons |= {rows[before + row]: reason for row, reason in unreadable.items()}
            dois = pl.DataFrame(table.select(["DOI"])).select(clean.work_doi(pl.col("DOI")))
            keyless = dois.to_series().is_null().arg_true()
            self._keep_texts(rows[before:].gather(keyless), (texts[row] for row in keyless))
            tables.append(table)
            odd_values += [(before + row, *odd_value) for row, odd_value in found]
            before += table.num_rows
        return _as_frame(tables), pl.DataFrame(odd_values, schema=_ODD_VALUE_SCHEMA, orient="row")

    def _keep_texts(self, rows: pl.Series, texts: Iterable[pa.BinaryScalar]) -> None:
        for row, text in zip(rows, texts, strict=True):
            # The works of a run still have their line feeds.
            line = text.as_py().removesuffix(b"\n")
            self.keyless_texts[row] = line.decode(errors="backslashreplace")

    def _objection(self, rows: pl.Series, row: int, text: bytes) -> str | None:
        if self._is_too_deep(rows[row], text):
            return "nested too deeply"
        layout = saved_layout(text) if self._refuses_layouts else None
        return layout and f"not Crossref's own JSON but {layout}"

    def _is_too_deep(self, row: int, text: bytes) -> bool:
        if not is_nested_deeper(text, self._limits.nesting):
            return False
        source, member, number = self.index.select(LOCATION).row(row)
        error = too_deep(f"at line or item {number}", self._limits)
        self.damaged.append((source, Damage(member, error.reason)))
        return True


def decode_briefs(lines: list[bytes], keys: Collection[str]) -> pl.DataFrame:
    """Works of which only `keys` are given, one a line. One that does not fit is all null."""
    # The reader's own look at a record brings its status along.
    schema = pa.schema(field for field in WORK_SCHEMA if field.name in {*keys, "status"})
    texts = pa.array(b"".join(lines).splitlines(), pa.binary())
    parts = (texts[at : at + _BRIEFS_AT_ONCE] for at in range(0, len(texts), _BRIEFS_AT_ONCE))
    frame = _as_frame([decode_works(part, lambda *_: "odd", schema).table for part in parts])
    absent = _FRAME_SCHEMA.keys() - set(schema.names)
    return frame.with_columns(pl.lit(None, _FRAME_SCHEMA[key]).alias(key) for key in absent)


def _as_frame(tables: list[pa.Table]) -> pl.DataFrame:
    """Arrow joins nested chunks faster than polars. The chunks are let go at once."""
    table = pa.concat_tables(tables).combine_chunks()
    tables.clear()
    return pl.DataFrame(table).with_columns(doi=clean.work_doi(pl.col("DOI")))
