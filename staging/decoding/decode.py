"""Work records from JSON text to Arrow, in the declared shape.

Arrow's reader refuses a block with any unknown key or wrong type. That makes it a free check of
the usual, clean block, and nothing is ever dropped uncounted.
"""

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

_OPTIONS = pyarrow.json.ParseOptions(explicit_schema=WORK_SCHEMA, unexpected_field_behavior="error")
_STRICT = msgspec.json.Decoder(strict_type(WORK_SHAPE))
# Arrow's reader refuses a longer record, and with it the whole block.
_LONGEST_FOR_ARROW = 1_000_000


class DecodedWorks(NamedTuple):
    # One row for each text, in order. That of an unreadable text is all null.
    table: pa.Table
    # What did not fit, with the row it was found in.
    odd_values: list[tuple[int, OddValue]]
    # The reason, by row.
    unreadable: dict[int, str]


def decode_works(texts: pa.BinaryArray) -> DecodedWorks:
    """`texts` holds one JSON object a row."""
    found = DecodedWorks(WORK_SCHEMA.empty_table(), [], {})
    is_long = pc.greater(pc.binary_length(texts), _LONGEST_FOR_ARROW)
    cuts = {cut for row in pc.indices_nonzero(is_long).to_pylist() for cut in (row, row + 1)}
    tables = []
    for start, end in pairwise(sorted({0, len(texts), *cuts})):
        if is_long[start].as_py():
            tables.append(_decode_in_python(texts[start].as_py(), start, found))
        elif (table := _parse(texts[start:end])) is not None:
            tables.append(table)
        else:
            tables += _decode_odd(texts[start:end].to_pylist(), start, found)
    return found._replace(table=pa.concat_tables(tables)) if tables else found


def _decode_odd(records: list[bytes], first_row: int, found: DecodedWorks) -> list[pa.Table]:
    mended = [_mend(record) for record in records]

    def in_halves(start: int, end: int) -> list[pa.Table]:
        """Find the rare record that only Arrow refuses, such as one with a repeated key."""
        part = mended[start:end]
        if (table := _parse(pa.array([text for text, _ in part], pa.binary()))) is not None:
            for row, (_, odd_values) in enumerate(part, first_row + start):
                found.odd_values.extend((row, odd_value) for odd_value in odd_values)
            return [table]
        if end - start == 1:
            return [_decode_in_python(records[start], first_row + start, found)]
        middle = (start + end) // 2
        return in_halves(start, middle) + in_halves(middle, end)

    return in_halves(0, len(records))


def _mend(record: bytes) -> tuple[bytes, list[OddValue]]:
    try:
        _STRICT.decode(record)
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError):
            return repair(record)
    return record, []


def _decode_in_python(record: bytes, row: int, found: DecodedWorks) -> pa.Table:
    """Slow, but it takes a record of any size."""
    try:
        mended, odd_values = repair(record, thorough=True)
        table = pa.Table.from_pylist([msgspec.json.decode(mended)], WORK_SCHEMA)
    except (ValueError, RecursionError) as error:
        found.unreadable[row] = f"no decoder can read it: {error}"
        return pa.Table.from_pylist([{}], WORK_SCHEMA)
    found.odd_values.extend((row, odd_value) for odd_value in odd_values)
    return table


def _parse(texts: pa.BinaryArray) -> pa.Table | None:
    # The rows lie end to end in one buffer, which is a stream of JSON objects as it stands.
    _, offsets, data = texts.buffers()
    bounds = memoryview(offsets).cast("i")
    start, end = bounds[texts.offset], bounds[texts.offset + len(texts)]
    whole = pyarrow.json.ReadOptions(use_threads=False, block_size=end - start + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(data[start:end]), whole, _OPTIONS)
    except pa.ArrowInvalid:
        return None
    return table if table.num_rows == len(texts) else None
