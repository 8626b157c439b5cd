"""The limit on nesting. A work that fits the declared shape is not deep, so few need measuring."""

from itertools import accumulate

_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))


def is_nested_deeper(text: bytes, limit: int) -> bool:
    """`text` is valid JSON."""
    if text.count(b"{") + text.count(b"[") <= limit:
        return False
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _OTHER_BYTES)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(1 if mark in b"[{" else -1 for mark in brackets), default=0) > limit
