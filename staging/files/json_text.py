"""The unread part of a stream of JSON text, and where the standard parser ends a value in it."""

import json
import re

from crossduck.staging.files.byte_streams import Stream

# Files joined with cat keep their byte order marks; `jq --seq` writes record separators.
_SPACE = re.compile(rb"[ \t\r\n\x1e]*(?:\xef\xbb\xbf[ \t\r\n\x1e]*)*")
_LINE_BREAK = re.compile(rb"[\r\n]")
# It builds nothing, as only the end is wanted.
_SKIP = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len).raw_decode
# One character a byte, and no NaN or Infinity, which only Python takes for JSON.
_AS_ASCII = bytes(code if code < 128 and code not in b"NI" else ord("?") for code in range(256))
_BEGUN_TOKEN = re.compile(rb"|tr?u?|fa?l?s?|nu?l?|[-.]|[eE][-+]?|\\|\\?u[0-9a-fA-F]{0,4}")
_FIRST_TRY = 1 << 14


class MalformedError(Exception):
    def __init__(self, fault: str, offset: int = 0) -> None:
        self.fault, self.offset = fault, offset


class CutOffError(MalformedError):
    def __init__(self) -> None:
        super().__init__("it ends early", 1 << 62)


class TooLongError(Exception):
    """The value or line does not end within the size allowed."""


def value_size(text: bytes) -> int:
    """The size of the JSON value that the text begins with."""
    try:
        # The zero byte makes a string that is still open fail at the end, not where it began.
        return _SKIP(text.translate(_AS_ASCII).decode() + "\0")[1]
    except json.JSONDecodeError as error:
        if _BEGUN_TOKEN.fullmatch(text, error.pos):
            raise CutOffError from None
        raise MalformedError(error.msg.lower().removesuffix(" at"), error.pos) from None


def is_unfinished(text: bytes) -> bool:
    try:
        value_size(text)
    except MalformedError as error:
        return isinstance(error, CutOffError)
    return False


class Text:
    """`data[at:]` is the unread text at hand. Other offsets count from `at`."""

    def __init__(self, stream: Stream) -> None:
        self.data, self.at = b"", 0
        self._stream = stream
        self._line, self._counted_to = 1, 0

    @property
    def line(self) -> int:
        self._line += self.data.count(b"\n", self._counted_to, self.at)
        self._counted_to = self.at
        return self._line

    def read_more(self) -> bool:
        # Doubling keeps the repeated searches of a long value linear.
        block = self._stream.read(max(self._stream.block_size, len(self.data) - self.at))
        if block:
            self.put_first(b"", block)
        return bool(block)

    def put_first(self, text: bytes, after: bytes = b"") -> None:
        """Have text that was passed read once more."""
        self._line = self.line - text.count(b"\n")
        self.data = b"".join((text, self.data[self.at :], after))
        self.at = self._counted_to = 0

    def pass_lines(self, size: int, lines: int) -> None:
        self._line = self.line + lines
        self._counted_to = self.at = self.at + size

    def ahead(self, end: int, start: int = 0) -> bytes:
        while self.at + end > len(self.data) and self.read_more():
            pass
        return self.data[self.at + start : self.at + end]

    def find(self, wanted: bytes, limit: int) -> int:
        while (found := self.data.find(wanted, self.at, self.at + limit)) < 0:
            if len(self.data) - self.at >= limit or not self.read_more():
                return -1
        return found - self.at

    def skip_space(self) -> bytes:
        """Advance to the next token and return its first byte, or nothing at the end."""
        while True:
            self.at = self._space_end(self.at)
            if self.at + 3 <= len(self.data) or not self.read_more():
                return self.data[self.at : self.at + 1]

    def after_space(self, offset: int, limit: int) -> int:
        while (offset := self._space_end(self.at + offset) - self.at) <= limit:
            if self.at + offset + 3 <= len(self.data) or not self.read_more():
                return offset
        raise TooLongError

    def line_end(self, limit: int) -> int:
        while not (found := _LINE_BREAK.search(self.data, self.at)):
            if len(self.data) - self.at > limit or not self.read_more():
                break
        if (end := (found.start() if found else len(self.data)) - self.at) > limit:
            raise TooLongError
        return end

    def value_end(self, limit: int) -> int:
        size = min(_FIRST_TRY, limit + 1)
        while True:
            text = self.ahead(size)
            try:
                if (end := value_size(text)) < size:
                    return end
            except CutOffError:
                if len(text) < size:
                    raise
            if size > limit:
                raise TooLongError
            size = min(4 * size, limit + 1)

    def _space_end(self, position: int) -> int:
        found = _SPACE.match(self.data, position)
        return found.end() if found else position
