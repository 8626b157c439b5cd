"""The one door to Great Expectations.

No data context is ever made. Contexts are what read GX_CLOUD_* and gx/ folders, write files and
report usage, and making one would replace that of a program which calls crossduck.
"""

import gc
import logging
import threading
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_importing = threading.Lock()


@dataclass(frozen=True)
class Verdict:
    success: bool
    # Rows that the expectation applied to: most leave nulls out.
    rows_checked: int
    rows_failed: int
    # Index labels of the failing rows.
    failed_rows: list[int]
    # The figure that an expectation on a whole column or table measured.
    observed: Any


def warm_up() -> None:
    """Import Great Expectations, which takes seconds. Safe from any thread, any number of times."""
    # Its modules import each other in circles, which two threads cannot do at once.
    with _importing:
        _validator_class()


@cache
def _validator_class() -> Any:
    # The import makes millions of lasting objects, which the collector would scan again and again.
    collecting = gc.isenabled()
    gc.disable()
    # Whatever matters comes back as an exception or a result.
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    try:
        from great_expectations.validator.validator import Validator
    finally:
        if collecting:
            gc.enable()

    class QuietValidator(Validator):
        def _determine_progress_bars(self) -> bool:
            return False

    return QuietValidator


def configure(expectation_type: str, kwargs: dict[str, Any]) -> Any:
    warm_up()
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    return ExpectationConfiguration(type=expectation_type, kwargs=dict(kwargs))


def validate(
    frame: "pd.DataFrame", expectation_type: str, kwargs: dict[str, Any], most_rows: int | None
) -> Verdict:
    """Run one expectation, naming `most_rows` failing rows, or all. Raises what it raises."""
    configuration = configure(expectation_type, kwargs)
    from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine

    # An engine holds its batch, so threads cannot share one.
    engine = PandasExecutionEngine(caching=False)
    engine.load_batch_data("rows", frame)
    result_format = {
        "result_format": "SUMMARY",
        "partial_unexpected_count": len(frame) if most_rows is None else most_rows,
        "return_unexpected_index_query": False,
        "exclude_unexpected_values": True,
    }
    (outcome,) = _validator_class()(execution_engine=engine).graph_validate(
        [configuration], {"result_format": result_format, "catch_exceptions": False}
    )
    found = outcome.result
    rows_checked = (
        found["element_count"] - (found.get("missing_count") or 0)
        if "element_count" in found
        else len(frame)
    )
    return Verdict(
        success=bool(outcome.success),
        rows_checked=int(rows_checked),
        rows_failed=int(found.get("unexpected_count") or 0),
        failed_rows=[int(row) for row in found.get("partial_unexpected_index_list") or []],
        observed=_observed(found),
    )


def _observed(found: dict[str, Any]) -> Any:
    """Expectations on distinct values give no figure, but the values that are extra or missing."""
    if found.get("observed_value") is not None:
        return found["observed_value"]
    lists = {kind: found.get(f"partial_{kind}_list") for kind in ("unexpected", "missing")}
    return ", ".join(f"{kind} {values}" for kind, values in lists.items() if values) or "no value"


def reason(error: BaseException) -> str:
    """An error on one line, from its root: Great Expectations wraps errors several times."""
    while error.__cause__ is not None:
        error = error.__cause__
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__
