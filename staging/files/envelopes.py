"""What Crossref wraps around records: API responses and {"items": [...]}."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from crossduck.staging.files.byte_streams import DamagedError
from crossduck.staging.files.json_cursor import Cursor, CutOffError, MalformedError, mask_surrogates
from crossduck.staging.kinds import KINDS

MESSAGE_KINDS = {kind.message_type: kind.name for kind in KINDS.values() if kind.message_type}
_ABSENT = msgspec.Raw()


class Outline(msgspec.Struct, gc=False):
    """The keys that tell a record from its wrapping. Decoding one also checks the syntax."""

    doi: msgspec.Raw = msgspec.field(name="DOI", default=_ABSENT)
    items: msgspec.Raw = _ABSENT
    message: msgspec.Raw = _ABSENT
    message_type: msgspec.Raw = msgspec.field(name="message-type", default=_ABSENT)
    status: msgspec.Raw = _ABSENT

    @property
    def is_record(self) -> bool:
        if self.doi:
            return True
        if self.message_type or _opens(self.items, b"[") or _opens(self.message, b"{"):
            return False
        return not (self.message and bytes(self.status) in (b'"error"', b'"failed"'))


_decode_outline = msgspec.json.Decoder(Outline).decode


def outline(text: bytes | memoryview) -> Outline | None:
    """None unless the text is exactly one JSON object."""
    try:
        return _decode_outline(text)
    except msgspec.DecodeError:
        masked = mask_surrogates(text)
        return None if masked == text else outline(masked)


def kind_of_response(fields: dict[str, bytes], place: str, usual: str) -> str:
    """Refuse a response that holds no kind of input."""
    status, message_type = _string(fields.get("status")), _string(fields.get("message-type"))
    if status not in ("", "ok"):
        said = _complaint(fields.get("message", b"null")) or message_type or status
        raise DamagedError(
            f"it holds a Crossref error response {place} ({said[:200]!r}); "
            "correct the request and download it again"
        )
    kind = MESSAGE_KINDS.get(message_type.removesuffix("-list")) if message_type else usual
    if kind is None:
        routes = " and ".join(f"/{known}s" for known in MESSAGE_KINDS)
        raise DamagedError(
            f"it holds a Crossref {message_type[:50]!r} response {place}; "
            f"only responses from {routes} can be loaded"
        )
    return kind


def is_list_response(fields: dict[str, bytes]) -> bool:
    return _string(fields.get("message-type")).endswith("-list")


class Field(NamedTuple):
    key: str
    # Where the value starts, as an offset from the cursor.
    start: int


def next_field(cursor: Cursor, offset: int, limit: int, *, first: bool) -> Field | int:
    """The field after a value or an opening brace, or else where the object ends."""
    offset = cursor.after_space(offset, limit)
    if cursor.text(offset, offset + 1) == b"}":
        return offset + 1
    if not first:
        offset = cursor.after_space(expect(cursor, offset, b","), limit)
    expect(cursor, offset, b'"')
    end = cursor.value_end(offset, limit)
    key = _string(cursor.text(offset, end))
    colon = cursor.after_space(end, limit)
    return Field(key, cursor.after_space(expect(cursor, colon, b":"), limit))


def expect(cursor: Cursor, offset: int, token: bytes) -> int:
    found = cursor.text(offset, offset + 1)
    if found != token:
        raise MalformedError(f"expected {token.decode()!r}", offset) if found else CutOffError()
    return offset + 1


def _opens(value: msgspec.Raw, bracket: bytes) -> bool:
    return bool(value) and memoryview(value)[:1] == bracket


def _string(value: bytes | None) -> str:
    return json.loads(value.decode(errors="replace")) if value and value[:1] == b'"' else ""


def _complaint(message: bytes) -> str:
    def sentences(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            yield from sentences(value.get("message") or value.get("description"))
        elif isinstance(value, list):
            for entry in value:
                yield from sentences(entry)

    try:
        return " ".join(sentences(msgspec.json.decode(message)))
    except (msgspec.DecodeError, UnicodeError):
        return ""
