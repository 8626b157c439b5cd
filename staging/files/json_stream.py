"""Records from JSON text in any layout: lines, arrays, responses, or one document after another."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import accumulate

import msgspec

from crossduck.core.settings import Limits
from crossduck.staging.files.byte_streams import (
    FETCH_AGAIN,
    DamagedError,
    Stream,
    record_bytes,
    too_deep,
    too_large,
)
from crossduck.staging.files.envelopes import (
    MESSAGE_KINDS,
    Field,
    expect,
    is_list_response,
    kind_of_response,
    next_field,
    outline,
)
from crossduck.staging.files.json_cursor import (
    Cursor,
    CutOffError,
    MalformedError,
    TooLongError,
    is_unfinished,
)
from crossduck.staging.files.recognise import HTML
from crossduck.staging.files.records import Record, Run
from crossduck.staging.files.text_encodings import is_utf8

# Values up to this size are tried all at once; longer ones are walked field by field.
_SHORT = 1 << 20
_MOST_LISTS_IN_LISTS = 8
_OPENING_BRACE, _CLOSING_BRACE = b"{}"
_OPENS_LIST_OF_OBJECTS = re.compile(rb"(\[\s*)+[{\]]")
_OPENS_ITEMS = re.compile(rb'\{\s*"items"\s*:\s*\[\s*\{')
_MANY_RECORDS = re.compile(rb'"(%b)-list"|\}\s*\{\s*"' % "|".join(MESSAGE_KINDS).encode())
_MAY_FOLLOW_DOCUMENT = re.compile(rb"[ \t]*([\r\n{\[\x1e\xef]|$)")


class JsonReader:
    """Holds one block at a time. A fault costs one line where lines are records, else the file."""

    def __init__(self, stream: Stream, member: str, limits: Limits, kind: str) -> None:
        # That of records outside a response, which names its own.
        self.kind = kind
        self._cursor = Cursor(stream)
        self._member = member
        self._limits = limits
        self._largest = record_bytes(limits)
        self._short = min(_SHORT, self._largest)
        self._number = 0
        # True once the cursor has entered a list, from where there is no way back.
        self._in_list = False
        # A list without items is Crossref data too.
        self.saw_empty_list = False
        # The caller sets it once it no longer needs each record by itself.
        self.gives_runs = False

    def records(self) -> Iterator[Record | Run]:
        cursor = self._cursor
        one_a_line = True
        try:
            while cursor.skip_space():
                if one_a_line and (sizes := self._record_lines()):
                    yield from self._lines(sizes)
                else:
                    first_line = cursor.line
                    yield from self._document()
                    cursor.skip_space()
                    one_a_line = cursor.line == first_line + 1
        except TooLongError:
            raise too_large(self._place(), self._limits) from None
        except RecursionError:
            raise too_deep(self._place(), self._limits) from None

    def _record_lines(self) -> list[int]:
        """The sizes of the next lines that are each one whole record."""
        sizes = []
        # A line that is nested too deeply fails again by itself, where the error can name it.
        with suppress(RecursionError):
            for line in self._cursor.short_lines(self._short):
                found = outline(line) if line[0] == _OPENING_BRACE else None
                if found is None or not found.is_record:
                    break
                sizes.append(len(line))
        return sizes

    def _lines(self, sizes: list[int]) -> Iterator[Record | Run]:
        first_line = self._cursor.line
        run = Run(self._cursor.pass_lines(sizes), sizes, self._member, first_line, self.kind)
        if self.gives_runs and _is_plain(run):
            run = run._replace(number=max(self._number + 1, first_line))
            self._number = run.number + len(sizes) - 1
            yield run
        else:
            for line in run.records():
                yield self._record(self.kind, line.text.rstrip(), line.number)

    def _document(self) -> Iterator[Record]:
        self._in_list = False
        try:
            yield from self._value(self.kind, 0)
        except MalformedError as error:
            if self._in_list:
                raise self._broken(error) from None
            yield self._bad_line(error)

    def _value(self, kind: str, depth: int) -> Iterator[Record]:
        """Read the value at the cursor, which lies inside `depth` lists."""
        cursor = self._cursor
        head = cursor.text(0, 64)
        if depth > _MOST_LISTS_IN_LISTS:
            what = f"it holds lists inside lists, nested deeper than {_MOST_LISTS_IN_LISTS} levels"
            raise DamagedError(f"{what}, {self._place()}; save the works as JSON lines")
        if head.startswith(b"[") and self._is_list_of_records(depth):
            yield from self._items(kind, depth)
            return
        if depth == 0 and _OPENS_ITEMS.match(head):
            yield from self._wrapping(kind, depth)
            return
        is_object = head.startswith(b"{")
        try:
            end = cursor.value_end(0, self._short if is_object else self._largest)
        except TooLongError:
            if not is_object:
                raise
            yield from self._wrapping(kind, depth)
            return
        text = cursor.text(0, end)
        compact = _on_one_line(text) if is_object else text
        found = outline(compact) if is_object else None
        if found is not None and not found.is_record:
            yield from self._wrapping(kind, depth)
            return
        line = self._leave(end, depth, is_line=compact is text)
        if is_object:
            yield self._record(kind, compact, line)
        else:
            yield self._unreadable(text, line, "not a JSON object")

    def _is_list_of_records(self, depth: int) -> bool:
        cursor = self._cursor
        first = cursor.after_space(1, self._largest)
        if _OPENS_LIST_OF_OBJECTS.match(b"[" + cursor.text(first, first + 256)):
            return True
        if depth:
            return False
        # A log line such as "[12:00] done" is no list, and nor is a line like "[1, 2]".
        try:
            return b"{" in cursor.text(0, cursor.value_end(0, self._short))
        except TooLongError:
            return True

    def _items(self, kind: str, depth: int) -> Iterator[Record]:
        cursor = self._cursor
        self._in_list = True
        cursor.advance(1)
        if cursor.skip_space() == b"]":
            self.saw_empty_list = True
        else:
            yield from self._value(kind, depth + 1)
            while cursor.skip_space() != b"]":
                cursor.advance(expect(cursor, 0, b","))
                cursor.skip_space()
                yield from self._value(kind, depth + 1)
        cursor.advance(1)

    def _wrapping(self, kind: str, depth: int) -> Iterator[Record]:
        """Walk an object that is a response, holds items, or is a long record."""
        cursor = self._cursor
        fields: dict[str, bytes] = {}
        end, listed = yield from self._fields(0, fields, kind, depth)
        if listed:
            cursor.advance(end)
            if "DOI" in fields:
                raise self._broken(MalformedError("both a DOI and a list of items", 0))
            if "message-type" in fields and self._kind_of(fields) != listed:
                raise self._broken(MalformedError("its type does not match its items", 0))
            return
        whole = text = cursor.text(0, end)
        if (found := outline(whole)) is not None and not found.is_record:
            kind, text = self._kind_of(fields), fields.get("message", b"")
            if is_list_response(fields):
                raise self._broken(MalformedError("a list response without items", 0))
        line = self._leave(end, depth, is_line=b"\n" not in whole)
        if text.startswith(b"{"):
            yield self._record(kind, _on_one_line(text), line)
        else:
            yield self._unreadable(whole, line, "a response whose message is not a JSON object")

    def _fields(
        self, start: int, fields: dict[str, bytes], kind: str, depth: int
    ) -> Generator[Record, None, tuple[int, str | None]]:
        """Yield the items of the object at `start`. Return its end and, with items, their kind."""
        cursor = self._cursor
        listed: str | None = None
        field = next_field(cursor, start + 1, self._largest, first=True)
        while isinstance(field, Field):
            key, at = field
            opening = b"" if "DOI" in fields else cursor.text(at, at + 1)
            if key == "items" and opening == b"[":
                cursor.advance(at)
                yield from self._items(kind, depth)
                end, listed = 0, kind
            elif key == "message" and opening == b"{" and start == 0 and self._is_page(at, fields):
                kind = self._kind_of_page(fields)
                end, listed = yield from self._fields(at, {}, kind, depth)
            else:
                end = cursor.value_end(at, self._largest)
                fields[key] = cursor.text(at, end)
            field = next_field(cursor, end, self._largest, first=False)
        return field, listed

    def _is_page(self, at: int, fields: dict[str, bytes]) -> bool:
        if "message-type" in fields:
            return is_list_response(fields)
        try:
            found = outline(self._cursor.text(at, self._cursor.value_end(at, self._largest)))
        except TooLongError:
            return True
        return found is not None and bool(found.items) and not found.is_record

    def _kind_of_page(self, fields: dict[str, bytes]) -> str:
        if "message-type" not in fields:
            # With sorted keys the type follows the items. Only pages of works get long.
            try:
                found = outline(self._cursor.text(0, self._cursor.value_end(0, self._largest)))
            except TooLongError:
                found = None
            if found is not None:
                fields = {"message-type": bytes(found.message_type)}
        return self._kind_of(fields)

    def _kind_of(self, fields: dict[str, bytes]) -> str:
        return kind_of_response(fields, self._place(), self.kind)

    def _leave(self, end: int, depth: int, *, is_line: bool) -> int:
        """Advance past a record. Return its line if it stands on one of its own, else 0."""
        cursor, line = self._cursor, 0
        if depth == 0:
            # A stray brace can close a record early, and the first half must not pass for it.
            if not _MAY_FOLLOW_DOCUMENT.match(cursor.text(end, end + 64)):
                raise MalformedError("text after the end of the record", end)
            line = cursor.line if is_line else 0
        cursor.advance(end)
        return line

    def _record(self, kind: str, text: bytes, line: int) -> Record:
        if not text.isascii():
            try:
                text.decode()
            except UnicodeDecodeError as error:
                reason = f"not valid UTF-8 at byte {error.start + 1}; save the file as UTF-8"
                return self._unreadable(text, line, reason)
        self._number = max(self._number + 1, line)
        return Record(kind, _on_one_line(text), self._member, self._number)

    def _unreadable(self, text: bytes, line: int, reason: str) -> Record:
        self._number = max(self._number + 1, line)
        return Record("unreadable", text, self._member, self._number, reason)

    def _bad_line(self, error: MalformedError) -> Record:
        """Give up the line at the cursor, unless more than one record would go with it."""
        cursor = self._cursor
        end = cursor.line_end(self._largest)
        text = cursor.text(0, end)
        after = cursor.after_space(end, 2 * self._largest)
        following = cursor.text(after, after + 1)
        if b"\x00" * 8 in text:
            what = f"it has a run of zero bytes {self._place()}, as an unfinished download does"
            raise DamagedError(f"{what}; {FETCH_AGAIN}")
        if text.startswith((b"{", b"[")):
            if after == end and is_unfinished(text):
                raise self._broken(CutOffError())
            goes_on = is_unfinished(text + b"\n") or _offset(error) > end
            next_is_record = cursor.text(after - 1, after + 1) in (b"\n{", b"\r{")
            ends_lines = not following and self._number and len(text.strip()) > 1
            if goes_on and not next_is_record and not ends_lines:
                raise self._broken(error)
        if _MANY_RECORDS.search(text):
            raise self._broken(error)
        fault = "it ends early" if _offset(error) >= end else error.args[0]
        reason = "an HTML page, not JSON" if HTML.match(text) else f"not valid JSON: {fault}"
        record = self._unreadable(text, cursor.line, reason)
        cursor.advance(end)
        return record

    def _broken(self, error: MalformedError) -> DamagedError:
        if isinstance(error, CutOffError):
            return DamagedError(f"the JSON is cut off {self._place()}; {FETCH_AGAIN}")
        line = self._cursor.line + self._cursor.text(0, _offset(error)).count(b"\n")
        what = f"the JSON is malformed in line {line} ({error.args[0]})"
        return DamagedError(f"{what}; correct it, or {FETCH_AGAIN}")

    def _place(self) -> str:
        line = f"line {self._cursor.line}"
        return f"at item {self._number + 1} ({line})" if self._in_list else f"in {line}"


def _offset(error: MalformedError) -> int:
    return 1 << 62 if isinstance(error, CutOffError) else int(error.args[1])


def _is_plain(run: Run) -> bool:
    """Whether each line can stand as it is: UTF-8, with no carriage return or trailing space."""
    text = run.text
    if b"\r" in text or any(text[end - 2] != _CLOSING_BRACE for end in accumulate(run.sizes)):
        return False
    return is_utf8(text)


def _on_one_line(text: bytes) -> bytes:
    """Only the space between tokens changes: valid JSON has no line break inside a string."""
    if b"\n" not in text and b"\r" not in text:
        return text
    try:
        return msgspec.json.format(text, indent=-1)
    except msgspec.DecodeError:
        return text.translate(None, b"\r\n")
