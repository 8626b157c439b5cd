"""Rows of the Retraction Watch CSV."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from crossduck.transforms.cleaning.clean import DOI_PATTERN, doi, plain_text, raw_if_changed, text
from crossduck.transforms.cleaning.tails import shorter_dois
from crossduck.transforms.cleaning.updates import update_type
from crossduck.transforms.cleaning.written_dates import DATE_PATTERN, folded, read_dates
from crossduck.warehouse.tables.retraction_watch import RETRACTION_WATCH

# Column, and its header in lower case without spaces.
_DOIS = {"doi": "originalpaperdoi", "notice_doi": "retractiondoi"}
_DATES = {"event_date": "retractiondate", "original_date": "originalpaperdate"}
_PUBMED_IDS = {"pubmed_id": "originalpaperpubmedid", "notice_pubmed_id": "retractionpubmedid"}
_TEXTS = {name: name for name in ("title", "journal", "publisher", "notes")}
_LISTS = {
    "authors": "author",
    "institutions": "institution",
    "countries": "country",
    "subjects": "subject",
    "article_types": "articletype",
    "reasons": "reason",
    "urls": "urls",
}
_OTHERS = {"record_id": "recordid", "nature": "retractionnature", "is_paywalled": "paywalled"}
_OF_THE_FILE = {"order": "crossduckdateorder"}
_HEADERS = _DOIS | _DATES | _PUBMED_IDS | _TEXTS | _LISTS | _OTHERS | _OF_THE_FILE
# The key under which a record carries the date_order() of its file.
DATE_ORDER = "crossduck:date-order"


def flatten_retractions(records: list[dict[str, Any]]) -> pl.DataFrame:
    """One row for each record, in order. Those without DATE_ORDER count as one file."""
    cells = _cells(records)
    nature = update_type(pl.col("nature").str.normalize("NFKC"))
    typed = cells.with_columns(
        *(_identifier(name) for name in ("record_id", *_PUBMED_IDS)),
        *(column for name in _DOIS for column in _doi_with_raw(name)),
        *(plain_text(pl.col(name)) for name in _TEXTS),
        *(_items(name) for name in _LISTS),
        *_dates_with_raw(cells),
        nature=nature,
        nature_raw=raw_if_changed(pl.col("nature"), nature),
        is_paywalled=pl.col("is_paywalled")
        .str.to_lowercase()
        .replace_strict({"yes": True, "no": False}, default=None, return_dtype=pl.Boolean),
    )
    typed = typed.with_columns(shorter_dois=shorter_dois(typed["doi"]))
    return typed.select(name for name in RETRACTION_WATCH.column_names if name != "load_id")


def _cells(records: list[dict[str, Any]]) -> pl.DataFrame:
    spellings: dict[str, list[str]] = {}
    for header in sorted({header for record in records for header in record if header}):
        spellings.setdefault(re.sub("[^a-z]", "", header.lower()), []).append(header)

    def column(header: str) -> list[str | None]:
        keys = spellings.get(header, [])
        return [next((str(row[key]) for key in keys if row.get(key)), None) for row in records]

    return pl.DataFrame(
        {name: column(header) for name, header in _HEADERS.items()},
        schema=dict.fromkeys(_HEADERS, pl.String),
    ).select(text(pl.col(name)).alias(name) for name in _HEADERS)


def _identifier(name: str) -> pl.Expr:
    """0 stands for none. A data frame library may have saved 123 as 123.0."""
    return pl.col(name).str.extract(r"^\s*0*([1-9][0-9]{0,17})(?:\.0+)?\s*$").cast(pl.Int64)


def _doi_with_raw(name: str) -> tuple[pl.Expr, pl.Expr]:
    cleaned = doi(pl.col(name))
    usable = pl.when(cleaned.str.contains(DOI_PATTERN)).then(cleaned)
    return usable.alias(name), raw_if_changed(pl.col(name), usable).alias(f"{name}_raw")


def _items(name: str) -> pl.Expr:
    """Older files put a + before each reason. An entity's semicolon parts nothing."""
    cell = pl.col(name) if name == "urls" else plain_text(pl.col(name))
    items = cell.str.extract_all(r"[^;+\s](?:[^;]*[^;\s])?")
    return pl.when(items.list.len() > 0).then(items)


def _with_century(cell: pl.Expr) -> pl.Expr:
    """Spreadsheets shorten years to two digits. Hardly a work in the file is older than 1940."""
    day_and_month = r"^([0-9]{1,2}[/.][0-9]{1,2}[/.])"
    return cell.str.replace(rf"{day_and_month}([0-3][0-9])\b", "${1}20${2}").str.replace(
        rf"{day_and_month}([4-9][0-9])\b", "${1}19${2}"
    )


def date_order(dates: Iterable[str]) -> str | None:
    """day, month or unknown, from all the dates of one file. None when they are as published.

    The file is published month first, but a spreadsheet saves it in its owner's order. A file that
    shows both orders was half converted, and its swappable dates cannot be trusted.
    """
    cells = pl.DataFrame({"date": list(dates)}, schema={"date": pl.String})
    return _order_shown(_readings(cells.select(date=text(pl.col("date"))), ["date"])["date"])


def _readings(cells: pl.DataFrame, names: Iterable[str]) -> dict[str, pl.DataFrame]:
    return {
        name: read_dates(
            cells.select(
                raw=name,
                written=folded(_with_century(pl.col(name))).str.extract(f"^{DATE_PATTERN}"),
            ),
            "written",
        )
        for name in names
    }


def _order_shown(every: pl.DataFrame) -> str | None:
    day_first, month_first = pl.col("day_first"), pl.col("month_first")
    shows_day_first, shows_month_first, is_resaved = every.select(
        day=(day_first.is_not_null() & month_first.is_null()).any(),
        month=(month_first.is_not_null() & day_first.is_null()).any(),
        # As published, a date has no leading zeros and no other mark than a slash.
        resaved=(
            day_first.ne_missing(month_first) & pl.col("written").str.contains(r"[.-]|\b0")
        ).any(),
    ).row(0)
    if shows_day_first:
        return "unknown" if shows_month_first else "day"
    if is_resaved:
        return "month" if shows_month_first else "unknown"
    return None


def _dates_with_raw(cells: pl.DataFrame) -> list[pl.Series]:
    readings = _readings(cells, _DATES)
    unmarked = pl.concat(frame.filter(cells["order"].is_null()) for frame in readings.values())
    order = cells["order"].fill_null(_order_shown(unmarked) or "month")
    day_first, month_first = pl.col("day_first"), pl.col("month_first")
    date: pl.Expr = (
        pl.when(order == "day")
        .then(day_first)
        .when(order == "month")
        .then(month_first)
        .when((day_first == month_first).fill_null(True))
        .then(pl.coalesce(day_first, month_first))
    )
    date = pl.when(pl.col("precision") == "day").then(date)
    return [
        column
        for name, frame in readings.items()
        for column in frame.select(
            date.alias(name), pl.when(date.is_null()).then("raw").alias(f"{name}_raw")
        )
    ]
