"""The JSON shape of a work, summed from the paths that the tables declare."""

from typing import Annotated, Any, TypeAlias

import msgspec
import pyarrow as pa

from crossduck.transforms.works.children import OTHER_RELATIONS
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.tables.works import REDUNDANT_PATHS

# A leaf's type name, a list holding the shape of its items, or an object's shapes by key.
Shape: TypeAlias = "str | list[Shape] | dict[str, Shape]"

# Integers are decoded as floats, which hold no more.
INTEGER_BITS = {"integer": 32, "long": 54}
_ARROW_LEAVES = {
    # The layout that polars uses, so that no text is copied on the way there.
    "string": pa.string_view(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
}

_HAS_RELATIONS = """
    comment derivation expression format manifestation manuscript part preprint related-material
    reply review translation version
"""
_IS_RELATIONS = """
    comment-on reply-to derived-from expression-of format-of manifestation-of manuscript-of
    part-of preprint-of related-material review-of translation-of version-of component-of
    identical-to same-as original-form-of variant-form-of based-on basis-for data-basis-for
    supplement-to supplemented-by referenced-by financed-by replaced-by compiled-by continued-by
    documented-by required-by
"""
_PLAIN_RELATIONS = """
    cites references finances replaces compiles continues documents requires based-on-data
"""
# Arrow needs an object's keys in advance. Kinds outside Crossref's list go through repair.
KNOWN_RELATIONS = (
    *(f"has-{kind}" for kind in _HAS_RELATIONS.split()),
    *(f"is-{kind}" for kind in _IS_RELATIONS.split()),
    *_PLAIN_RELATIONS.split(),
)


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


def _work_shape() -> dict[str, Shape]:
    shape: dict[str, Any] = _sum_paths(declared_paths())
    (item,) = shape["relation"]["*"]
    shape["relation"] = {kind: [item] for kind in KNOWN_RELATIONS}
    # Repair moves the other kinds here, each item with its kind and its place.
    shape["relation"][OTHER_RELATIONS] = [{**item, "kind": "string", "place": "integer"}]
    return shape


WORK_SHAPE = _work_shape()


def _depth_of(shape: Shape) -> int:
    inner = shape.values() if isinstance(shape, dict) else shape
    return 0 if isinstance(shape, str) else 1 + max(map(_depth_of, inner))


SHAPE_DEPTH = _depth_of(WORK_SHAPE)


def arrow_type(shape: Shape, integers: pa.DataType | None = None) -> pa.DataType:
    if isinstance(shape, dict):
        return pa.struct([(key, arrow_type(inner, integers)) for key, inner in shape.items()])
    if isinstance(shape, list):
        return pa.list_(arrow_type(shape[0], integers))
    return integers if integers is not None and shape in INTEGER_BITS else _ARROW_LEAVES[shape]


def strict_type(shape: Shape) -> Any:
    """A msgspec type that takes just what fits the shape, to find odd values quickly."""
    found: Any
    if isinstance(shape, dict):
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
