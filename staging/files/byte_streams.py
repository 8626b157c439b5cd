"""Forward-only streams of bytes, and the error that ends one."""

import io
from collections.abc import Iterator
from typing import IO, Any

from crossduck.core.settings import Limits

BLOCK = 1 << 18
# How much of a file is looked at to tell what it is.
HEAD = 1 << 16
FETCH_AGAIN = "download or copy it again"
# For files that the journal vouches for: they kept the limits of their day, whatever those were.
NO_LIMITS = Limits(record_megabytes=2000, nesting=1 << 30, decompression_ratio=1 << 30)


class DamagedError(Exception):
    """The rest of a file or member cannot be read. The reader turns this into a Damage."""

    def __init__(self, reason: str, member: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        # An archive can break while one of its members is being read. None blames the member.
        self.member = member


class Stream(io.RawIOBase):
    """Blocks of any size as a file, with a look ahead. Reads are short only at the end."""

    def __init__(self, blocks: Iterator[bytes], file: IO[bytes] | None = None) -> None:
        """`file` is the seekable file that the blocks come straight from, if there is one."""
        self._blocks = blocks
        self.file = file
        self._block = b""
        self._offset = 0
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def peek(self, size: int) -> bytes:
        available = len(self._block) - self._offset
        if available < size:
            parts = [self._block[self._offset :]] if available else []
            while available < size and (block := next(self._blocks, None)) is not None:
                parts.append(block)
                available += len(block)
            self._block, self._offset = b"".join(parts), 0
        return self._block[self._offset : self._offset + size]

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        data = self.peek(size)
        self._offset += len(data)
        self._position += len(data)
        return data

    def skip(self, size: int) -> None:
        end = self._position + size
        if self.file and size > len(self._block) - self._offset:
            self._block, self._offset, self._position = b"", 0, self.file.seek(end)
        while self.read(min(BLOCK, end - self._position)):
            pass

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def blocks(self) -> Iterator[bytes]:
        while block := self.read(BLOCK):
            yield block


def record_bytes(limits: Limits) -> int:
    return int(limits.record_megabytes * (1 << 20))


def past_limit(what: str, setting: str) -> str:
    return f"{what}; if the file is sound, raise {setting} under [limits] in crossduck.toml"


def too_large(place: str, limits: Limits) -> DamagedError:
    what = f"the record {place} is larger than the limit of {limits.record_megabytes:g} MB"
    return DamagedError(past_limit(what, "record_megabytes"))


def too_deep(place: str, limits: Limits) -> DamagedError:
    what = f"the record {place} is nested deeper than the limit of {limits.nesting} levels"
    return DamagedError(past_limit(what, "nesting"))
