"""A work split into its top-level fields, each still JSON text.

Splitting proves a record's syntax at a quarter of the cost of decoding it, and lets a few of its
fields be decoded without the rest.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeAlias

import msgspec
import xxhash

from crossduck.staging.decoding.work_shape import WORK_SHAPE

# A struct of msgspec.Raw, with _ for - in its names. An absent field is empty.
Fields: TypeAlias = Any

ALL_KEYS = frozenset(WORK_SHAPE)

_ABSENT = msgspec.Raw()
_OPENS_WITH_OBJECT = re.compile(rb"\[\s*\{").match
_ONE_OBJECT = msgspec.Raw(b"[{}]")


def _name(key: str) -> str:
    """Crossref spells one key both ways, and each needs a name of its own."""
    return key.replace("_", "__").replace("-", "_")


@cache
def _fields_type(keys: frozenset[str]) -> Any:
    names = {_name(key): key for key in WORK_SHAPE if key in keys}
    fields = [(name, msgspec.Raw, _ABSENT) for name in names]
    return msgspec.defstruct("Fields", fields, rename=names, gc=False, omit_defaults=True)


@cache
def splitter(keys: frozenset[str]) -> msgspec.json.Decoder[Fields]:
    """Passing over the other keys is quicker than keeping them."""
    return msgspec.json.Decoder(_fields_type(keys))


def split(text: bytes | memoryview, keys: frozenset[str] = ALL_KEYS) -> Fields:
    """A record that only the slow decoder can read has no fields."""
    try:
        return splitter(keys).decode(text)
    except (ValueError, RecursionError):
        return _fields_type(keys)()


def keys_in(works: Sequence[Fields]) -> frozenset[str]:
    """Those that any of them may have. One without a DOI may not have been split."""
    if not all(work.DOI for work in works):
        return ALL_KEYS
    return frozenset(key for key in WORK_SHAPE if any(map(attrgetter(_name(key)), works)))


def with_only(works: Sequence[Fields], keys: frozenset[str], references: bool) -> list[bytes]:
    """The records cut down to these keys. Without `references`, only whether they have some."""
    part, parts = _fields_type(keys), works
    if works and type(works[0]) is not part:
        pick = attrgetter(*part.__struct_fields__)
        parts = [part(*pick(work)) for work in works]
    if not references:
        for each in parts:
            if _OPENS_WITH_OBJECT(each.reference):
                each.reference = _ONE_OBJECT
    return list(map(msgspec.json.encode, parts))


def digests(
    works: Sequence[Fields],
    texts: Sequence[bytes | memoryview],
    without: Collection[str],
    salt: bytes,
) -> list[bytes]:
    """XXH3-128 of each record less these keys, in whatever order the others stand.

    The length of the text stands for keys that are unknown or repeated.
    """
    seed, encode = xxhash.xxh3_64_intdigest(salt), msgspec.json.Encoder().encode_into
    names, rest, found = list(map(_name, without)), bytearray(), []
    left_out = attrgetter(*names)
    for work, text in zip(works, texts, strict=True):
        # Blanked and put back, which spares a copy of all its fields.
        values = left_out(work)
        for name in names:
            setattr(work, name, _ABSENT)
        encode(work, rest)
        for name, value in zip(names, values, strict=True):
            setattr(work, name, value)
        found.append(xxhash.xxh3_128_digest(rest, seed ^ len(text) - sum(map(len, values))))
    return found
