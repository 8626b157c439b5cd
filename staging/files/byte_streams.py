"""Forward-only streams of bytes."""

import io
from collections.abc import Iterator
from typing import IO, Any

BLOCK = 1 << 18
# How much of a file is looked at to tell what it is.
HEAD = 1 << 16


class Stream(io.RawIOBase):
    """Blocks of any size as a file, with a look ahead. Reads are short only at the end."""

    def __init__(
        self, blocks: Iterator[bytes], file: IO[bytes] | None = None, block_size: int = 0
    ) -> None:
        """`file` is the seekable file that the blocks come straight from, if there is one."""
        self._blocks = blocks
        self.file = file
        # The size in which it is best read.
        self.block_size = block_size or BLOCK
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
