"""Works that another program saved in a shape of its own. Loading them would lose fields."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from crossduck.staging.decoding.work_shape import WORK_SHAPE, Shape

NEXT_STEP = "load the records as Crossref sent them, or get their DOIs with `crossduck fetch`"

_SPLIT = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_MONGODB_VALUE = re.compile(rb'\{\s*"\$(number(Int|Long|Double|Decimal)|date)"\s*:')
_CSL_NAME = re.compile(rb'"literal"\s*:')
_VALUE_AS_TEXT = re.compile(rb"""\s*"\[?\s*\{\s*(\\"|')[\w-]+(\\"|')\s*:""")
# Those that Crossref does not share.
_CSL_TYPES = re.compile(
    rb'"(article(-journal|-magazine|-newspaper)?|paper-conference|chapter|thesis|manuscript'
    rb'|entry(-dictionary|-encyclopedia)?|webpage|post(-weblog)?|review(-book)?|speech|document)"'
)
_FEWEST_KEYS_OF_A_WORK = 3


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _spellings(shape: Shape, above: str) -> Iterator[str]:
    if isinstance(shape, list):
        yield from _spellings(shape[0], above)
        return
    yield above
    for key, inner in shape.items() if isinstance(shape, dict) else ():
        yield from _spellings(inner, above + _letters(key))


# Each path without its separators and list positions, and the top key that it lies under.
_TOP_KEYS = {
    spelling: key
    for key, shape in WORK_SHAPE.items()
    for spelling in _spellings(shape, _letters(key))
} | {_letters(key): key for key in WORK_SHAPE}


def saved_layout(record: bytes) -> str | None:
    """What the record is, if it is plainly not in Crossref's shape. Absent fields are no sign."""
    try:
        fields = _SPLIT(record)
        return _by_unknown_keys(fields) or _by_values(fields)
    except (ValueError, RecursionError):
        return None


def _by_unknown_keys(fields: dict[str, msgspec.Raw]) -> str | None:
    unknown = [key for key in fields if key not in WORK_SHAPE]
    for key in (key for key in fields if isinstance(WORK_SHAPE.get(key, ""), str)):
        inner = _keys_of_work(msgspec.json.decode(fields[key]))
        if len(inner - fields.keys()) >= (1 if "DOI" not in fields else _FEWEST_KEYS_OF_A_WORK):
            if "10." in key:
                return "works keyed by DOI in one object"
            return f"works wrapped in other objects, under the key {key[:50]!r}"
    for key in unknown:
        # Flattening may have put a wrapper's name in front.
        for name in (key, *re.split(r"[./_:|]+", key, maxsplit=1)[1:] * ("indexed" not in fields)):
            top = _TOP_KEYS.get(_letters(name))
            is_telling = name == key or top in ("indexed", "issued", "author", "container-title")
            if top and top not in fields and top != "URL" and is_telling and key != "doi":
                return (
                    f"works with flattened or renamed keys such as {key[:50]!r}, as pandas' "
                    "json_normalize, rcrossref and other table tools save them"
                )
    if "doi" in fields and "DOI" not in fields and len(fields) >= _FEWEST_KEYS_OF_A_WORK:
        return "works with renamed keys, such as 'doi' for 'DOI'"
    return None


def _keys_of_work(value: Any) -> set[str]:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = msgspec.json.decode(value)
    if isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return set()
    if "DOI" in value:
        return value.keys() & WORK_SHAPE.keys()
    return next(
        filter(None, (_keys_of_work(value[k]) for k in value if k not in WORK_SHAPE)), set()
    )


def _by_values(fields: dict[str, msgspec.Raw]) -> str | None:
    known = {key: bytes(value) for key, value in fields.items() if key in WORK_SHAPE}
    dois = msgspec.json.decode(known.get("DOI", b"null"))
    if isinstance(dois, dict | list) and (len(dois) > 1 or "0" in dois):
        return "a table saved column by column, as pandas' to_json does by default"
    nested = [value for key, value in known.items() if not isinstance(WORK_SHAPE[key], str)]
    if any(b"$" in value and _MONGODB_VALUE.search(value) for value in known.values()):
        return "a MongoDB export in Extended JSON, with values such as $numberInt"
    if any(map(_VALUE_AS_TEXT.match, nested)):
        return "works whose lists and objects were saved as text, as in a CSV"
    if (
        _CSL_TYPES.fullmatch(known.get("type", b""))
        or any(_CSL_NAME.search(known.get(key, b"")) for key in ("author", "editor"))
        or ("id" in fields and known.get("title", b"").startswith(b'"'))
    ):
        return "CSL-JSON, as reference managers export it"
    return None
