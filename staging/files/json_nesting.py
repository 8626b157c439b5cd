"""Whether JSON is nested too deeply, found several times faster than it can be parsed.

Each mask holds one bit for each byte of the text, 64 to a word.
"""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint64]


def is_nested_deeper(text: bytes, limit: int) -> bool:
    """`text` is any number of valid JSON values, one after another."""
    data = np.frombuffer(text, np.uint8)
    outside_strings = ~_inside_strings(text)
    # Setting one bit turns square brackets into curly ones.
    folded = data | 0x20
    opening = _mask(folded == ord("{")) & outside_strings
    closing = _mask(folded == ord("}")) & outside_strings
    opened, closed = np.bitwise_count(opening), np.bitwise_count(closing)
    # No word can reach deeper than if it did all its opening first.
    depth_after = (opened.astype(np.int64) - closed).cumsum()
    suspects = np.flatnonzero(depth_after + closed > limit)
    if not suspects.size:
        return False
    steps = _bits(opening[suspects]) - _bits(closing[suspects])
    depth_before = depth_after[suspects] + closed[suspects] - opened[suspects]
    return bool((depth_before + steps.cumsum(axis=1, dtype=np.int8).max(axis=1) > limit).any())


def _inside_strings(text: bytes) -> Mask:
    data = np.frombuffer(text, np.uint8)
    quotes, after_backslash = _mask(data == ord('"')), _one_later(_mask(data == ord("\\")))
    if (quotes & after_backslash & _one_later(after_backslash)).any():
        # Rare: the backslash may itself be escaped, and then the quote does end a string.
        return _inside_strings(text.replace(b"\\\\", b"  "))
    # A byte is inside a string when an odd number of quotes comes before it.
    inside = quotes & ~after_backslash
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    ends_inside = np.bitwise_xor.accumulate(inside >> np.uint64(63))
    inside[1:] ^= -ends_inside[:-1]
    return inside


def _mask(flags: NDArray[np.bool_]) -> Mask:
    packed = np.packbits(flags, bitorder="little")
    return np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view("<u8")


def _one_later(mask: Mask) -> Mask:
    moved = mask << np.uint64(1)
    moved[1:] |= mask[:-1] >> np.uint64(63)
    return moved


def _bits(mask: Mask) -> NDArray[np.int8]:
    return np.unpackbits(mask.view(np.uint8), bitorder="little").view(np.int8).reshape(-1, 64)
