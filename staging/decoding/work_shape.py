"""The JSON shape of a work, summed from the paths that the tables declare."""

from typing import Annotated, Any, TypeAlias

import msgspec
import pyarrow as pa

from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.tables.works import REDUNDANT_PATHS

# A leaf's type name, a list holding the shape of its items, or an object's shapes by key.
Shape: TypeAlias = "str | list[Shape] | dict[str, Shape]"

# Integers are decoded as floats, which hold no more.
INTEGER_BITS = {"integer": 32, "long": 54}
_ARROW_LEAVES = {
    # For polars' own layout, string_view, the parser would reserve seven times the memory.
    "string": pa.string(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
}

# The only key in the shape of an object whose keys are data. It is decoded as a list of ENTRIES.
ANY_KEY, ENTRIES = "*", "entries"


def declared_paths() -> list[str]:
    paths = [path for t in WORK_TABLES for column in t.columns for path in t.paths(column)]
    return list(dict.fromkeys([*paths, *REDUNDANT_PATHS]))


def _sum_paths(paths: list[str]) -> dict[str, Shape]:
    root: dict[str, Any] = {}
    for declared in paths:
        path, _, leaf = declared.partition(":")
        steps, node = path.split("."), root
        for depth, step in enumerate(steps, 1):
            key, lists = step.replace("[]", ""), step.count("[]")
            inner: Any = {} if depth < len(steps) else leaf or "string"
            if key == "timestamp":
                inner = "long"
            for _ in range(lists):
                inner = [inner]
            node = node.setdefault(key, inner)
            for _ in range(lists):
                node = node[0]
    return root


WORK_SHAPE = _sum_paths(declared_paths())


def _depth_of(shape: Shape) -> int:
    inner = shape.values() if isinstance(shape, dict) else shape
    return 0 if isinstance(shape, str) else 1 + max(map(_depth_of, inner))


SHAPE_DEPTH = _depth_of(WORK_SHAPE)


def arrow_type(shape: Shape, *, as_parsed: bool = False) -> pa.DataType:
    """Asked for an integer, the parser would cut 1.5 to 1. A cast refuses to."""
    if isinstance(shape, str):
        return pa.float64() if as_parsed and shape in INTEGER_BITS else _ARROW_LEAVES[shape]
    if isinstance(shape, list):
        return pa.list_(arrow_type(shape[0], as_parsed=as_parsed))
    fields = {key: arrow_type(inner, as_parsed=as_parsed) for key, inner in shape.items()}
    if ANY_KEY not in fields:
        return pa.struct(fields)
    entry = pa.struct({"key": pa.string(), "value": fields[ANY_KEY]})
    return (
        pa.map_(*(each.type for each in entry)) if as_parsed else pa.list_(pa.field(ENTRIES, entry))
    )


def strict_type(shape: Shape) -> Any:
    """A msgspec type that takes just what fits the shape, to find odd values quickly."""
    found: Any
    if isinstance(shape, dict) and ANY_KEY in shape:
        found = dict.__class_getitem__((str, strict_type(shape[ANY_KEY])))
    elif isinstance(shape, dict):
        names = {f"field_{number}": key for number, key in enumerate(shape)}
        fields = [(name, strict_type(shape[key]), None) for name, key in names.items()]
        found = msgspec.defstruct("Fit", fields, rename=names, forbid_unknown_fields=True, gc=False)
    elif isinstance(shape, list):
        found = list.__class_getitem__(strict_type(shape[0]))
    elif bits := INTEGER_BITS.get(shape):
        found = Annotated[int, msgspec.Meta(gt=-(1 << bits - 1), lt=1 << bits - 1)]
    else:
        found = {"string": str, "number": float, "boolean": bool}[shape]
    return found | None
