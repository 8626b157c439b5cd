"""The columns that a suite sees: its table's own, and a few that are computed from them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from crossduck.warehouse.tables import REGISTRY_TABLES, WORK_TABLES, Table
from crossduck.warehouse.tables import declaration as declared

# Gives the named columns of a table, as Arrow batches or polars frames.
Read = Callable[[str, list[str]], Iterable[Any]]

SUITE_TABLES = {table.name: table for table in (*WORK_TABLES, *REGISTRY_TABLES.values())}
# Small batches are gathered up to this, since each run of an expectation has a fixed cost.
BATCH_ROWS = 100_000

MOMENT = pl.Datetime("us")
_TYPES: dict[str, Any] = {
    declared.TEXT: pl.String,
    declared.INTEGER: pl.Int64,
    declared.BIGINT: pl.Int64,
    declared.DOUBLE: pl.Float64,
    declared.BOOLEAN: pl.Boolean,
    declared.DATE: MOMENT,
    declared.TIMESTAMP: MOMENT,
}
# A number too odd for `year` survives in year_raw. 0 is how publishers say "unknown".
_RAW_YEAR = pl.col("year_raw").cast(pl.Int64, strict=False).replace(0, None)
_REVIEW = {"first_received": MOMENT, "accepted_by": MOMENT}


def _or_raw(table: Table) -> dict[str, pl.Expr]:
    """With these, a value that cleaning could make nothing of is judged too."""
    raw = {c.name: pl.col(f"{c.name}_raw") for c in table.columns if c.type == declared.TEXT}
    return {
        f"{name}_or_raw": pl.coalesce(name, deposited)
        for name, deposited in (raw | {"year": _RAW_YEAR}).items()
        if f"{name}_raw" in table.column_names
    }


def loaded_types(table: Table) -> dict[str, Any]:
    """The columns that rows have before the merge gives them load ids. A list's type is pl.List."""
    loaded = (column for column in table.columns if column.name not in ("first_load_id", "load_id"))
    return {column.name: _TYPES.get(column.type, pl.List) for column in loaded}


def column_types(table: Table) -> dict[str, Any]:
    types = loaded_types(table)
    types |= {name: types[name.removesuffix("_or_raw")] for name in _or_raw(table)}
    return types | _REVIEW if table.name == "work_history" else types


def batches(read: Read, table: Table, columns: Iterable[str]) -> Iterator[pl.DataFrame]:
    types, computed = column_types(table), _or_raw(table)
    wanted = {name: computed.get(name, pl.col(name)).alias(name) for name in columns}
    stored = [root for name in wanted for root in wanted[name].meta.root_names()]
    source = _review_dates if wanted.keys() & _REVIEW else _gathered
    for rows in source(read, table.name, list(dict.fromkeys(stored))):
        typed = {name: types[name] for name in rows.columns if types[name] != pl.List}
        yield rows.cast(pl.Schema(typed)).select(wanted.values())


def all_rows(read: Read, table: Table, columns: list[str]) -> pl.DataFrame:
    found = list(batches(read, table, columns))
    return pl.concat(found) if found else no_rows(table, columns)


def no_rows(table: Table, columns: Iterable[str]) -> pl.DataFrame:
    types = column_types(table)
    return pl.DataFrame(schema={name: types[name] for name in columns})


def _gathered(read: Read, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
    waiting: list[pl.DataFrame] = []
    for batch in filter(len, read(table, columns)):
        waiting.append(pl.DataFrame(batch))
        if sum(map(len, waiting)) >= BATCH_ROWS:
            yield pl.concat(waiting)
            waiting = []
    if waiting:
        yield pl.concat(waiting)


def _review_dates(read: Read, table: str, columns: list[str]) -> Iterator[pl.DataFrame]:
    """On the row of each work's first receipt: that day, and the last that it may be accepted."""
    needed = {"doi", "event", "event_date", "event_precision", *columns} - _REVIEW.keys()
    history = all_rows(read, SUITE_TABLES[table], list(needed)).sort("doi", "event_date")
    works = all_rows(read, SUITE_TABLES["works"], ["doi", "accepted_date", "accepted_precision"])
    # As in publication_history: the history's last exact day, else the earliest date stated.
    day = pl.when(pl.col("event_precision") == "day").then("event_date")
    stated = [
        history.filter(event="accepted").select("doi", day=day, end=_last_day("event")),
        works.drop_nulls("accepted_date").select("doi", end=_last_day("accepted")),
    ]
    latest = pl.coalesce(pl.col("day").max(), pl.col("end").min())
    accepted = pl.concat(stated, how="diagonal").group_by("doi").agg(accepted_by=latest)
    receipt = pl.when((pl.col("event") == "received") & pl.col("event_date").is_not_null())
    first = receipt.then("doi").is_first_distinct() & receipt.then(True)
    yield history.join(accepted, on="doi", how="left", maintain_order="left").with_columns(
        first_received=pl.when(first).then("event_date"),
        accepted_by=pl.when(first).then("accepted_by"),
    )


def _last_day(name: str) -> pl.Expr:
    """The last day that a date known only to the month or year can stand for."""
    date, precision = pl.col(f"{name}_date"), pl.col(f"{name}_precision")
    return (
        pl.when(precision == "year")
        .then(pl.datetime(date.dt.year(), 12, 31))
        .when(precision == "month")
        .then(date.dt.month_end())
        .otherwise(date)
    )
