"""Many checks for the price of one expectation.

An expectation costs about 10 ms however few its rows. So the values of all checks that expect
the same thing are stacked into one column, and the failing rows are dealt back afterwards.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from crossduck.expectations import engine
from crossduck.expectations.checks import Check
from crossduck.warehouse.history.check_result import CheckResult

# Enough rows to find a few different works among them.
EXAMPLE_ROWS = 1000


def failing_rows(
    columns: Sequence[pl.Series], expectation_type: str, **kwargs: Any
) -> list[list[int]]:
    """For each column, the rows that Great Expectations finds unexpected."""
    filled = [column.alias("value") for column in columns if len(column)]
    if not filled:
        return [[] for _ in columns]
    engine.warm_up()
    stack = pl.concat(filled, rechunk=True).to_frame()
    # Integers with nulls would become floats in NumPy, and lose digits.
    frame = stack.to_pandas(use_pyarrow_extension_array=stack["value"].has_nulls())
    verdict = engine.validate(frame, expectation_type, {"column": "value", **kwargs}, None)
    failed = verdict.failed_rows
    if verdict.success == bool(failed) or len(failed) != verdict.rows_failed:
        raise RuntimeError(f"{expectation_type} did not name the rows that failed it")
    dealt, start = [], 0
    for column in columns:
        end = start + len(column)
        own = failed[bisect_left(failed, start) : bisect_left(failed, end)]
        dealt.append([row - start for row in own])
        start = end
    return dealt


def judge(
    rows: Mapping[Check, pl.DataFrame], expectation_type: str, **kwargs: Any
) -> list[CheckResult]:
    """Each frame has `doi`, the `value` to judge and, for people to read, what is `shown`."""
    values = [frame["value"] for frame in rows.values()]
    results = []
    for (check, frame), failed in zip(
        rows.items(), failing_rows(values, expectation_type, **kwargs), strict=True
    ):
        some = frame[failed[:EXAMPLE_ROWS]]
        shown = map(str, some["shown"])
        results.append(check.result(not failed, len(frame), len(failed), some["doi"], shown))
    return results
