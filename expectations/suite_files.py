"""Reading the user's own suites, <home>/expectations/<table>.json."""

import difflib
import json
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from crossduck.core.errors import UsageError
from crossduck.core.messages import log
from crossduck.expectations import engine
from crossduck.expectations.checks import Check
from crossduck.expectations.conditions import Condition, as_filter, as_moments, condition_columns
from crossduck.expectations.user_checks import (
    SUITE_TABLES,
    Scope,
    UserCheck,
    loaded_columns,
    rehearse,
)
from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.declaration import DATE, TIMESTAMP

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


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    kwargs: dict[str, Any] = {}
    severity: str = "critical"
    description: str | None = None
    meta: dict[str, Any] | None = None
    id: Any = None
    notes: Any = None
    rendered_content: Any = None


class _Suite(msgspec.Struct):
    expectations: list[_Entry]
    suite_parameters: dict[str, Any] | None = None


def read_user_suites(folder: Path) -> list[UserCheck]:
    """Every expectation of every suite. One that cannot be run is an error now, not later."""
    if not folder.exists() and not folder.is_symlink():
        return []
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UsageError(f"Cannot list {folder}: {error.strerror}. It must be a folder.") from None
    found = []
    for path in paths:
        if path.suffix.lower() == ".json":
            found += _read_suite(path)
        else:
            log.warning("Skipped %s: a suite's name is <table>.json.", path)
    return _numbered(found)


def _read_suite(path: Path) -> list[UserCheck]:
    if path.stem not in SUITE_TABLES:
        raise UsageError(
            f"{path}: a suite is named after its table, and loads fill no table {path.stem!r}. "
            f"Rename it after one of: {', '.join(SUITE_TABLES)}."
        )
    try:
        # json detects byte order marks and UTF-16, which Windows editors write.
        suite = msgspec.convert(json.loads(path.read_bytes()), _Suite)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{path} is no Great Expectations suite: {error}. Correct or remove it."
        ) from None
    engine.warm_up()
    found = []
    for number, entry in enumerate(suite.expectations, 1):
        try:
            found.append(_user_check(SUITE_TABLES[path.stem], entry, suite.suite_parameters or {}))
        # Great Expectations, pydantic and pandas raise errors of every kind at bad arguments.
        except Exception as error:
            raise UsageError(
                f"{path}, expectation {number} ({entry.type}): {engine.reason(error)}. "
                "Correct or remove it."
            ) from None
    return found


def _user_check(table: Table, entry: _Entry, parameters: dict[str, Any]) -> UserCheck:
    expectation, kwargs, condition = _understood(entry, parameters)
    types = {column.name: column.type for column in loaded_columns(table)}
    tested = _tested_columns(kwargs)
    columns = tested + condition_columns(condition or {})
    for column in columns:
        if column not in types:
            raise ValueError(
                f"a load's {table.name} has no column {column!r}{_hint(column, types)}"
            )
    if any(types[column].endswith("[]") for column in tested) and not _FOR_LISTS.search(entry.type):
        raise ValueError("it would read each list as one text; a list can only be tested for null")
    dated = any(types[column] in (DATE, TIMESTAMP) for column in tested)
    if dated and not _COUNTING.search(entry.type):
        kwargs |= {key: as_moments(kwargs[key]) for key in _COMPARED if key in kwargs}
    for pattern in [kwargs.get("regex", ""), *kwargs.get("regex_list", [])]:
        re.compile(pattern)
    row_filter = None
    if condition and condition["type"] == "pass_through":
        kwargs["row_condition"] = condition
        columns += _columns_in_text(condition["pass_through_filter"], types)
    elif condition:
        row_filter = as_filter(condition, types)
    label = (entry.meta or {}).get("name") or ".".join([*tested, entry.type])
    check = Check(
        f"{table.name}.{re.sub(r'[^A-Za-z0-9_.-]+', '_', str(label))}",
        "block" if expectation.severity.value == "critical" else "warn",
        table.name,
        entry.description or entry.kwargs.get("description") or _spelt_out(entry),
    )
    scope = _scope(expectation)
    user_check = UserCheck(check, entry.type, kwargs, tested, columns, scope, row_filter)
    rehearse(user_check)
    return user_check


def _understood(
    entry: _Entry, parameters: dict[str, Any]
) -> tuple[Any, dict[str, Any], Condition | None]:
    """The expectation; then, as plain data, its arguments and its row condition."""
    from great_expectations.expectations.registry import (
        list_registered_expectation_implementations,
    )

    known = list_registered_expectation_implementations()
    if entry.type not in known:
        raise ValueError(f"Great Expectations has no such type{_hint(entry.type, known)}")
    if _NEEDS_SQL.search(entry.type):
        raise ValueError("it needs an SQL data source, and the gate checks data frames")
    if entry.kwargs.get("windows"):
        raise ValueError("windows need GX Cloud's history of runs")
    given = {key: value for key, value in entry.kwargs.items() if key not in _REPORTING}
    configuration = engine.configure(entry.type, given)
    configuration.severity = entry.kwargs.get("severity", entry.severity)
    configuration.process_suite_parameters(parameters)
    with warnings.catch_warnings():
        # Row conditions written as text still work, and come back as objects.
        warnings.simplefilter("ignore", DeprecationWarning)
        expectation = configuration.to_domain_obj()
    kwargs = dict(configuration.kwargs)
    kwargs.pop("condition_parser", None)
    condition = expectation.row_condition.dict() if kwargs.pop("row_condition", None) else None
    return expectation, kwargs, condition


def _hint(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, choices, 1)
    return f"; the nearest is {close[0]!r}" if close else ""


def _scope(expectation: Any) -> Scope:
    if _ABOUT_COLUMNS.search(expectation.expectation_type):
        return "schema"
    if not hasattr(expectation, "map_metric"):
        return "aggregate"
    return "all rows" if _ACROSS_ROWS.search(expectation.expectation_type) else "row"


def _tested_columns(kwargs: dict[str, Any]) -> list[str]:
    single = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    return single + list(kwargs.get("column_list", []))


def _columns_in_text(query: str, types: dict[str, str]) -> list[str]:
    """A word that only looks like a column costs a read; the rehearsal finds a misspelt one."""
    for name in re.findall(r"(\w+)`?\s*(?:[=!]=|in\b|not\s+in\b)", query):
        if types.get(name) in (DATE, TIMESTAMP):
            raise ValueError(f"pandas finds no {name} equal to text; use a condition object")
    return [word for word in re.findall(r"\w+", query) if word in types]


def _spelt_out(entry: _Entry) -> str:
    arguments = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in entry.kwargs.items()
        if key not in _REPORTING
    ]
    return textwrap.shorten(f"{entry.type}({', '.join(arguments)})", 300, placeholder=" …")


def _numbered(found: list[UserCheck]) -> list[UserCheck]:
    """The second check of a name gets :2, which no chosen name can hold."""
    seen: Counter[str] = Counter()
    numbered = []
    for user_check in found:
        name = user_check.check.name
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name}:{seen[name]}"
        numbered.append(replace(user_check, check=replace(user_check.check, name=name)))
    return numbered
