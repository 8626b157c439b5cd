"""The one door to Great Expectations.

No data context is ever made. Contexts are what read GX_CLOUD_* and gx/ folders, write files and
report usage, and making one would replace that of a program which calls crossduck.
"""

import gc
import logging
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

_importing = threading.Lock()


@dataclass(frozen=True)
class Verdict:
    success: bool
    # Rows that the expectation applied to: most leave nulls out.
    rows_checked: int
    rows_failed: int
    # Positions of the failing rows.
    failed_rows: list[int]
    # The figure that an expectation on a whole column or table measured.
    observed: Any


class _Prepared(NamedTuple):
    expectation: Any
    metrics: dict[str, Any]
    # What those are computed from.
    edges: list[Any]


# Preparing an expectation costs more than running it on a shard.
_prepared: dict[bytes, _Prepared] = {}


@cache
def warm_up() -> None:
    """Import Great Expectations, which takes seconds. Safe from any thread, any number of times."""
    # Its modules import each other in circles, which two threads cannot do at once.
    with _importing:
        # The import makes millions of lasting objects, which the collector would scan repeatedly.
        collecting = gc.isenabled()
        gc.disable()
        # Whatever matters comes back as an exception or a result.
        logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
        try:
            with _statistics_deferred():
                import crossduck.expectations.check_digits  # noqa: F401
        finally:
            if collecting:
                gc.enable()


@contextmanager
def _statistics_deferred() -> Iterator[None]:
    """scipy.stats is a quarter of the import, and only expectations on distributions call it."""
    scipy = vars(import_module("scipy"))
    stand_in = ModuleType("scipy.stats")
    vars(stand_in)["__getattr__"] = lambda name: getattr(import_module("scipy.stats"), name)
    scipy.setdefault("stats", stand_in)
    try:
        yield
    finally:
        if scipy["stats"] is stand_in:
            del scipy["stats"]


def validate(frame: "pd.DataFrame", kind: str, kwargs: dict[str, Any], most_rows: int) -> Verdict:
    """Run one expectation, naming up to `most_rows` failing rows. Raises what it raises."""
    warm_up()
    from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
    from great_expectations.validator.validation_graph import ValidationGraph

    # An engine holds its batch, so threads cannot share one.
    engine = PandasExecutionEngine(caching=False)
    engine.load_batch_data("rows", frame)
    options = _options(most_rows)
    key = pickle.dumps((kind, kwargs, most_rows, [str(each) for each in frame.dtypes.items()]))
    prepared = _prepared.get(key) or _prepare(engine, kind, kwargs, options)
    expectation, needed, edges = prepared
    # One that judges each row is prepared by the columns' types alone; others may read the values.
    if hasattr(expectation, "map_metric"):
        _prepared[key] = prepared
    # Not a Validator: without a data context it cannot be kept from drawing progress bars.
    metrics, _ = ValidationGraph(engine, edges).resolve(options, show_progress_bars=False)
    named = {name: metrics[metric.id] for name, metric in needed.items()}
    outcome = expectation._validate(named, options, engine)
    found = outcome.get("result") or {}
    # Only expectations that judge each row count elements; others' `missing` are values.
    skipped = (found.get("missing_count") or 0) if "element_count" in found else 0
    return Verdict(
        success=bool(outcome["success"]),
        rows_checked=int(found.get("element_count", len(frame)) - skipped),
        rows_failed=int(found.get("unexpected_count") or 0),
        failed_rows=[int(row) for row in found.get("partial_unexpected_index_list") or []],
        observed=_observed(found),
    )


def _prepare(engine: Any, kind: str, kwargs: dict[str, Any], options: dict[str, Any]) -> _Prepared:
    from great_expectations.expectations.registry import get_expectation_impl
    from great_expectations.validator.metrics_calculator import MetricsCalculator

    expectation = get_expectation_impl(kind)(**kwargs)
    needed = expectation.get_validation_dependencies(engine, options).metric_configurations
    graph = MetricsCalculator(engine).build_metric_dependency_graph([*needed.values()], options)
    return _Prepared(expectation, needed, graph.edges)


def _options(most_rows: int) -> dict[str, Any]:
    result_format = {
        "result_format": "SUMMARY",
        "partial_unexpected_count": most_rows,
        "return_unexpected_index_query": False,
        "exclude_unexpected_values": True,
    }
    return {"result_format": result_format, "catch_exceptions": False}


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
