"""Records of ROR's dump, in schema 1 or 2, to rows of ror_records."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

import polars as pl

from crossduck.transforms.works.columns import frame_schema
from crossduck.warehouse.tables.funder_registry import FUNDER_PREFIX
from crossduck.warehouse.tables.ror import ROR_RECORDS

Json = dict[str, Any]

_ROR_ID = re.compile(r"(?:(?:https?://)?(?:www\.)?ror\.org/)?(0[a-z0-9]{6}[0-9]{2})/?")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def flatten_ror(records: list[Json], file_names: Iterable[str]) -> pl.DataFrame:
    """One row for each record, in order. ror_id is null when it lacks an id or a name."""
    rows = [_row(record, name) for record, name in zip(records, file_names, strict=True)]
    return pl.DataFrame(rows, schema=frame_schema(ROR_RECORDS))


def ror_id(value: Any) -> str | None:
    found = _ROR_ID.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    return f"https://ror.org/{found[1]}" if found else None


def _row(record: Json, file_name: str) -> Json:
    row = _schema_2(record) if "names" in record else _schema_1(record)
    name, established = row["name"], record.get("established")
    ties = _objects(record.get("relationships"))

    def tied(kind: str) -> list[str] | None:
        ids = (ror_id(tie.get("id")) for tie in ties if str(tie.get("type")).lower() == kind)
        return sorted(set(filter(None, ids))) or None

    funder_ids = _texts([row["funder"].get("preferred"), *_items(row["funder"].get("all"))])
    funder_dois = [FUNDER_PREFIX + number for number in funder_ids if number.isdecimal()]
    # Schema 1 had no such type for most of its life.
    types = [*_texts(record.get("types")), *["funder"] * bool(funder_dois)]
    return {
        "ror_id": ror_id(record.get("id")) if name else None,
        "name": name,
        "labels": [label for label in _texts(row["labels"]) if label != name] or None,
        "aliases": _texts(row["aliases"]) or None,
        "acronyms": _texts(row["acronyms"]) or None,
        "types": sorted({kind.lower() for kind in types}) or None,
        "status": (_text(record.get("status")) or "active").lower(),
        **{
            key: _text(row[key]) for key in ("country_code", "country", "region", "city", "website")
        },
        "established": established if type(established) is int and 0 < established < 1e4 else None,
        "parent_ids": tied("parent"),
        "related_ids": tied("related"),
        "successor_ids": tied("successor"),
        "funder_dois": funder_dois or None,
        "as_of": _day(file_name) or _day(_at(record, "admin", "last_modified", "date")),
    }


def _schema_2(record: Json) -> Json:
    names = _objects(record["names"])

    def named(kind: str) -> list[Any]:
        return [name.get("value") for name in names if kind in _items(name.get("types"))]

    def typed(key: str, kind: str) -> Json:
        return next((each for each in _objects(record.get(key)) if each.get("type") == kind), {})

    place = _first(record.get("locations")).get("geonames_details")
    return {
        "name": next(iter(_texts(named("ror_display") or named("label"))), None),
        "labels": named("label"),
        "aliases": named("alias"),
        "acronyms": named("acronym"),
        "country_code": _at(place, "country_code"),
        "country": _at(place, "country_name"),
        "region": _at(place, "country_subdivision_name"),
        "city": _at(place, "name"),
        "website": typed("links", "website").get("value"),
        "funder": typed("external_ids", "fundref"),
    }


def _schema_1(record: Json) -> Json:
    address = _first(record.get("addresses"))
    return {
        "name": _text(record.get("name")),
        "labels": [label.get("label") for label in _objects(record.get("labels"))],
        "aliases": record.get("aliases"),
        "acronyms": record.get("acronyms"),
        "country_code": _at(record, "country", "country_code"),
        "country": _at(record, "country", "country_name"),
        "region": _at(address, "geonames_city", "geonames_admin1", "name") or address.get("state"),
        "city": address.get("city") or _at(address, "geonames_city", "city"),
        "website": next(iter(_items(record.get("links"))), None),
        "funder": _first(_at(record, "external_ids", "FundRef")),
    }


def _day(text: Any) -> date | None:
    """The last date in it, since a folder's name may hold another."""
    days = _DAY.findall(text) if isinstance(text, str) else []
    try:
        return date.fromisoformat(days[-1]) if days else None
    except ValueError:
        return None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[Json]:
    return [item for item in _items(value) if isinstance(item, dict)]


def _first(value: Any) -> Json:
    return next(iter(_objects(value)), {})


def _text(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    return " ".join(value.encode(errors="replace").decode().split()) or None


def _texts(values: Any) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_text, _items(values)))))
