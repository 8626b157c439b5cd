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


@dataclass(frozen=True)
class Rule:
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


# Is told each time which rows a rule has judged, and the positions of all that failed.
Witness = Callable[[Rule, pl.DataFrame, list[int]], None]


def check_suites(
    rules: Sequence[Rule], read: Read, witness: Witness | None = None
) -> list[CheckResult]:
    results = {rule.check.name: rule.check.result(True, 0) for rule in rules}
    for table in dict.fromkeys(rule.table for rule in rules):
        own = [rule for rule in rules if rule.table == table]
        found = _row_by_row([rule for rule in own if rule.scope == "row"], table, read, witness)
        # A load of no works says nothing about works, nor a load of works about a registry.
        subject = SUITE_TABLES["works"] if table in WORK_TABLES else table
        others = [rule for rule in own if rule.scope != "row"]
        if others and any(len(batch) for batch in read(subject.name, list(subject.key))):
            found += [_checked(rule, _whole(rule, read), witness) for rule in others]
        results |= {result.check_name: result for result in found}
    return list(results.values())


def judge(
    rule: Rule, rows: pl.DataFrame, most_rows: int | None = None
) -> tuple[pl.DataFrame, engine.Verdict]:
    """The rows that the rule applies to, and what Great Expectations says of them."""
    if rule.row_filter is not None:
        rows = pl.DataFrame(rows.to_arrow().filter(rule.row_filter))
    if _skips_nulls(rule):
        rows = rows.drop_nulls(rule.tested_columns)
    frame, named = _as_pandas(rule, rows), most_rows or len(rows)
    return rows, engine.validate(frame, rule.expectation_type, rule.kwargs, named)


def _skips_nulls(rule: Rule) -> bool:
    """Great Expectations would skip them itself, but compares nullable numbers one by one."""
    alone = len(rule.tested_columns) == 1 and "null" not in rule.expectation_type
    paired = rule.kwargs.get("ignore_row_if") == "either_value_is_missing"
    return rule.scope == "row" and (alone or paired)


def _row_by_row(
    rules: list[Rule], table: Table, read: Read, witness: Witness | None
) -> list[CheckResult]:
    totals = {rule.check.name: rule.check.result(True, 0) for rule in rules}
    errors: dict[str, CheckResult] = {}
    columns = [table.key[0], doi_column(table), *(name for rule in rules for name in rule.columns)]
    for rows in batches(read, table, columns) if rules else ():
        for rule in (rule for rule in rules if rule.check.name not in errors):
            result = _checked(rule, rows, witness)
            if not result.passed and not result.rows_failed:
                errors[rule.check.name] = result
            (totals[rule.check.name],) = combine([totals[rule.check.name], result])
    return [errors.get(rule.check.name) or _mostly(rule, totals[rule.check.name]) for rule in rules]


def _mostly(rule: Rule, total: CheckResult) -> CheckResult:
    """Great Expectations' rule for `mostly`, on the whole load and not on each batch."""
    good, checked = total.rows_checked - total.rows_failed, total.rows_checked
    return replace(total, passed=not checked or good / checked >= rule.kwargs.get("mostly", 1))


def _whole(rule: Rule, read: Read) -> pl.DataFrame:
    table = rule.table
    if rule.scope == "schema":
        return no_rows(table, [*loaded_types(table), *rule.columns])
    if rule.scope == "all rows":
        # "Increasing" needs an order, and that of the batches is arbitrary.
        return all_rows(read, table, [*table.key, doi_column(table), *rule.columns]).sort(table.key)
    if rule.columns:
        return all_rows(read, table, rule.columns)
    count = sum(len(batch) for batch in read(table.name, [table.key[0]]))
    return pl.repeat(False, count, eager=True).to_frame()


def _checked(rule: Rule, rows: pl.DataFrame, witness: Witness | None) -> CheckResult:
    try:
        rows, verdict = judge(rule, rows, None if witness else EXAMPLE_ROWS)
    except MemoryError:
        raise
    except Exception as error:
        return rule.check.result(False, 0, values=[f"could not be run: {engine.reason(error)}"])
    if witness:
        witness(rule, rows, verdict.failed_rows)
    if rule.scope in ("aggregate", "schema") or not verdict.rows_failed:
        observed = [] if verdict.success else [f"observed {verdict.observed}"]
        return rule.check.result(verdict.success, verdict.rows_checked, values=observed)
    failed = rows[verdict.failed_rows[:EXAMPLE_ROWS]]
    dois = failed[doi_column(rule.table)].cast(pl.String)
    values = (shown(rule, row) for row in failed.iter_rows(named=True))
    return rule.check.result(
        verdict.success, verdict.rows_checked, verdict.rows_failed, dois, values
    )


def shown(rule: Rule, row: dict[str, Any]) -> str:
    texts = {name: "null" if row[name] is None else str(row[name]) for name in rule.columns}
    short = {name: text.removesuffix(" 00:00:00") for name, text in texts.items()}
    return Template(rule.example).safe_substitute(short)


def doi_column(table: Table) -> str:
    return "doi" if "doi" in table.column_names else table.key[0]


def _as_pandas(rule: Rule, rows: pl.DataFrame) -> Any:
    engine.warm_up()
    import pandas as pd

    if rule.columns and rule.scope != "schema":
        rows = rows.select(rule.columns)
    # Comparing two columns raises at pd.NA; NaN compares as false.
    if len(rule.tested_columns) > 1 or (_skips_nulls(rule) and len(rule.columns) == 1):
        return rows.to_arrow().to_pandas()
    # Without these, one null in a batch would turn its integers into floats.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return rows.to_arrow().to_pandas(types_mapper=nullable.get)
