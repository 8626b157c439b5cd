"""From suites to checks: the built-in ones in suites/, and the user's in <home>/expectations/."""

import difflib
import json
import re
import textwrap
import threading
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import msgspec
import polars as pl

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.core.settings import GateSettings
from crossduck.core.text import as_text
from crossduck.expectations import engine
from crossduck.expectations.checks import BUILT_IN, SUITES, Check, WrittenExpectation, parse_suite
from crossduck.expectations.columns import MOMENT, SUITE_TABLES, column_types, no_rows
from crossduck.expectations.conditions import as_filter, as_moments, condition_columns
from crossduck.expectations.running import RunnableCheck, Scope, judge

DEFAULTS = GateSettings()
# Great Expectations has one parser of parameters for all threads, and it keeps state.
_parsing = threading.Lock()
# Settings that a description writes with thousands separators.
_COUNTS = ("quarantined_records", "replaced_works")
# Arguments that are compared with a column's values.
_COMPARED = ("min_value", "max_value", "value_set", "value")
# Arguments that say how to report, which the gate decides.
_REPORTING = ("result_format", "catch_exceptions", "batch_id", "severity", "description")
# These name failing rows, but a row's verdict depends on the other rows.
_ACROSS_ROWS = re.compile(
    "(values|columns)_to_be_unique$|creasing$|z_scores|outliers$|_of_type$|_in_type_list$"
)
_ABOUT_COLUMNS = re.compile("^expect_table_column|^expect_column_(to_exist|type_to_be)$")
# Their bounds are numbers, whatever the column holds.
_COUNTING = re.compile("_count_|_proportion_|_lengths_")
_FOR_LISTS = re.compile("null|_to_exist$")
_NEEDS_SQL = re.compile("like_pattern|^unexpected_rows|query_results|other_table$")


def built_in(suite: str, settings: GateSettings = DEFAULTS) -> dict[str, RunnableCheck]:
    """The checks of suites/<suite>.json by name; none when there is no such file."""
    return _built_in(SUITES / f"{suite}.json", tuple(_parameters(settings).items()))


@cache
def _built_in(path: Path, parameters: tuple[tuple[str, Any], ...]) -> dict[str, RunnableCheck]:
    entries = parse_suite(path.read_text("utf-8")).expectations if path.exists() else []
    runnables = {
        str((e.meta or {})["name"]): _runnable(path.stem, e, dict(parameters)) for e in entries
    }
    return {
        name: replace(
            runnable, check=replace(BUILT_IN[name], description=runnable.check.description)
        )
        for name, runnable in runnables.items()
    }


def _parameters(settings: GateSettings) -> dict[str, Any]:
    named = msgspec.structs.asdict(settings)
    percents = {f"{name}_percent": f"{named[name] * 100:g}" for name in named if "share" in name}
    return named | percents | {"latest_year": datetime.now(UTC).year + settings.years_ahead}


def read_user_suites(folder: Path, settings: GateSettings = DEFAULTS) -> list[RunnableCheck]:
    """Every expectation of every suite. One that cannot be run is an error now, not later."""
    if not folder.exists() and not folder.is_symlink():
        return []
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UsageError(f"Cannot list {folder}: {error.strerror}. It must be a folder.") from None
    found = []
    seen: Counter[str] = Counter()
    for path in paths:
        for runnable in _read_user_suite(path, _parameters(settings)):
            name = runnable.check.name
            seen[name] += 1
            # The second check of a name gets :2, which no chosen name can hold.
            name += f":{seen[name]}" if seen[name] > 1 else ""
            # Only its description goes with a user's check into the results.
            said = f"{runnable.check.description} {runnable.check.advice}".rstrip()
            found.append(
                replace(runnable, check=replace(runnable.check, name=name, description=said))
            )
    return found


def _read_user_suite(path: Path, parameters: dict[str, Any]) -> list[RunnableCheck]:
    if path.suffix.lower() != ".json":
        log.warning("Skipped %s: a suite's name is <table>.json.", path)
        return []
    if path.stem not in SUITE_TABLES:
        raise UsageError(
            f"{path}: a suite is named after its table, and loads fill no table {path.stem!r}. "
            f"Rename it after one of: {', '.join(SUITE_TABLES)}."
        )
    try:
        suite = parse_suite(as_text(path.read_bytes(), path))
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{path} is no Great Expectations suite: {error}. Correct or remove it."
        ) from None
    found = []
    for number, declared in enumerate(suite.expectations, 1):
        try:
            found.append(
                _runnable(path.stem, declared, parameters | (suite.suite_parameters or {}))
            )
            _rehearse(found[-1])
        # Great Expectations, pydantic and pandas raise errors of every kind at bad arguments.
        except Exception as error:
            raise UsageError(
                f"{path}, expectation {number} ({declared.type}): {engine.reason(error)}. "
                "Correct or remove it."
            ) from None
    return found


def _runnable(
    table: str, declared: WrittenExpectation, parameters: dict[str, Any]
) -> RunnableCheck:
    expectation, kwargs = _understood(declared, parameters)
    condition = expectation.row_condition.dict() if kwargs.pop("row_condition", None) else {}
    types = column_types(SUITE_TABLES[table]) if table in SUITE_TABLES else {}
    meta = declared.meta or {}
    tested = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    tested += kwargs.get("column_list", [])
    example = str(meta.get("example") or ", ".join(f"${name}" for name in tested))
    columns = tested + condition_columns(condition) + Template(example).get_identifiers()
    dated = any(types.get(column) == MOMENT for column in tested)
    if dated and not _COUNTING.search(declared.type):
        kwargs |= {key: as_moments(kwargs[key]) for key in _COMPARED if key in kwargs}
    row_filter = None
    if condition.get("type") == "pass_through":
        kwargs["row_condition"] = condition
        columns += _columns_in_text(condition["pass_through_filter"], types)
    elif condition:
        row_filter = as_filter(condition, types, parameters)
    label = re.sub(
        r"[^A-Za-z0-9_.-]+", "_", str(meta.get("name") or ".".join([*tested, declared.type]))
    )
    level: Any = meta.get("level")
    if level not in ("warn", "block"):
        level = "block" if expectation.severity.value == "critical" else "warn"
    said = declared.description or declared.kwargs.get("description")
    written = {name: f"{value:,}" for name, value in parameters.items() if name in _COUNTS}
    said = Template(said).safe_substitute(parameters | written) if said else _spelt_out(declared)
    check = Check(f"{table}.{label}", level, table, said, str(meta.get("advice", "")))
    columns, scope = list(dict.fromkeys(columns)), _scope(expectation)
    return RunnableCheck(check, declared.type, kwargs, tested, columns, scope, row_filter, example)


def _understood(
    declared: WrittenExpectation, parameters: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """The expectation, and its arguments as plain data."""
    engine.warm_up()
    from great_expectations.expectations import expectation_configuration, registry

    known = registry.list_registered_expectation_implementations()
    if declared.type not in known:
        raise ValueError(f"Great Expectations has no such type{_hint(declared.type, known)}")
    if _NEEDS_SQL.search(declared.type):
        raise ValueError("it needs an SQL data source, and the gate checks data frames")
    if declared.kwargs.get("windows"):
        raise ValueError("windows need GX Cloud's history of runs")
    given = {key: value for key, value in declared.kwargs.items() if key not in _REPORTING}
    configuration = expectation_configuration.ExpectationConfiguration(declared.type, given)
    configuration.severity = declared.kwargs.get("severity", declared.severity)
    with _parsing, warnings.catch_warnings():
        configuration.process_suite_parameters(parameters)
        # Row conditions written as text still work, and come back as objects.
        warnings.simplefilter("ignore", DeprecationWarning)
        expectation = configuration.to_domain_obj()
    return expectation, {k: v for k, v in configuration.kwargs.items() if k != "condition_parser"}


def _rehearse(runnable: RunnableCheck) -> None:
    """Raise now what the expectation would raise whatever the rows."""
    types = column_types(runnable.table)
    for column in runnable.columns:
        if column not in types:
            hint = _hint(column, types)
            raise ValueError(f"a load's {runnable.table.name} has no column {column!r}{hint}")
    has_lists = any(types[column] == pl.List for column in runnable.tested_columns)
    if has_lists and not _FOR_LISTS.search(runnable.expectation_type):
        raise ValueError("it would read each list as one text; a list can only be tested for null")
    for pattern in [runnable.kwargs.get("regex", ""), *runnable.kwargs.get("regex_list", [])]:
        re.compile(pattern)
    if runnable.scope != "row":
        # It may rightly fail to run on no rows, so only its row condition is tried.
        kwargs = {"min_value": 0, "row_condition": runnable.kwargs.get("row_condition")}
        runnable = replace(
            runnable, expectation_type="expect_table_row_count_to_be_between", kwargs=kwargs
        )
    judge(runnable, no_rows(runnable.table, runnable.columns))


def _hint(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, choices, 1)
    return f"; the nearest is {close[0]!r}" if close else ""


def _scope(expectation: Any) -> Scope:
    if _ABOUT_COLUMNS.search(expectation.expectation_type):
        return "schema"
    if not hasattr(expectation, "map_metric"):
        return "aggregate"
    return "all rows" if _ACROSS_ROWS.search(expectation.expectation_type) else "row"


def _columns_in_text(query: str, types: dict[str, Any]) -> list[str]:
    """A word that only looks like a column costs a read; the rehearsal finds a misspelt one."""
    for name in re.findall(r"(\w+)`?\s*(?:[=!]=|in\b|not\s+in\b)", query):
        if types.get(name) == MOMENT:
            raise ValueError(f"pandas finds no {name} equal to text; use a condition object")
    return [word for word in re.findall(r"\w+", query) if word in types]


def _spelt_out(declared: WrittenExpectation) -> str:
    arguments = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in declared.kwargs.items()
        if key not in _REPORTING
    ]
    return textwrap.shorten(f"{declared.type}({', '.join(arguments)})", 300, placeholder=" …")
