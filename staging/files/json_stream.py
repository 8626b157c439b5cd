"""Records from JSON text in any layout: lines, arrays, responses, or one document after another.

JSON lines are taken a block at a time. Elsewhere, and in a block that fails, a record is guessed to
end with its line, or where the gap before it comes again, and msgspec proves the guess in one scan.
Only where that fails does the standard parser look for the end, or the fault.
"""

import re
from collections.abc import Iterator

import msgspec

from crossduck.core.settings import Limits
from crossduck.staging.decoding.fields import splitter
from crossduck.staging.files import envelopes
from crossduck.staging.files.byte_streams import Stream
from crossduck.staging.files.envelopes import Envelope, Opening, envelope, find_opening
from crossduck.staging.files.json_text import (
    CutOffError,
    MalformedError,
    Text,
    TooLongError,
    is_unfinished,
)
from crossduck.staging.files.recognise import HTML
from crossduck.staging.files.text_encodings import is_utf8
from crossduck.staging.limits import FETCH_AGAIN, DamagedError, record_bytes, too_deep, too_large
from crossduck.staging.records import UNREADABLE, Block, Record

# How far to look for the end of a record, before asking whether it is a list of them.
_SHORT = 1 << 20
# With sorted keys a page's type follows its items. Only pages of works get longer than this.
_LONGEST_OTHER_PAGE = 32 << 20
_HEAD = 1 << 10
_MOST_LISTS_IN_LISTS = 8
_OPENS_LIST_OF_OBJECTS = re.compile(rb"(\[\s*)+[{\]]")
_OPENS_ITEMS = re.compile(rb'\{\s*"items"\s*:\s*\[\s*\{')
# Indentation tells a record's closing brace from those inside it. Failing that, the next key does.
_GAP = re.compile(rb'\}(?:,?\r?\n[ \t]*\{\s*|,? ?\{"[^"]*")')
_MANY_RECORDS = re.compile(rb'"(%b)-list"|\}\s*\{\s*"' % "|".join(envelopes.MESSAGE_KINDS).encode())
_MAY_FOLLOW_DOCUMENT = re.compile(rb"[ \t]*([\r\n{\[\x1e\xef]|$)")


class JsonReader:
    """Holds one block at a time. A fault costs one line where lines are records, else the file."""

    def __init__(
        self, stream: Stream, member: str, limits: Limits, kind: str, keys: frozenset[str]
    ) -> None:
        self._split_lines = splitter(keys).decode_lines
        # That of records outside a response, which names its own.
        self._kind = kind
        self._text = Text(stream)
        self._member = member
        self._limits = limits
        self._largest = record_bytes(limits)
        self._short = min(_SHORT, self._largest)
        self._number = 0
        self._gap = b""
        # The first line after the last block that failed.
        self._blocks_from = 0
        # True once a list is entered, from where there is no way back.
        self._in_list = False
        # A list without items is Crossref data too.
        self.saw_empty_list = False

    def records(self) -> Iterator[Record | Block]:
        text = self._text
        one_a_line = True
        try:
            while text.skip_space():
                if one_a_line and (found := self._block() or self._line()):
                    yield found
                    continue
                first_line, self._in_list = text.line, False
                try:
                    yield from self._value(self._kind, 0)
                except MalformedError as error:
                    if self._in_list:
                        raise self._broken(error) from None
                    yield self._bad_line(error)
                text.skip_space()
                one_a_line = text.line == first_line + 1
        except TooLongError:
            raise too_large(self._place(), self._limits) from None
        except RecursionError:
            raise too_deep(self._place(), self._limits) from None

    def _block(self) -> Block | None:
        """The lines at hand, if each is one whole work."""
        text = self._text
        if text.line < self._blocks_from or text.ahead(1) != b"{":
            return None
        longest = self._short if find_opening(text.ahead(_HEAD)) else self._largest
        if text.find(b"\n", longest) < 0:
            return None
        data, start, first_line = text.data, text.at, text.line
        end = data.rfind(b"\n", start, start + longest) + 1
        view, texts, at = memoryview(data), [], start
        while at < end:
            texts.append(view[at : (at := data.index(b"\n", at) + 1) - 1])
        self._blocks_from = first_line + len(texts)
        if data.find(b"\r", start, end) >= 0 or not is_utf8(view[start:end]):
            return None
        # A line break between } and { cannot lie inside a record, so no record spans two lines.
        if not all(line and line[0] == 0x7B and line[-1] == 0x7D for line in texts):
            return None
        try:
            fields = self._split_lines(view[start:end])
        except (msgspec.DecodeError, RecursionError):
            return None
        if len(fields) != len(texts) or not all(each.DOI for each in fields):
            return None
        text.pass_lines(end - start, len(texts))
        number = max(self._number + 1, first_line)
        self._number = number + len(texts) - 1
        return Block(self._kind, texts, self._member, number, fields)

    def _line(self) -> Record | None:
        """The next line, if it is one whole record."""
        text = self._text
        line = text.ahead(text.find(b"\n", self._short) + 1)
        if not (line.startswith(b"{") and (found := envelope(line)) and found.is_record):
            return None
        record = self._record(self._kind, line.rstrip(), text.line)
        text.pass_lines(len(line), 1)
        return record

    def _value(self, kind: str, depth: int) -> Iterator[Record]:
        """Read the next value, which lies inside `depth` lists."""
        text = self._text
        if depth > _MOST_LISTS_IN_LISTS:
            what = f"it holds lists inside lists, nested deeper than {_MOST_LISTS_IN_LISTS} levels"
            raise DamagedError(f"{what}, {self._place()}; save the works as JSON lines")
        first = text.ahead(1)
        if first == b"[" and self._is_list_of_records(depth):
            yield from self._items(kind, depth)
            return
        if first != b"{":
            whole = text.ahead(text.value_end(self._largest))
            yield self._unreadable(whole, self._leave(whole, depth, True), "not a JSON object")
            return
        whole = text.ahead(text.find(self._gap, self._short) + 1 if self._gap else 0)
        if not (found := whole and envelope(whole)):
            end = self._object_end(depth)
            if isinstance(end, Opening):
                yield from self._wrapped_items(end, end.envelope, kind, depth)
                return
            whole = text.ahead(end)
            found = envelope(whole)
            if gap := _GAP.match(text.ahead(end + _HEAD, end - 1)):
                self._gap = gap[0]
        if not found or found.is_record:
            is_line = b"\n" not in whole and (b"\r" not in whole or len(whole) > self._short)
            yield self._record(kind, whole, self._leave(whole, depth, is_line))
        elif opening := find_opening(whole):
            yield from self._wrapped_items(opening, found, kind, depth)
        else:
            kind = envelopes.kind_of_response(found, self._place(), kind)
            if found.is_list_response or envelopes.opens(found.items, b"["):
                raise self._broken(MalformedError("a list response without items"))
            line = self._leave(whole, depth, b"\n" not in whole)
            if envelopes.opens(found.message, b"{"):
                yield self._record(kind, envelopes.message_of(whole, found), line)
            else:
                yield self._unreadable(whole, line, "a response whose message is not a JSON object")

    def _object_end(self, depth: int) -> int | Opening:
        """The opening of its items instead, when the object is better read item by item."""
        text = self._text
        head = text.ahead(_HEAD)
        opening = find_opening(head)
        if opening and (opening.envelope.message_type or (not depth and _OPENS_ITEMS.match(head))):
            return opening
        for size in (self._short, min(_LONGEST_OTHER_PAGE, self._largest), self._largest):
            try:
                return text.value_end(size)
            except TooLongError:
                opening = find_opening(text.ahead(size))
                if opening and (
                    opening.envelope.items or size > self._short or size == self._largest
                ):
                    return opening
        raise TooLongError

    def _is_list_of_records(self, depth: int) -> bool:
        text = self._text
        first = text.after_space(1, self._largest)
        if _OPENS_LIST_OF_OBJECTS.match(b"[" + text.ahead(first + 256, first)):
            return True
        # A log line such as "[12:00] done" is no list, and nor is a line like "[1, 2]".
        try:
            return not depth and b"{" in text.ahead(text.value_end(self._short))
        except TooLongError:
            return True

    def _items(self, kind: str, depth: int) -> Iterator[Record]:
        text = self._text
        self._in_list = True
        text.at += 1
        self.saw_empty_list |= (token := text.skip_space()) == b"]"
        while token != b"]":
            yield from self._value(kind, depth + 1)
            if (token := text.skip_space()) == b",":
                text.at += 1
                text.skip_space()
            elif token != b"]":
                raise MalformedError("expected ','") if token else CutOffError()
        text.at += 1

    def _wrapped_items(
        self, opening: Opening, known: Envelope, kind: str, depth: int
    ) -> Iterator[Record]:
        text = self._text
        if known.message_type:
            kind = envelopes.kind_of_response(known, self._place(), kind)
        text.at += len(opening.text) - 1
        yield from self._items(kind, depth)
        # What is left is checked as the same wrapping around an empty list.
        text.put_first(opening.text + b"]")
        end = text.value_end(len(opening.text) + self._largest)
        rest = envelope(text.ahead(end)) or opening.envelope
        text.at += end
        if rest.doi or envelopes.has_items_left(rest):
            raise self._broken(MalformedError("a DOI or more items beside a list of items"))
        if rest.message_type and envelopes.kind_of_response(rest, self._place(), kind) != kind:
            raise self._broken(MalformedError("its type does not match its items"))

    def _leave(self, value: bytes, depth: int, is_line: bool) -> int:
        """Advance past a record. Return its line if it stands on one of its own, else 0."""
        text, end = self._text, len(value)
        # A stray brace can close a record early, and the first half must not pass for it.
        if not depth and not _MAY_FOLLOW_DOCUMENT.match(text.ahead(end + 64, end)):
            raise MalformedError("text after the end of the record", end)
        line = text.line if is_line and not depth else 0
        text.at += end
        return line

    def _record(self, kind: str, text: bytes, line: int) -> Record:
        text = _on_one_line(text)
        if not text.isascii():
            try:
                text.decode()
            except UnicodeDecodeError as error:
                reason = f"not valid UTF-8 at byte {error.start + 1}; save the file as UTF-8"
                return self._unreadable(text, line, reason)
        self._number = max(self._number + 1, line)
        return Record(kind, text, self._member, self._number)

    def _unreadable(self, text: bytes, line: int, reason: str) -> Record:
        self._number = max(self._number + 1, line)
        return Record(UNREADABLE, text, self._member, self._number, reason)

    def _bad_line(self, error: MalformedError) -> Record:
        """Give up the next line, unless more than one record would go with it."""
        text = self._text
        end = text.line_end(self._largest)
        line = text.ahead(end)
        after = text.after_space(end, 2 * self._largest)
        if b"\x00" * 8 in line:
            what = f"it has a run of zero bytes {self._place()}, as an unfinished download does"
            raise DamagedError(f"{what}; {FETCH_AGAIN}")
        if line.startswith((b"{", b"[")):
            if after == end and is_unfinished(line):
                raise self._broken(CutOffError())
            goes_on = is_unfinished(line + b"\n") or error.offset > end
            next_is_record = text.ahead(after + 1, after - 1) in (b"\n{", b"\r{")
            ends_lines = not text.ahead(after + 1, after) and self._number and len(line.strip()) > 1
            if goes_on and not next_is_record and not ends_lines:
                raise self._broken(error)
        if _MANY_RECORDS.search(line):
            raise self._broken(error)
        fault = "it ends early" if error.offset >= end else error.fault
        reason = "an HTML page, not JSON" if HTML.match(line) else f"not valid JSON: {fault}"
        record = self._unreadable(line, text.line, reason)
        text.at += end
        return record

    def _broken(self, error: MalformedError) -> DamagedError:
        if isinstance(error, CutOffError):
            return DamagedError(f"the JSON is cut off {self._place()}; {FETCH_AGAIN}")
        line = self._text.line + self._text.ahead(error.offset).count(b"\n")
        what = f"the JSON is malformed in line {line} ({error.fault})"
        return DamagedError(f"{what}; correct it, or {FETCH_AGAIN}")

    def _place(self) -> str:
        line = f"line {self._text.line}"
        return f"at item {self._number + 1} ({line})" if self._in_list else f"in {line}"


def _on_one_line(text: bytes) -> bytes:
    """Only the space between tokens changes: valid JSON has no line break inside a string."""
    if b"\n" not in text and b"\r" not in text:
        return text
    try:
        return msgspec.json.format(text, indent=-1)
    except msgspec.DecodeError:
        return text.translate(None, b"\r\n")
