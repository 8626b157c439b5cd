"""A position in a stream of JSON text, which finds where values end without decoding them."""

import re
from collections.abc import Iterator

import msgspec

from crossduck.staging.files import byte_streams
from crossduck.staging.files.byte_streams import Stream

_SKIP = msgspec.json.Decoder(msgspec.Raw).decode
_ERROR_OFFSET = re.compile(r"(?:JSON is malformed: )?(.*) \(byte (\d+)\)")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD](?=[89a-fA-F])")
# Files joined with cat keep their byte order marks; `jq --seq` writes record separators.
_SPACE = re.compile(rb"[ \t\r\n\x1e]*(?:\xef\xbb\xbf[ \t\r\n\x1e]*)*")
_LINE_BREAK = re.compile(rb"[\r\n]")
# An error this near the end of the buffer may be a number or an escape that goes on.
_LONGEST_TOKEN = 12


class MalformedError(Exception):
    """The text at the cursor is no JSON value."""


class CutOffError(MalformedError):
    """The text ends inside the value."""


class TooLongError(Exception):
    """The value or line does not end within the size allowed."""


def mask_surrogates(text: bytes | memoryview) -> bytes:
    """JSON allows half a surrogate pair and msgspec does not. The length stays the same."""
    return _SURROGATE_ESCAPE.sub(rb"\\u0", text)


def is_unfinished(text: bytes) -> bool:
    """Whether the text is the sound beginning of a JSON value."""
    try:
        _SKIP(mask_surrogates(text))
    except msgspec.DecodeError as error:
        found = _ERROR_OFFSET.fullmatch(str(error))
        return not found or (text[-1:] in b"-+.eE" and int(found[2]) >= len(text))
    return False


class Cursor:
    """Looks ahead by offsets from its position; only `advance` lets go of text."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._buffer = b""
        self._masked: bytes | None = None
        self._start = 0
        self._ended = False
        self._line = 1
        self._counted_to = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count(b"\n", self._counted_to, self._start)
        self._counted_to = self._start
        return self._line

    def advance(self, size: int) -> None:
        self._start += size

    def text(self, start: int, end: int) -> bytes:
        while self._start + end > len(self._buffer) and self._read_more():
            pass
        return self._buffer[self._start + start : self._start + end]

    def skip_space(self) -> bytes:
        """Advance to the next token and return its first byte, or nothing at the end."""
        if (token := self._buffer[self._start : self._start + 1]) in (b"{", b","):
            return token
        while True:
            self._start = self._space_end(self._start)
            if self._start + 3 <= len(self._buffer) or not self._read_more():
                return self._buffer[self._start : self._start + 1]

    def after_space(self, offset: int, limit: int) -> int:
        while True:
            offset = self._space_end(self._start + offset) - self._start
            if offset > limit:
                raise TooLongError
            if self._start + offset + 3 <= len(self._buffer) or not self._read_more():
                return offset

    def short_lines(self, limit: int) -> Iterator[memoryview]:
        """The next lines at hand, each with its line feed, up to one longer than `limit`."""
        while self._buffer.find(b"\n", self._start, self._start + limit) < 0:
            if len(self._buffer) - self._start >= limit or not self._read_more():
                return
        buffer, view, start = self._buffer, memoryview(self._buffer), self._start
        while end := buffer.find(b"\n", start, start + limit) + 1:
            yield view[start:end]
            start = end

    def pass_lines(self, sizes: list[int]) -> bytes:
        """Advance over the first of the `short_lines`, and give their text."""
        start = self._start
        self._line = self.line + len(sizes)
        self._counted_to = self._start = start + sum(sizes)
        return self._buffer[start : self._start]

    def line_end(self, limit: int) -> int:
        while not (found := _LINE_BREAK.search(self._buffer, self._start)):
            if len(self._buffer) - self._start > limit or not self._read_more():
                break
        end = (found.start() if found else len(self._buffer)) - self._start
        if end > limit:
            raise TooLongError
        return end

    def value_end(self, offset: int, limit: int) -> int:
        """Check the value at `offset` and say where it ends, which must be within `limit`."""
        while True:
            start = self._start + offset
            stop = min(len(self._buffer), self._start + limit + 2 * _LONGEST_TOKEN)
            is_all = self._ended and stop == len(self._buffer)
            size, problem = self._scan(start, stop, is_all)
            if size is not None:
                end = start + size
                while self._buffer[end - 1] in b" \t\r\n":
                    end -= 1
                if end - self._start > limit:
                    raise TooLongError
                return end - self._start
            if (problem or is_all) and self._mask():
                continue
            if problem or is_all:
                raise problem or CutOffError()
            if stop < len(self._buffer):
                raise TooLongError
            self._read_more()

    def _scan(self, start: int, stop: int, is_all: bool) -> tuple[int | None, Exception | None]:
        """The value's size with the space after it, or a fault; neither if more text is needed."""
        view = memoryview(self._masked or self._buffer)[start:stop]
        try:
            _SKIP(view)
        except msgspec.DecodeError as error:
            if not (found := _ERROR_OFFSET.fullmatch(str(error))):
                return None, None
            fault, position = found[1], int(found[2])
            if fault == "trailing characters":
                return position - 1, None
            if position + _LONGEST_TOKEN > len(view) and (not is_all or is_unfinished(bytes(view))):
                return None, None
            return None, MalformedError(fault, start - self._start + position - 1)
        is_whole = is_all or view[-1] not in b"0123456789"
        return (len(view) if is_whole else None), None

    def _mask(self) -> bool:
        """Scan a copy without surrogates from now on. False if that changes nothing."""
        if self._masked is not None:
            return False
        self._masked = mask_surrogates(self._buffer)
        return self._masked != self._buffer

    def _space_end(self, position: int) -> int:
        found = _SPACE.match(self._buffer, position)
        return found.end() if found else position

    def _read_more(self) -> bool:
        if self._ended:
            return False
        # Doubling keeps the repeated scans of a long value linear.
        size = max(byte_streams.BLOCK, len(self._buffer) - self._start)
        block = self._stream.read(size)
        self._ended = not block
        self._line, self._counted_to = self.line, 0
        self._buffer, self._start = self._buffer[self._start :] + block, 0
        self._masked = None
        return bool(block)
