"""Work records from JSON text to Arrow, in the declared shape.

Arrow's reader refuses a block with any unknown key or wrong type. That makes it a free check of
the usual, clean block, and nothing is ever dropped uncounted.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from crossduck.staging.decoding.repair import OddValue, repair
from crossduck.staging.decoding.work_shape import WORK_SHAPE, arrow_type, strict_type

WORK_SCHEMA = pa.schema(arrow_type(WORK_SHAPE))

_STRICT = msgspec.json.Decoder(strict_type(WORK_SHAPE))
# Arrow's reader refuses a longer record, and with it the whole block.
_LONGEST_FOR_ARROW = 1_000_000

# Given the row and text of a record that does not fit the shape: a reason not to decode it.
Objection = Callable[[int, bytes], str | None]


class DecodedWorks(NamedTuple):
    # One row for each text, in order. That of an unreadable text is all null.
    table: pa.Table
    # What did not fit, with the row it was found in.
    odd_values: list[tuple[int, OddValue]]
    # The reason, by row.
    unreadable: dict[int, str]


def decode_works(
    texts: pa.BinaryArray, objection: Objection | None = None, schema: pa.Schema = WORK_SCHEMA
) -> DecodedWorks:
    """`texts` holds one JSON object a row. `schema` may lack keys that they all lack."""
    decoder = _Decoder(schema, objection)
    is_long = pc.greater(pc.binary_length(texts), _LONGEST_FOR_ARROW)
    cuts = {cut for row in pc.indices_nonzero(is_long).to_pylist() for cut in (row, row + 1)}
    tables = []
    for start, end in pairwise(sorted({0, len(texts), *cuts})):
        if is_long[start].as_py():
            tables.append(decoder.decode_long(texts[start].as_py(), start))
        elif (table := decoder.parse(texts[start:end])) is not None:
            tables.append(table)
        else:
            tables += decoder.decode_odd(texts[start:end].to_pylist(), start)
    table = pa.concat_tables(tables) if tables else schema.empty_table()
    return DecodedWorks(table, decoder.odd_values, decoder.unreadable)


class _Decoder:
    def __init__(self, schema: pa.Schema, objection: Objection | None) -> None:
        self._schema, self._objection = schema, objection
        self.odd_values: list[tuple[int, OddValue]] = []
        self.unreadable: dict[int, str] = {}

    def parse(self, texts: pa.BinaryArray) -> pa.Table | None:
        # The rows lie end to end in one buffer, which is a stream of JSON objects as it stands.
        _, offsets, data = texts.buffers()
        bounds = memoryview(offsets).cast("i")
        start, end = bounds[texts.offset], bounds[texts.offset + len(texts)]
        whole = pyarrow.json.ReadOptions(use_threads=False, block_size=end - start + 1)
        strict = pyarrow.json.ParseOptions(self._schema, unexpected_field_behavior="error")
        try:
            table = pyarrow.json.read_json(pa.BufferReader(data[start:end]), whole, strict)
        except pa.ArrowInvalid:
            return None
        return table if table.num_rows == len(texts) else None

    def decode_odd(self, records: list[bytes], first_row: int) -> list[pa.Table]:
        mended = [self._mend(record, row) for row, record in enumerate(records, first_row)]

        def in_halves(start: int, end: int) -> list[pa.Table]:
            """Find the rare record that only Arrow refuses, such as one with a repeated key."""
            part = mended[start:end]
            if (table := self.parse(pa.array([text for text, _ in part], pa.binary()))) is not None:
                for row, (_, odd_values) in enumerate(part, first_row + start):
                    self.odd_values += [(row, odd_value) for odd_value in odd_values]
                return [table]
            if end - start == 1:
                return [self._decode_in_python(records[start], first_row + start)]
            middle = (start + end) // 2
            return in_halves(start, middle) + in_halves(middle, end)

        return in_halves(0, len(records))

    def decode_long(self, record: bytes, row: int) -> pa.Table:
        mended, odd_values = self._mend(record, row)
        with suppress(ValueError, RecursionError):
            parsed = msgspec.json.decode(mended)
            # Quotes go missing when a key is repeated, which only the thorough way notes.
            if msgspec.json.encode(parsed).count(b'"') == mended.count(b'"'):
                table = pa.Table.from_pylist([parsed], self._schema)
                self.odd_values += [(row, odd_value) for odd_value in odd_values]
                return table
        return self._decode_in_python(record, row)

    def _mend(self, record: bytes, row: int) -> tuple[bytes, list[OddValue]]:
        with suppress(ValueError, RecursionError):
            _STRICT.decode(record)
            return record, []
        if self._objection and (reason := self._objection(row, record)):
            self.unreadable[row] = reason
            return b"{}", []
        with suppress(ValueError, RecursionError):
            return repair(record)
        return record, []

    def _decode_in_python(self, record: bytes, row: int) -> pa.Table:
        """Slow, but it takes any record."""
        try:
            mended, odd_values = repair(record, thorough=True)
            table = pa.Table.from_pylist([msgspec.json.decode(mended)], self._schema)
        except (ValueError, RecursionError) as error:
            self.unreadable[row] = f"no decoder can read it: {error}"
            return pa.Table.from_pylist([{}], self._schema)
        self.odd_values += [(row, odd_value) for odd_value in odd_values]
        return table
