"""Proving that a table holds all of the records that it was decoded from.

The decoder passes over unknown and repeated keys, and takes "3" for 3. Each of those leaves quotes
in the text that the table's keys and strings do not account for, so counting both is the proof.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.staging.decoding.work_shape import INTEGER_BITS

# Counting again costs more than a slow look at this many records.
_FEWEST_TO_HALVE = 48
_LARGEST_EXACT = 1 << INTEGER_BITS["long"] - 1


def doubted_rows(rows: pa.StructArray, text: bytes, sizes: Sequence[int]) -> list[range]:
    """The stretches in which some record may not fit. `text` is the records end to end."""
    marks, bounds = _marks(text), [0, *accumulate(sizes)]

    def search(start: int, end: int) -> Iterator[range]:
        if _quotes(rows[start:end]) == np.count_nonzero(marks[bounds[start] : bounds[end]]):
            return
        if end - start < _FEWEST_TO_HALVE:
            yield range(start, end)
        else:
            yield from search(start, (start + end) // 2)
            yield from search((start + end) // 2, end)

    doubted: list[range] = []
    for found in search(0, len(rows)):
        is_next = doubted and doubted[-1].stop == found.start
        doubted.append(range(doubted.pop().start, found.stop) if is_next else found)
    return doubted


def _marks(text: bytes) -> np.ndarray:
    """True at each quote around a string. A mark too many only costs a slow look."""
    codes = np.frombuffer(text, np.uint8)
    backslashes = np.flatnonzero(codes == ord("\\"))
    marks: np.ndarray = codes == ord('"')
    marks[backslashes[codes[backslashes - 1] != ord("\\")] + 1] = False
    # The decoder misreads escaped surrogate pairs from U+20000 on.
    is_pair = (codes[backslashes + 1] == ord("u")) & (codes[backslashes + 2] | 32 == ord("d"))
    marks[backslashes[is_pair]] = True
    return marks


def _quotes(values: pa.Array) -> int:
    """How many the JSON text of these values has. A number that may be inexact counts against."""
    present: int = len(values) - values.null_count
    if not present:
        return 0
    if isinstance(values, pa.StructArray):
        fields = map(values.field, range(values.type.num_fields))
        return sum(2 * (len(field) - field.null_count) + _quotes(field) for field in fields)
    if isinstance(values, pa.ListArray):
        return _quotes(values.flatten())
    if isinstance(values, pa.Int64Array | pa.DoubleArray):
        least, most = pc.min_max(values).as_py().values()
        return -int(max(-least, most) >= _LARGEST_EXACT)
    return 2 * present if isinstance(values, pa.StringViewArray) else 0
