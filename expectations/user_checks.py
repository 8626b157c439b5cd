"""Running the user's own expectations over all the rows of a load."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from crossduck.expectations import engine
from crossduck.expectations.checks import EXAMPLES, Check
from crossduck.expectations.results import combine
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.tables import REGISTRY_TABLES, TABLES, WORK_TABLES, Column, Table
from crossduck.warehouse.tables import declaration as declared

Read = Callable[[str, list[str]], Iterator[pa.RecordBatch]]
# What a verdict depends on: one row; all rows, for each row or for one figure; or no row.
Scope = Literal["row", "all rows", "aggregate", "schema"]

SUITE_TABLES = {table.name: table for table in (*WORK_TABLES, *REGISTRY_TABLES.values())}
# Small batches are gathered up to this, since each run of an expectation has a fixed cost.
BATCH_ROWS = 100_000

_ARROW_TYPES = {
    declared.TEXT: pa.large_string(),
    declared.TEXTS: pa.list_(pa.large_string()),
    declared.INTEGER: pa.int64(),
    declared.BIGINT: pa.int64(),
    declared.DOUBLE: pa.float64(),
    declared.BOOLEAN: pa.bool_(),
    declared.DATE: pa.timestamp("us"),
    declared.TIMESTAMP: pa.timestamp("us"),
    declared.IDS: pa.list_(
        pa.struct([(name, pa.large_string()) for name in ("id", "id_type", "asserted_by")])
    ),
}


@dataclass(frozen=True)
class UserCheck:
    """One expectation of a user's suite."""

    check: Check
    expectation_type: str
    kwargs: dict[str, Any]
    tested_columns: list[str]
    # With those of its row condition.
    columns: list[str]
    scope: Scope
    row_filter: pc.Expression | None

    @property
    def table(self) -> Table:
        return TABLES[str(self.check.table)]


def loaded_columns(table: Table) -> list[Column]:
    """The columns that rows have before the merge gives them load ids."""
    return [column for column in table.columns if column.name not in ("first_load_id", "load_id")]


def check_user_suites(suites: Sequence[UserCheck], read: Read) -> list[CheckResult]:
    results: dict[str, CheckResult] = {}
    for table in dict.fromkeys(each.table for each in suites):
        own = [each for each in suites if each.table == table]
        # A load of no works says nothing about works, nor a load of works about a registry.
        subject = TABLES["works"] if table in WORK_TABLES else table
        if any(len(batch) for batch in read(subject.name, list(subject.key))):
            found = _check_row_by_row([each for each in own if each.scope == "row"], table, read)
            found += [_check_at_once(each, read) for each in own if each.scope != "row"]
        else:
            found = [each.check.result(True, 0) for each in own]
        results |= {result.check_name: result for result in found}
    return [results[each.check.name] for each in suites]


def rehearse(user_check: UserCheck) -> None:
    """Raise now what the expectation would raise whatever the rows."""
    if user_check.scope != "row":
        # It may rightly fail to run on no rows, so only its row condition is tried.
        kwargs = {"min_value": 0, "row_condition": user_check.kwargs.get("row_condition")}
        counting = "expect_table_row_count_to_be_between"
        user_check = replace(user_check, expectation_type=counting, kwargs=kwargs)
    _run(user_check, _schema(user_check.table, user_check.columns).empty_table())


def _check_row_by_row(own: list[UserCheck], table: Table, read: Read) -> list[CheckResult]:
    if not own:
        return []
    totals = {each.check.name: each.check.result(True, 0) for each in own}
    errors: dict[str, CheckResult] = {}
    columns = [_doi_column(table), *(name for each in own for name in each.columns)]
    for rows in _batches(read, table, columns):
        for each in own:
            name = each.check.name
            if name in errors:
                continue
            try:
                result = _run(each, rows)
            except Exception as error:
                errors[name] = _raised(each, error)
            else:
                (totals[name],) = combine([totals[name], result])
    return [
        errors.get(each.check.name) or _on_totals(each, totals[each.check.name]) for each in own
    ]


def _on_totals(user_check: UserCheck, total: CheckResult) -> CheckResult:
    """Great Expectations' rule for `mostly`, on the whole load and not on each batch."""
    good, checked = total.rows_checked - total.rows_failed, total.rows_checked
    passed = not checked or good / checked >= user_check.kwargs.get("mostly", 1)
    return msgspec.structs.replace(total, passed=passed)


def _check_at_once(user_check: UserCheck, read: Read) -> CheckResult:
    table = user_check.table
    if user_check.scope == "schema":
        rows = _schema(table, [column.name for column in loaded_columns(table)]).empty_table()
    elif user_check.scope == "all rows":
        rows = _all_rows(read, table, [*table.key, _doi_column(table), *user_check.columns])
        # "Increasing" needs an order, and that of the batches is arbitrary.
        rows = rows.sort_by([(name, "ascending") for name in table.key])
    elif user_check.columns:
        rows = _all_rows(read, table, user_check.columns)
    else:
        count = sum(len(batch) for batch in read(table.name, [table.key[0]]))
        rows = pa.table({"row": pa.nulls(count)})
    try:
        return _run(user_check, rows)
    except Exception as error:
        return _raised(user_check, error)


def _run(user_check: UserCheck, rows: pa.Table) -> CheckResult:
    if user_check.row_filter is not None:
        rows = rows.filter(user_check.row_filter)
    frame = _frame(user_check, rows)
    verdict = engine.validate(frame, user_check.expectation_type, user_check.kwargs, EXAMPLES)
    check, checked = user_check.check, verdict.rows_checked
    if user_check.scope in ("aggregate", "schema") or not verdict.rows_failed:
        observed = [] if verdict.success else [f"observed {verdict.observed}"]
        return check.result(verdict.success, checked, values=observed)
    failed = rows.take(pa.array(verdict.failed_rows, pa.int64())).to_pylist()
    return check.result(
        verdict.success,
        checked,
        verdict.rows_failed,
        [row[_doi_column(user_check.table)] for row in failed],
        [", ".join(_shown(row[name]) for name in user_check.tested_columns) for row in failed],
    )


def _shown(value: object) -> str:
    return "null" if value is None else str(value).removesuffix(" 00:00:00")


def _raised(user_check: UserCheck, error: Exception) -> CheckResult:
    return user_check.check.result(False, 0, values=[f"could not be run: {engine.reason(error)}"])


def _doi_column(table: Table) -> str:
    return "doi" if "doi" in table.column_names else table.key[0]


def _schema(table: Table, columns: list[str]) -> pa.Schema:
    types = {column.name: column.type for column in table.columns}
    return pa.schema([(name, _ARROW_TYPES[types[name]]) for name in dict.fromkeys(columns)])


def _batches(read: Read, table: Table, columns: list[str]) -> Iterator[pa.Table]:
    schema = _schema(table, columns)
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in read(table.name, schema.names):
        waiting.append(batch.select(schema.names).cast(schema))
        rows += len(batch)
        if rows >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting, rows = [], 0
    if rows:
        yield pa.Table.from_batches(waiting).combine_chunks()


def _all_rows(read: Read, table: Table, columns: list[str]) -> pa.Table:
    return pa.concat_tables(
        [_schema(table, columns).empty_table(), *_batches(read, table, columns)]
    )


def _frame(user_check: UserCheck, rows: pa.Table) -> Any:
    engine.warm_up()
    import pandas as pd

    if user_check.columns and user_check.scope != "schema":
        rows = rows.select(list(dict.fromkeys(user_check.columns)))
    # Comparing two columns raises at pd.NA; NaN compares as false.
    if len(user_check.tested_columns) > 1:
        return rows.to_pandas()
    # Without these, one null in a batch would turn its integers into floats.
    nullable = {
        pa.int64(): pd.Int64Dtype(),
        pa.bool_(): pd.BooleanDtype(),
        pa.null(): pd.ArrowDtype(pa.null()),
    }
    return rows.to_pandas(types_mapper=nullable.get)
