"""What Crossref wraps around records: API responses and {"items": [...]}."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from crossduck.staging.kinds import KINDS
from crossduck.staging.limits import DamagedError

MESSAGE_KINDS = {kind.message_type: kind.name for kind in KINDS.values() if kind.message_type}
_ABSENT = msgspec.Raw()
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD](?=[89a-fA-F])")
_ITEMS = re.compile(rb'"items"\s*:\s*\[')
_MOST_KEYS_NAMED_ITEMS = 64


class Envelope(msgspec.Struct, gc=False):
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
        if self.message_type or opens(self.items, b"[") or opens(self.message, b"{"):
            return False
        return not (self.message and bytes(self.status) in (b'"error"', b'"failed"'))

    @property
    def is_list_response(self) -> bool:
        return _string(self.message_type).endswith("-list")


_ENVELOPES = msgspec.json.Decoder(Envelope)


def envelope(text: bytes) -> Envelope | None:
    """None unless the text is exactly one JSON object."""
    try:
        return _ENVELOPES.decode(text)
    except msgspec.DecodeError:
        masked = _without_surrogates(text)
        return None if masked == text else envelope(masked)


def message_of(response: bytes, found: Envelope) -> bytes:
    start = _without_surrogates(response).find(_without_surrogates(bytes(found.message)))
    return response[start : start + len(found.message)]


class Opening(NamedTuple):
    """The beginning of a wrapping, up to the bracket that opens its items."""

    text: bytes
    # Of the wrapping, were it to end there.
    envelope: Envelope


def find_opening(text: bytes) -> Opening | None:
    for key in islice(_ITEMS.finditer(text), _MOST_KEYS_NAMED_ITEMS):
        head = text[: key.end()]
        if (found := envelope(head + b"]}")) and not found.doi:
            return Opening(head, found)
        if (found := envelope(head + b"]}}")) and not found.doi:
            message = bytes(found.message)
            inner = (
                envelope(message) if _without_surrogates(head + b"]}").endswith(message) else None
            )
            if inner and (found.is_list_response if found.message_type else not inner.doi):
                return Opening(head, found)
    return None


def has_items_left(found: Envelope) -> bool:
    inner = envelope(bytes(found.message))
    lists = (bytes(each.items) for each in (found, inner) if each and opens(each.items, b"["))
    return any(text[1:-1].strip() for text in lists)


def kind_of_response(found: Envelope, place: str, usual: str) -> str:
    """Refuse a response that holds no kind of input."""
    status, message_type = _string(found.status), _string(found.message_type)
    if status not in ("", "ok"):
        said = _complaint(bytes(found.message)) or message_type or status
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


def opens(value: msgspec.Raw, bracket: bytes) -> bool:
    return bool(value) and memoryview(value)[:1] == bracket


def _without_surrogates(text: bytes) -> bytes:
    """JSON allows half a surrogate pair and msgspec does not. The length stays the same."""
    return _SURROGATE_ESCAPE.sub(rb"\\u0", text)


def _string(value: msgspec.Raw) -> str:
    return json.loads(bytes(value).decode(errors="replace")) if opens(value, b'"') else ""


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
