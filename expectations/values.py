"""Checks that warn of values which cannot be right."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from crossduck.core.settings import GateSettings
from crossduck.expectations import check_digits, checks
from crossduck.expectations.checks import Check
from crossduck.expectations.stacking import judge
from crossduck.transforms.cleaning.clean import DOI_PATTERN
from crossduck.warehouse.history.check_result import CheckResult

Tables = Mapping[str, pl.DataFrame]

_BETWEEN = "expect_column_values_to_be_between"
# With \S pandas would match row by row in Python, and with $ first search every row for newlines.
_NO_SPACE = "[^\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_DOI_FORM = DOI_PATTERN.replace(r"\S", _NO_SPACE).replace("$", r"\Z")
_NO_ROWS = pl.DataFrame(schema={"doi": pl.String, "value": pl.Int64, "shown": pl.String})


def check_values(tables: Tables, settings: GateSettings) -> list[CheckResult]:
    filled = {name: frame for name, frame in tables.items() if len(frame)}
    return [
        *_years(filled, settings),
        *_identifiers(filled),
        *_dois(filled),
        *judge({checks.ACCEPTED_BEFORE_RECEIVED: _review_days(filled)}, _BETWEEN, min_value=0),
        *_retraction_dates(filled),
    ]


def _stated(tables: Tables, check: Check, value: pl.Expr) -> pl.DataFrame:
    """The rows of the check's table that have a value."""
    if check.table is None or check.table not in tables:
        return _NO_ROWS
    rows = tables[check.table].select("doi", value=value).drop_nulls("value")
    return rows.with_columns(shown="value")


def _years(tables: Tables, settings: GateSettings) -> list[CheckResult]:
    # A number too odd for `year` survives in year_raw. 0 is how publishers say "unknown".
    deposited = pl.col("year_raw").cast(pl.Int64, strict=False)
    years = {
        checks.PUBLISHED_YEAR: pl.col("published_year"),
        checks.REFERENCE_YEAR: pl.coalesce("year", pl.when(deposited != 0).then(deposited)),
    }
    first, last = settings.earliest_year, datetime.now(UTC).year + settings.years_ahead
    rows = {
        replace(check, description=check.description.format(first, last)): _stated(
            tables, check, year.cast(pl.Int64)
        )
        for check, year in years.items()
    }
    return judge(rows, _BETWEEN, min_value=first, max_value=last)


def _identifiers(tables: Tables) -> list[CheckResult]:
    rows = {}
    for check, column, schemes in (
        (checks.ORCID, "orcid", check_digits.ORCID),
        (checks.INVESTIGATOR_ORCID, "orcid", check_digits.ORCID),
        (checks.ISSN, "issn", check_digits.ISSN),
        (checks.ISBN, "isbn", check_digits.ISBN),
    ):
        stated = _stated(tables, check, _clean_else_raw(column))
        errors = check_digits.check_sum_errors(stated["shown"], schemes)
        rows[check] = stated.with_columns(value=errors)
    return judge(rows, _BETWEEN, min_value=0, max_value=0)


def _dois(tables: Tables) -> list[CheckResult]:
    columns = {
        checks.CITED_DOI: "cited_doi",
        checks.FUNDER_DOI: "funder_doi",
        checks.UPDATE_DOI: "other_doi",
    }
    return judge(
        {check: _stated(tables, check, _clean_else_raw(name)) for check, name in columns.items()},
        "expect_column_values_to_match_regex",
        regex=_DOI_FORM,
    )


def _clean_else_raw(column: str) -> pl.Expr:
    """What cleaning could make nothing of is at fault too."""
    return pl.coalesce(column, f"{column}_raw").cast(pl.String)


def _retraction_dates(tables: Tables) -> list[CheckResult]:
    rows = _NO_ROWS
    if "retraction_watch" in tables:
        # Many rows have no DOI to be found by.
        shown = pl.format("Record ID {}: {}", "record_id", "event_date_raw")
        rows = tables["retraction_watch"].select("doi", value="event_date_raw", shown=shown)
    return judge({checks.RETRACTION_DATE: rows}, "expect_column_values_to_be_null")


def _review_days(tables: Tables) -> pl.DataFrame:
    """The most days from receipt to acceptance that each work's dates allow."""
    if "work_history" not in tables:
        return _NO_ROWS
    history = tables["work_history"].lazy().drop_nulls("event_date")
    received = (
        history.filter(event="received").group_by("doi").agg(received=pl.col("event_date").min())
    )
    # As in publication_history: the history's last exact day, else the earliest date stated.
    day = pl.when(pl.col("event_precision") == "day").then("event_date")
    stated = [history.filter(event="accepted").select("doi", day=day, end=_last_day("event"))]
    if "works" in tables:
        stated.append(tables["works"].lazy().select("doi", end=_last_day("accepted")))
    accepted = (
        pl.concat(stated, how="diagonal")
        .drop_nulls("end")
        .group_by("doi")
        .agg(accepted=pl.coalesce(pl.col("day").max(), pl.col("end").min()))
    )
    return (
        received.join(accepted, on="doi")
        .sort("doi")
        .select(
            "doi",
            value=(pl.col("accepted") - pl.col("received")).dt.total_days(),
            shown=pl.format("received {}, accepted by {}", "received", "accepted"),
        )
        .collect(engine="in-memory")
    )


def _last_day(name: str) -> pl.Expr:
    """The last day that a date known only to the month or year can stand for."""
    date, precision = pl.col(f"{name}_date").cast(pl.Date), pl.col(f"{name}_precision")
    return (
        pl.when(precision == "year")
        .then(pl.date(date.dt.year(), 12, 31))
        .when(precision == "month")
        .then(date.dt.month_end())
        .otherwise(date)
    )
