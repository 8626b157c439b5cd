"""Compressed streams, told apart by their first bytes and held to the decompression limit."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import zstandard
from isal import igzip, isal_zlib

from crossduck.core.settings import Limits
from crossduck.staging.files.byte_streams import Stream
from crossduck.staging.limits import FETCH_AGAIN, DamagedError, past_limit, record_bytes

# Threads take turns at Python's lock for each block.
UNPACKED_BLOCK = 1 << 20
# zstandard cannot cap its output, and one byte can become 32 KB.
_ZSTD_BITE = 1024
_CORRUPT: tuple[Any, ...] = (isal_zlib.error, lzma.LZMAError, zstandard.ZstdError, OSError)
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)


class RatioGuard:
    """Counts what one input file unpacks to, over all its layers and members."""

    def __init__(self, limits: Limits, file_bytes_read: Callable[[], int]) -> None:
        self._limits = limits
        self._file_bytes_read = file_bytes_read
        self._unpacked = 0

    def watch(
        self, blocks: Iterator[bytes], packed: Callable[[], int], member: str
    ) -> Iterator[bytes]:
        unpacked = 0
        for block in blocks:
            unpacked += len(block)
            self._unpacked += len(block)
            self._check(unpacked, packed(), member)
            self._check(self._unpacked, self._file_bytes_read(), "")
            yield block

    def _check(self, unpacked: int, packed: int, member: str) -> None:
        ratio = self._limits.decompression_ratio
        # Small outputs are harmless, and say little about the ratio of the whole.
        if unpacked > max(ratio * packed, 2 * record_bytes(self._limits)):
            what = f"it unpacks to more than the limit of {ratio} times its size"
            raise DamagedError(past_limit(what, "decompression_ratio"), member)


def compression_of(stream: Stream) -> str | None:
    found = _MAGIC.match(stream.peek(10))
    return found.lastgroup if found else None


def decompress(stream: Stream, compression: str, member: str) -> Iterator[bytes]:
    try:
        if compression == "zstd":
            yield from _zstd_blocks(stream)
        else:
            openers: dict[str, Any] = {"gzip": igzip.open, "bzip2": bz2.open, "xz": lzma.open}
            with openers[compression](stream) as unpacked:
                yield from iter(partial(unpacked.read, UNPACKED_BLOCK), b"")
    except EOFError:
        raise DamagedError(f"the {compression} data is cut off; {FETCH_AGAIN}", member) from None
    except _CORRUPT as error:
        reason = f"the {compression} data is corrupt ({error}); {FETCH_AGAIN}"
        raise DamagedError(reason, member) from None


def _zstd_blocks(stream: Stream) -> Iterator[bytes]:
    """zstandard's own stream reader takes a cut-off frame for a whole one."""
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    for block in stream.blocks():
        for start in range(0, len(block), _ZSTD_BITE):
            bite = block[start : start + _ZSTD_BITE]
            while bite:
                if frame.eof:
                    frame = decompressor.decompressobj()
                yield frame.decompress(bite)
                bite = frame.unused_data if frame.eof else b""
    if not frame.eof:
        raise EOFError
