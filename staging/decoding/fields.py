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
from msgspec.structs import replace

from crossduck.staging.decoding.work_shape import WORK_SHAPE

# A struct of msgspec.Raw, with _ for - in its names. An absent field is empty.
Fields: TypeAlias = Any

_ABSENT = msgspec.Raw()
_OPENS_WITH_OBJECT = re.compile(rb"\[\s*\{").match
_ONE_OBJECT = msgspec.Raw(b"[{}]")


def _name(key: str) -> str:
    """Crossref spells one key both ways, and each needs a name of its own."""
    return key.replace("_", "__").replace("-", "_")


@cache
def _fields_type(keys: tuple[str, ...]) -> Any:
    names = {_name(key): key for key in keys}
    fields = [(name, msgspec.Raw, _ABSENT) for name in names]
    return msgspec.defstruct("Fields", fields, rename=names, gc=False, omit_defaults=True)


_SPLITTER = msgspec.json.Decoder(_fields_type(tuple(WORK_SHAPE)))
split_lines = _SPLITTER.decode_lines


def split(text: bytes) -> Fields:
    """A record that only the slow decoder can read has no fields."""
    try:
        return _SPLITTER.decode(text)
    except (ValueError, RecursionError):
        return _SPLITTER.decode(b"{}")


def keys_in(works: Sequence[Fields]) -> frozenset[str]:
    """Those that any of them may have. One without a DOI may not have been split."""
    if not all(work.DOI for work in works):
        return frozenset(WORK_SHAPE)
    return frozenset(key for key in WORK_SHAPE if any(map(attrgetter(_name(key)), works)))


def with_only(works: Sequence[Fields], keys: Collection[str]) -> list[bytes]:
    """The records cut down to these keys, and to whether they have references."""
    part = _fields_type(tuple(sorted({*keys, "DOI", "reference"})))
    pick = attrgetter(*part.__struct_fields__)
    parts = [part(*pick(work)) for work in works]
    if "reference" not in keys:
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
    names = _fields_type(tuple(without)).__struct_fields__
    left_out, blanks = attrgetter(*names), dict.fromkeys(names, _ABSENT)
    seed, encode = xxhash.xxh3_64_intdigest(salt), msgspec.json.Encoder().encode
    return [
        xxhash.xxh3_128_digest(
            encode(replace(work, **blanks)), seed ^ len(text) - sum(map(len, left_out(work)))
        )
        for work, text in zip(works, texts, strict=True)
    ]
