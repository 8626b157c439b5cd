"""The slow path: make one record fit the declared shape, and note each thing that did not."""

import json
import math
import re
from typing import Any, Literal, NamedTuple

import msgspec

from crossduck.staging.decoding.work_shape import (
    ANY_KEY,
    INTEGER_BITS,
    WORK_SHAPE,
    Shape,
    strict_type,
)

_FIELD_DECODERS = {key: msgspec.json.Decoder(strict_type(s)) for key, s in WORK_SHAPE.items()}
_SPLIT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,19}(\.0*)?\s*")
# Where a bare string stands for an object, the key that it plainly means.
_MAIN_KEYS = {
    "affiliation[]": "name",
    "institution[]": "name",
    "funder[]": "name",
    "reference[]": "unstructured",
    "role[]": "role",
    "version": "version",
    **dict.fromkeys(("indexed", "deposited", "created"), "date-time"),
}
# What stands in for a dropped value here, since a missing key would make the record partial.
_SIGNS_OF_A_FULL_RECORD = {"indexed": {}, "deposited": {}, "prefix": "", "source": ""}
_EXAMPLE_LENGTH = 200


class OddValue(NamedTuple):
    path: str
    outcome: Literal["unknown", "kept", "dropped"]
    value: str


class _Number(str):
    """A JSON number as written, so that a volume of 1.10 does not become 1.1."""


class _Object(dict[str, Any]):
    """Remembers the values that a repeated key overwrote."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        repeats = pairs if len(pairs) > len(self) else []
        self.overwritten = [(key, value) for key, value in repeats if self[key] != value]


def repair(record: bytes, *, thorough: bool = False) -> tuple[bytes, list[OddValue]]:
    """Only the fields that do not fit are walked in Python, unless `thorough`."""
    odd_values: list[OddValue] = []
    fitting: dict[str, Any] = {}
    rest = record
    if not thorough and (fields := _all_fields(record)):
        fitting = {key: value for key, value in fields.items() if _fits(key, value)}
        rest = msgspec.json.encode({k: v for k, v in fields.items() if k not in fitting})
    parsed = json.loads(rest, parse_int=_Number, parse_float=_Number, object_pairs_hook=_Object)
    return msgspec.json.encode(
        fitting | _fit_object(parsed, WORK_SHAPE, "", odd_values)
    ), odd_values


def _all_fields(record: bytes) -> dict[str, msgspec.Raw] | None:
    """None when splitting the record might lose something, such as a repeated key's first value."""
    try:
        fields = _SPLIT.decode(record)
    except (msgspec.DecodeError, UnicodeError):
        return None
    quotes = 2 * len(fields) + b"".join(fields.values()).count(b'"')
    return fields if quotes == record.count(b'"') else None


def _fits(key: str, value: msgspec.Raw) -> bool:
    try:
        _FIELD_DECODERS[key].decode(value)
    except (KeyError, msgspec.DecodeError):
        return False
    return True


def _fit(value: Any, shape: Shape, path: str, odd_values: list[OddValue]) -> Any:
    if value is None:
        return None
    if isinstance(shape, list):
        flat = isinstance(shape[0], list) and isinstance(value, list) and _is_flat(value)
        if isinstance(value, list) and not flat:
            return [_fit(item, shape[0], f"{path}[]", odd_values) for item in value]
        wrapped = None if value in ({}, "") else _fit(value, shape[0], f"{path}[]", odd_values)
        if wrapped is not None or value in ({}, ""):
            _note(odd_values, path, "kept", value)
        return None if wrapped is None else [wrapped]
    if isinstance(value, list) and len(value) <= 1:
        only = _fit(value[0], shape, path, odd_values) if value else None
        if only is not None or not value:
            _note(odd_values, path, "kept", value)
        return only
    if isinstance(shape, str):
        return _fit_leaf(value, shape, path, odd_values)
    if isinstance(value, _Object):
        return _fit_object(value, shape, path, odd_values)
    main_key = _MAIN_KEYS.get(path.rpartition(".")[2])
    if main_key and type(value) is str:
        _note(odd_values, path, "kept", value)
        return {main_key: _whole_text(value)}
    _note(odd_values, path, "dropped", value)
    return None


def _is_flat(items: list[Any]) -> bool:
    """True of date-parts written [2020, 1, 2] for [[2020, 1, 2]]."""
    return any(item is not None for item in items) and not any(isinstance(i, list) for i in items)


def _fit_object(
    value: _Object, shape: dict[str, Shape], path: str, odd_values: list[OddValue]
) -> dict[str, Any]:
    below = f"{path}." if path else ""
    for key, lost in value.overwritten:
        _note(odd_values, below + key, "dropped", lost)
    fitted: dict[str, Any] = {}
    for key, inner in value.items():
        if ANY_KEY in shape:
            fitted[_whole_text(key)] = _fit(inner, shape[ANY_KEY], below + ANY_KEY, odd_values)
        elif key in shape:
            fitted[key] = _fit(inner, shape[key], below + key, odd_values)
            if fitted[key] is None and inner is not None:
                fitted[key] = _SIGNS_OF_A_FULL_RECORD.get(below + key)
        else:
            # The first unknown key is enough: what lies below it may have keys without end.
            _note(odd_values, below + key, "unknown", None)
    return fitted


def _fit_leaf(value: Any, leaf: str, path: str, odd_values: list[OddValue]) -> Any:
    fitted: Any = None
    exact = False
    if leaf == "boolean":
        exact = isinstance(value, bool)
        if exact or isinstance(value, str):
            fitted = {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())
    elif isinstance(value, str):
        exact = isinstance(value, _Number) != (leaf == "string")
        if leaf == "string":
            fitted = _whole_text(value)
            exact &= fitted == value
        else:
            fitted = _to_number(value, leaf)
    if fitted is None or not exact:
        _note(odd_values, path, "dropped" if fitted is None else "kept", value)
    return fitted


def _to_number(text: str, leaf: str) -> int | float | None:
    bits = INTEGER_BITS.get(leaf)
    if bits and not isinstance(text, _Number) and not _WHOLE_NUMBER.fullmatch(text):
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    if bits:
        return int(number) if number.is_integer() and abs(number) < 1 << bits - 1 else None
    return number if math.isfinite(number) else None


def _note(
    odd_values: list[OddValue],
    path: str,
    outcome: Literal["unknown", "kept", "dropped"],
    value: Any,
) -> None:
    shown = value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
    odd_values.append(
        OddValue(_whole_text(path[:_EXAMPLE_LENGTH]), outcome, _whole_text(shown[:_EXAMPLE_LENGTH]))
    )


def _whole_text(text: str) -> str:
    """Half a surrogate pair is legal in JSON but cannot be stored as UTF-8."""
    return _SURROGATE.sub("\ufffd", str(text))
