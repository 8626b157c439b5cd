"""Running expectations over rows, whether a built-in suite or a user's declares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import Template
from typing import Any, Literal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from crossduck.expectations import engine
from crossduck.expectations.checks import Check
from crossduck.expectations.columns import (
    SUITE_TABLES,
    Read,
    all_rows,
    batches,
    loaded_types,
    no_rows,
)
from crossduck.expectations.results import combine
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.tables import WORK_TABLES, Table

# What a verdict depends on: one row; all rows, for each row or for one figure; or no row.
Scope = Literal["row", "all rows", "aggregate", "schema"]
# Enough rows to find a few different works among them.
EXAMPLE_ROWS = 1000
_ALL_ROWS = 2**31


@dataclass(frozen=True)
class RunnableCheck:
    """One expectation of a suite, ready to run."""

    check: Check
    expectation_type: str
    kwargs: dict[str, Any]
    tested_columns: list[str]
    # With those of its row condition and its example.
    columns: list[str]
    scope: Scope
    row_filter: pc.Expression | None
    # How to show a failing row, with $ before the names of columns.
    example: str

    @property
    def table(self) -> Table:
        return SUITE_TABLES[str(self.check.table)]


# Is told each time which rows a check has judged, and the positions of all that failed.
Witness = Callable[[RunnableCheck, pl.DataFrame, list[int]], None]


def check_suites(
    runnables: Sequence[RunnableCheck], read: Read, witness: Witness | None = None
) -> list[CheckResult]:
    results = {runnable.check.name: runnable.check.result(True, 0) for runnable in runnables}
    for table in dict.fromkeys(runnable.table for runnable in runnables):
        own = [runnable for runnable in runnables if runnable.table == table]
        found = _row_by_row(
            [runnable for runnable in own if runnable.scope == "row"], table, read, witness
        )
        # A load of no works says nothing about works, nor a load of works about a registry.
        subject = SUITE_TABLES["works"] if table in WORK_TABLES else table
        others = [runnable for runnable in own if runnable.scope != "row"]
        if others and any(len(batch) for batch in read(subject.name, list(subject.key))):
            found += [_checked(runnable, _whole(runnable, read), witness) for runnable in others]
        results |= {result.check_name: result for result in found}
    return list(results.values())


def judge(
    runnable: RunnableCheck, rows: pl.DataFrame, most_rows: int = _ALL_ROWS
) -> tuple[pl.DataFrame, engine.Verdict]:
    """The rows that the check applies to, and what Great Expectations says of them."""
    if runnable.row_filter is not None:
        rows = pl.DataFrame(rows.to_arrow().filter(runnable.row_filter))
    if _skips_nulls(runnable):
        rows = rows.drop_nulls(runnable.tested_columns)
    frame = _as_pandas(runnable, rows)
    return rows, engine.validate(frame, runnable.expectation_type, runnable.kwargs, most_rows)


def _skips_nulls(runnable: RunnableCheck) -> bool:
    """Great Expectations would skip them itself, but compares nullable numbers one by one."""
    alone = len(runnable.tested_columns) == 1 and "null" not in runnable.expectation_type
    paired = runnable.kwargs.get("ignore_row_if") == "either_value_is_missing"
    return runnable.scope == "row" and (alone or paired)


def _row_by_row(
    runnables: list[RunnableCheck], table: Table, read: Read, witness: Witness | None
) -> list[CheckResult]:
    totals = {runnable.check.name: runnable.check.result(True, 0) for runnable in runnables}
    errors: dict[str, CheckResult] = {}
    columns = [
        table.key[0],
        doi_column(table),
        *(name for runnable in runnables for name in runnable.columns),
    ]
    for rows in batches(read, table, columns) if runnables else ():
        for runnable in (runnable for runnable in runnables if runnable.check.name not in errors):
            result = _checked(runnable, rows, witness)
            if not result.passed and not result.rows_failed:
                errors[runnable.check.name] = result
            (totals[runnable.check.name],) = combine([totals[runnable.check.name], result])
    return [
        errors.get(runnable.check.name) or _mostly(runnable, totals[runnable.check.name])
        for runnable in runnables
    ]


def _mostly(runnable: RunnableCheck, total: CheckResult) -> CheckResult:
    """Great Expectations' rule for `mostly`, on the whole load and not on each batch."""
    good, checked = total.rows_checked - total.rows_failed, total.rows_checked
    return replace(total, passed=not checked or good / checked >= runnable.kwargs.get("mostly", 1))


def _whole(runnable: RunnableCheck, read: Read) -> pl.DataFrame:
    table = runnable.table
    if runnable.scope == "schema":
        return no_rows(table, [*loaded_types(table), *runnable.columns])
    if runnable.scope == "all rows":
        # "Increasing" needs an order, and that of the batches is arbitrary.
        return all_rows(read, table, [*table.key, doi_column(table), *runnable.columns]).sort(
            table.key
        )
    if runnable.columns:
        return all_rows(read, table, runnable.columns)
    count = sum(len(batch) for batch in read(table.name, [table.key[0]]))
    return pl.repeat(False, count, eager=True).to_frame()


def _checked(runnable: RunnableCheck, rows: pl.DataFrame, witness: Witness | None) -> CheckResult:
    try:
        rows, verdict = judge(runnable, rows, _ALL_ROWS if witness else EXAMPLE_ROWS)
    except MemoryError:
        raise
    except Exception as error:
        return runnable.check.result(False, 0, values=[f"could not be run: {engine.reason(error)}"])
    if witness:
        witness(runnable, rows, verdict.failed_rows)
    if runnable.scope in ("aggregate", "schema") or not verdict.rows_failed:
        observed = [] if verdict.success else [f"observed {verdict.observed}"]
        return runnable.check.result(verdict.success, verdict.rows_checked, values=observed)
    failed = rows[verdict.failed_rows[:EXAMPLE_ROWS]]
    dois = failed[doi_column(runnable.table)].cast(pl.String)
    values = (shown(runnable, row) for row in failed.iter_rows(named=True))
    return runnable.check.result(
        verdict.success, verdict.rows_checked, verdict.rows_failed, dois, values
    )


def shown(runnable: RunnableCheck, row: dict[str, Any]) -> str:
    texts = {name: "null" if row[name] is None else str(row[name]) for name in runnable.columns}
    short = {name: text.removesuffix(" 00:00:00") for name, text in texts.items()}
    return Template(runnable.example).safe_substitute(short)


def doi_column(table: Table) -> str:
    return "doi" if "doi" in table.column_names else table.key[0]


def _as_pandas(runnable: RunnableCheck, rows: pl.DataFrame) -> Any:
    engine.warm_up()
    import pandas as pd

    if runnable.columns and runnable.scope != "schema":
        rows = rows.select(runnable.columns)
    # Comparing two columns raises at pd.NA; NaN compares as false.
    if len(runnable.tested_columns) > 1 or (_skips_nulls(runnable) and len(runnable.columns) == 1):
        return rows.to_arrow().to_pandas()
    # Without these, one null in a batch would turn its integers into floats.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return rows.to_arrow().to_pandas(types_mapper=nullable.get)
