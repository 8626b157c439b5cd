"""Work records from JSON text to Arrow, in the declared shape.

Arrow's reader refuses a block with any unknown key or wrong type. That makes it a free check of
the usual, clean block, and nothing is ever dropped uncounted.
"""

import msgspec
import pyarrow as pa
import pyarrow.json

from crossduck.staging.repair import Misfit, repair
from crossduck.staging.work_shape import WORK_SHAPE, arrow_type, strict_type

WORK_SCHEMA = pa.schema(arrow_type(WORK_SHAPE))

_OPTIONS = pyarrow.json.ParseOptions(explicit_schema=WORK_SCHEMA, unexpected_field_behavior="error")
_STRICT = msgspec.json.Decoder(strict_type(WORK_SHAPE))

# What misfit, with the row it was found in.
Misfits = list[tuple[int, Misfit]]


def decode_works(texts: pa.BinaryArray) -> tuple[pa.Table, Misfits]:
    """`texts` holds one JSON object a row. The result has the same rows in the same order."""
    if len(texts) == 0:
        return WORK_SCHEMA.empty_table(), []
    if (table := _parse(texts)) is not None:
        return table, []
    records: list[bytes] = texts.to_pylist()
    misfits: Misfits = []
    for row, record in enumerate(records):
        try:
            _STRICT.decode(record)
        except (msgspec.DecodeError, UnicodeError):
            records[row], found = repair(record)
            misfits += [(row, misfit) for misfit in found]
    return pa.concat_tables(_parse_in_halves(records, 0, misfits)), misfits


def _parse_in_halves(records: list[bytes], first_row: int, misfits: Misfits) -> list[pa.Table]:
    """Find the rare record that only Arrow refuses, such as one with a repeated key."""
    if (table := _parse(pa.array(records, pa.binary()))) is not None:
        return [table]
    if len(records) == 1:
        mended, found = repair(records[0], thorough=True)
        misfits += [(first_row, misfit) for misfit in found]
        return [_read(pa.py_buffer(mended))]
    half = len(records) // 2
    return [
        *_parse_in_halves(records[:half], first_row, misfits),
        *_parse_in_halves(records[half:], first_row + half, misfits),
    ]


def _parse(texts: pa.BinaryArray) -> pa.Table | None:
    # The rows lie end to end in one buffer, which is a stream of JSON objects as it stands.
    _, offsets, data = texts.buffers()
    bounds = memoryview(offsets).cast("i")
    start, end = bounds[texts.offset], bounds[texts.offset + len(texts)]
    try:
        table = _read(data.slice(start, end - start))
    except pa.ArrowInvalid:
        return None
    return table if table.num_rows == len(texts) else None


def _read(data: pa.Buffer) -> pa.Table:
    whole = pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1)
    return pyarrow.json.read_json(pa.BufferReader(data), whole, _OPTIONS)
