"""Proving that a table holds all of the records that it was decoded from.

The decoder passes over unknown and repeated keys, and takes "3" for 3. Each of those leaves quotes
in the text that the table's keys and strings do not account for, so counting both is the proof.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.staging.decoding.work_shape import ENTRIES, INTEGER_BITS

# Counting again costs more than a slow look at this many records.
_FEWEST_TO_HALVE = 48
# Within the processor's cache.
_BYTES_AT_ONCE = 1 << 17
_LARGEST_EXACT = 1 << INTEGER_BITS["long"] - 1


def doubted_rows(rows: pa.StructArray, text: memoryview, sizes: Iterable[int]) -> list[range]:
    """The stretches in which some record may not fit. `text` is the records end to end."""
    doubted: list[range] = []
    for found in _search(rows, text, [0, *accumulate(sizes)], 0, len(rows)):
        is_next = doubted and doubted[-1].stop == found.start
        doubted.append(range(doubted.pop().start, found.stop) if is_next else found)
    return doubted


def _search(
    rows: pa.StructArray, text: memoryview, bounds: list[int], start: int, end: int
) -> Iterator[range]:
    """No closure: one that calls itself would keep the text until the collector comes by."""
    if _quotes(rows[start:end]) == _quotes_in_text(text[bounds[start] : bounds[end]]):
        return
    if end - start < _FEWEST_TO_HALVE:
        yield range(start, end)
    else:
        yield from _search(rows, text, bounds, start, (start + end) // 2)
        yield from _search(rows, text, bounds, (start + end) // 2, end)


def _quotes_in_text(text: memoryview) -> int:
    """Those around strings. One too many only costs a slow look."""
    codes, total = np.frombuffer(text, np.uint8), 0
    for start in range(0, len(codes), _BYTES_AT_ONCE):
        piece = codes[start : start + _BYTES_AT_ONCE]
        at = np.flatnonzero(piece == ord("\\")) + start
        escaped = (codes[at + 1] == ord('"')) & (codes[at - 1] != ord("\\"))
        # The decoder misreads escaped surrogate pairs from U+20000 on.
        pairs = (codes[at + 1] == ord("u")) & (codes[at + 2] | 32 == ord("d"))
        total += np.count_nonzero(piece == ord('"')) - escaped.sum() + pairs.sum()
    return total


def _quotes(values: pa.Array) -> int:
    """How many the JSON text of these values has. A number that may be inexact counts against."""
    present: int = len(values) - values.null_count
    if not present:
        return 0
    if isinstance(values, pa.StructArray):
        fields = map(values.field, range(values.type.num_fields))
        return sum(2 * (len(field) - field.null_count) + _quotes(field) for field in fields)
    if isinstance(values, pa.ListArray) and values.type.value_field.name == ENTRIES:
        keys, inner = values.flatten().flatten()
        distinct = set(
            zip(values.value_parent_indices().to_pylist(), keys.to_pylist(), strict=True)
        )
        return 2 * len(distinct) + _quotes(inner)
    if isinstance(values, pa.ListArray):
        return _quotes(values.flatten())
    if isinstance(values, pa.Int64Array | pa.DoubleArray):
        least, most = pc.min_max(values).as_py().values()
        return -int(max(-least, most) >= _LARGEST_EXACT)
    return 2 * present if isinstance(values, pa.StringArray) else 0
