"""Funder Registry responses to rows of funders."""

import re
from typing import Any

import polars as pl

from crossduck.transforms.cleaning.clean import plain_string
from crossduck.warehouse.tables.declaration import TEXTS
from crossduck.warehouse.tables.funder_registry import FUNDER_PREFIX, FUNDER_REGISTRY

_SCHEMA = {
    column.name: pl.List(pl.String) if column.type == TEXTS else pl.String()
    for column in FUNDER_REGISTRY.columns
    if column.name != "load_id"
}
_FUNDER_ID = re.compile(rf"(?:\S*{re.escape(FUNDER_PREFIX)})?([0-9]+)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def flatten_funders(records: list[dict[str, Any]]) -> pl.DataFrame:
    """One row for each record, in order. funder_doi is null when the record has no usable id."""
    return pl.DataFrame([_row(record) for record in records], schema=_SCHEMA)


def _row(record: dict[str, Any]) -> dict[str, Any]:
    funder_doi = _funder_doi(record.get("id")) or _funder_doi(record.get("uri"))
    lineages = _lineages(record.get("hierarchy"), funder_doi)
    return {
        "funder_doi": funder_doi,
        "name": _text(record.get("name")),
        "alt_names": _distinct(list(map(_text, _as_list(record.get("alt-names"))))),
        "location": _text(record.get("location")),
        "parent_dois": _distinct([lineage[-1] for lineage in lineages if lineage]),
        "ancestor_dois": _distinct([doi for lineage in lineages for doi in reversed(lineage)]),
        "descendant_dois": _funder_dois(record.get("descendants")),
        "replaces": _funder_dois(record.get("replaces")),
        "replaced_by": _funder_dois(record.get("replaced-by")),
    }


def _lineages(hierarchy: Any, funder_doi: str | None) -> list[tuple[str, ...]]:
    """Each path from the top of the tree down to the funder, which also shows its siblings."""
    found: list[tuple[str, ...]] = []
    branches: list[tuple[Any, tuple[str, ...]]] = [(hierarchy, ())]
    for branch, above in branches:
        for key, below in branch.items() if isinstance(branch, dict) else ():
            # A branch that is cut short holds the key "more", which is no id.
            if (doi := _funder_doi(key)) is None:
                continue
            if doi == funder_doi:
                found.append(above)
            else:
                branches.append((below, (*above, doi)))
    return found


def _funder_doi(value: Any) -> str | None:
    """The registry writes a bare number where works carry the DOI."""
    found = _FUNDER_ID.fullmatch(str(value).strip()) if isinstance(value, str | int) else None
    return FUNDER_PREFIX + found[1] if found else None


def _funder_dois(values: Any) -> list[str] | None:
    """Sorted, because the registry's order means nothing and must not count as a change."""
    return _distinct(sorted(filter(None, map(_funder_doi, _as_list(values)))))


def _text(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    return plain_string(_LONE_SURROGATE.sub("\ufffd", value))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _distinct(values: list[str] | list[str | None]) -> list[str] | None:
    return list(dict.fromkeys(filter(None, values))) or None
