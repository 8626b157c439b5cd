"""Work records from JSON text to Arrow, in the declared shape.

They are decoded a batch at a time. Only where that fails, or the table cannot be proven to hold
all of the text, are single records looked at and repaired. Nothing is ever dropped uncounted.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import arro3.io
import msgspec
import polars as pl
import pyarrow as pa

from crossduck.staging.decoding.fields import ALL_KEYS, Fields, with_only
from crossduck.staging.decoding.fit import doubted_rows
from crossduck.staging.decoding.repair import OddValue, repair
from crossduck.staging.decoding.work_shape import WORK_SHAPE, arrow_type, strict_type
from crossduck.transforms.cleaning import clean
from crossduck.transforms.works.flatten import flatten
from crossduck.transforms.works.versions import VERSION_KEYS, best_rows, standings

# Many more outgrow the processor's cache, and take twice as long each.
_RECORDS_AT_ONCE = 500
_FRAME_SCHEMA = pl.DataFrame(pa.schema(arrow_type(WORK_SHAPE)).empty_table()).schema
_STRICT = msgspec.json.Decoder(strict_type(WORK_SHAPE))
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89abAB]")

# Given the row and text of a record that does not fit the shape: a reason not to decode it.
Objection = Callable[[int, bytes], str | None]
Texts = Sequence[bytes | memoryview]


class DecodedWorks(NamedTuple):
    # One row for each text, in order. That of an unreadable text is all null.
    table: pa.Table
    # What did not fit, with the row it was found in.
    odd_values: list[tuple[int, OddValue]]
    # The reason, by row.
    unreadable: dict[int, str]


def decode_works(
    texts: Texts, objection: Objection | None = None, keys: frozenset[str] = ALL_KEYS
) -> DecodedWorks:
    """Each text is a valid JSON object. `keys` may lack those that they all lack."""
    decoder = _Decoder(keys, objection)
    parts = map(pa.RecordBatch.from_struct_array, decoder.decode(texts) if texts else ())
    table = pa.Table.from_batches(parts, pa.schema(decoder.type))
    return DecodedWorks(table, decoder.odd_values, decoder.unreadable)


def as_frame(*tables: pa.Table) -> pl.DataFrame:
    """With every key, and a clean `doi`. Arrow joins nested chunks faster than polars."""
    frame = pl.DataFrame(pa.concat_tables(tables, promote_options="default").combine_chunks())
    absent = (pl.lit(None, _FRAME_SCHEMA[key]).alias(key) for key in ALL_KEYS - {*frame.columns})
    return frame.with_columns(absent, doi=clean.work_doi(pl.col("DOI")))


def decode_some(works: Sequence[Fields], keys: Collection[str]) -> pl.DataFrame:
    """Only these keys and those of the version rule. A work that is odd in them is all null."""
    decoded = with_version_keys(keys)
    texts = with_only(works, decoded, references="reference" in keys)
    return as_frame(decode_works(texts, lambda *_: "odd", decoded).table)


def with_version_keys(keys: Collection[str]) -> frozenset[str]:
    return frozenset({*keys, *VERSION_KEYS, "reference"})


def flatten_texts(texts: Texts) -> dict[str, pl.DataFrame]:
    """The rows that a load of these few records would give."""
    records = as_frame(decode_works(texts).table).drop_nulls("doi")
    ranks = standings(records).with_row_index("record_number")
    return flatten(records[best_rows(ranks.with_columns(file_position=0, member=0))])[0]


@lru_cache
def _types(keys: frozenset[str]) -> tuple[pa.DataType, pa.Schema]:
    shape = {key: inner for key, inner in WORK_SHAPE.items() if key in keys}
    return arrow_type(shape), pa.schema(arrow_type(shape, as_parsed=True))


class _Decoder:
    def __init__(self, keys: frozenset[str], objection: Objection | None) -> None:
        (self.type, self._schema), self._objection = _types(keys), objection
        self._remedies = (self._mend_misfit, self._mend_misread)
        self.odd_values: list[tuple[int, OddValue]] = []
        self.unreadable: dict[int, str] = {}

    def decode(
        self, texts: Texts, first_row: int = 0, tried: int = 0, rows: pa.StructArray | None = None
    ) -> Iterator[pa.StructArray]:
        """`tried` remedies have been applied to the texts, which may be decoded as `rows`."""
        text, is_last_try = b"".join(texts), tried == len(self._remedies)
        try:
            rows = self._parse(text) if rows is None else rows
            doubted = [] if is_last_try else doubted_rows(rows, memoryview(text), map(len, texts))
        except pa.ArrowInvalid:
            if is_last_try:
                raise
            doubted = [range(len(texts))]
        done = 0
        for stretch in doubted:
            if rows is not None and done < stretch.start:
                yield rows[done : stretch.start]
            given = [bytes(texts[row]) for row in stretch]
            start, done = first_row + stretch.start, stretch.stop
            mended = [self._remedies[tried](each, row) for row, each in enumerate(given, start)]
            same = None if rows is None or mended != given else rows[stretch.start : done]
            yield from self.decode(mended, start, tried + 1, same)
        if rows is not None and done < len(rows):
            yield rows[done:]

    def _parse(self, text: bytes) -> pa.StructArray:
        table = pa.table(arro3.io.read_json(text, self._schema, batch_size=_RECORDS_AT_ONCE))
        return table.to_struct_array().combine_chunks().cast(self.type)

    def _mend_misfit(self, record: bytes, row: int) -> bytes:
        with suppress(ValueError, RecursionError):
            _STRICT.decode(record)
            return record
        if self._objection and (reason := self._objection(row, record)):
            self.unreadable[row] = reason
            return b"{}"
        return self._repair(record, row, thorough=False)

    def _mend_misread(self, record: bytes, row: int) -> bytes:
        # Quotes go missing when a key is repeated.
        again = msgspec.json.encode(msgspec.json.decode(record))
        if again.count(b'"') == record.count(b'"') and not _SURROGATE_ESCAPE.search(record):
            return record
        return self._repair(record, row, thorough=True)

    def _repair(self, record: bytes, row: int, *, thorough: bool) -> bytes:
        try:
            mended, odd_values = repair(record, thorough=thorough)
        except (ValueError, RecursionError) as error:
            self.unreadable[row] = f"no decoder can read it: {error}"
            return b"{}"
        self.odd_values += [(row, odd_value) for odd_value in odd_values]
        return mended
