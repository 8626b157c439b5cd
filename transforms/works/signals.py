"""The rows of work_signals: retractions and their like, stated elsewhere than in update links."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from crossduck.transforms.cleaning.doi_mining import mine_dois
from crossduck.transforms.cleaning.notice_titles import Signal, title_signal
from crossduck.transforms.cleaning.notice_words import TITLE_HINT
from crossduck.transforms.cleaning.updates import update_type
from crossduck.transforms.cleaning.written_dates import DATE_PATTERN, folded, read_dates
from crossduck.transforms.works.columns import frame_schema
from crossduck.warehouse.tables.scholarship import SIGNALS

_CHANGE_PART = r"^(?i-u:change[ _-]?(date|type|details?))$"
_WORK = r"(?:this|the) (?:article|paper|chapter|book|work|manuscript|preprint)"
# Springer Nature gives these the type Correction or Update, and says the rest in the details.
_DETAILS = {
    "retraction": (
        rf"(?i)(?:^|[.:] ){_WORK} (?:has been|was) retracted(?: by|[.,;:]|$)"
        rf"|^a retraction(?: note)? (?:to|of) {_WORK} has been published"
    ),
    "expression_of_concern": (
        rf"(?i)^an (?:editorial )?expression of concern (?:to|on|for) {_WORK} has been published"
        r"|readers are alerted that [^.]*(?:concerns? ha|in question|unreliable)"
    ),
}


def signals(works: pl.DataFrame, assertions: pl.DataFrame) -> pl.DataFrame:
    found = [*_titles(works), *_statuses(works), *_changes(assertions)]
    empty = pl.DataFrame(schema=frame_schema(SIGNALS))
    return pl.concat([empty, *found], how="diagonal").with_columns(
        position=pl.int_range(1, pl.len() + 1).over("doi")
    )


def _titles(works: pl.DataFrame) -> Iterator[pl.DataFrame]:
    hinted = works.select("doi", "title").filter(pl.col("title").str.contains(TITLE_HINT))
    rows = [(doi, "title", *said) for doi, title in hinted.rows() if (said := title_signal(title))]
    schema = {name: frame_schema(SIGNALS)[name] for name in ("doi", "source", *Signal._fields)}
    yield pl.DataFrame(rows, schema=schema, orient="row")


def _statuses(works: pl.DataFrame) -> Iterator[pl.DataFrame]:
    stated = works.select("doi", "status_type", "status_date").drop_nulls("status_type")
    if not stated.is_empty():
        yield stated.select(
            "doi",
            source=pl.lit("status"),
            type=update_type(pl.col("status_type")),
            is_notice=False,
            event_date="status_date",
        )


def _changes(assertions: pl.DataFrame) -> Iterator[pl.DataFrame]:
    parts = assertions.filter(pl.col("name").str.contains(_CHANGE_PART))
    if parts.is_empty():
        return
    changes = _grouped(parts)
    details, day_first = pl.col("details"), pl.col("day_first")
    graver = (
        pl.when(details.str.contains(pattern)).then(pl.lit(kind))
        for kind, pattern in _DETAILS.items()
    )
    changes = changes.with_columns(
        type=pl.coalesce(*graver, update_type(pl.col("type"))),
        written=folded(pl.col("date")).str.extract(DATE_PATTERN),
        notice_doi=mine_dois(changes["links"]),
    )
    yield (
        read_dates(changes, "written")
        .drop_nulls("type")
        .select(
            "doi",
            "type",
            "notice_doi",
            source=pl.lit("assertion"),
            is_notice=False,
            event_date=pl.when((day_first == pl.col("month_first")).fill_null(True)).then(
                pl.coalesce(day_first, "month_first")
            ),
        )
    )


def _grouped(parts: pl.DataFrame) -> pl.DataFrame:
    """One row for each change. A second date or type starts the next."""
    changes: list[dict[str, Any]] = []
    for doi, name, value, raw, url in parts.select(
        "doi", "name", "value", "value_raw", "url"
    ).rows():
        part = re.sub(r"^change[ _-]?", "", name.lower())
        if (
            not changes
            or changes[-1]["doi"] != doi
            or (part in ("date", "type") and part in changes[-1])
        ):
            changes.append({"doi": doi, "details": [], "links": []})
        change = changes[-1]
        if part in ("date", "type"):
            change[part] = value
        else:
            change["details"].append(value)
            change["links"] += raw or value, url
    lists = dict.fromkeys(("details", "links"), pl.List(pl.String))
    schema = dict.fromkeys(("doi", "date", "type"), pl.String()) | lists
    return pl.DataFrame(changes, schema=schema).with_columns(pl.col(*lists).list.join(" "))
