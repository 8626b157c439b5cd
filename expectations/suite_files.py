"""Reading the user's own suites, <home>/expectations/<table>.json."""

import difflib
import json
import re
import textwrap
import warnings
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from crossduck.expectations import engine
from crossduck.expectations.checks import Check
from crossduck.expectations.user_checks import (
    SUITE_TABLES,
    Scope,
    UserCheck,
    loaded_columns,
    rehearse,
)
from crossduck.warehouse.errors import UsageError
from crossduck.warehouse.messages import log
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
    expectation, kwargs = _understood(entry, parameters)
    tested = _tested_columns(kwargs)
    columns = list(dict.fromkeys(tested + _condition_columns(kwargs.get("row_condition"), table)))
    types = {column.name: column.type for column in loaded_columns(table)}
    for column in columns:
        if column not in types:
            close = difflib.get_close_matches(column, types, 1)
            hint = f"; the nearest is {close[0]!r}" if close else ""
            raise ValueError(f"a load's {table.name} has no column {column!r}{hint}")
    if any(types[column] in (DATE, TIMESTAMP) for column in tested):
        kwargs |= {key: _moments(kwargs[key]) for key in _COMPARED if key in kwargs}
    if "row_condition" in kwargs:
        kwargs["row_condition"] = _with_moments(kwargs["row_condition"], types)
    label = (entry.meta or {}).get("name") or ".".join([*tested, entry.type])
    check = Check(
        f"{table.name}.{re.sub(r'[^A-Za-z0-9_.-]+', '_', str(label))}",
        "block" if expectation.severity.value == "critical" else "warn",
        table.name,
        entry.description or entry.kwargs.get("description") or _spelt_out(entry),
    )
    user_check = UserCheck(check, entry.type, kwargs, tested, columns, _scope(expectation))
    rehearse(user_check)
    return user_check


def _understood(entry: _Entry, parameters: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The expectation, and its arguments as plain data with every parameter filled in."""
    from great_expectations.expectations.registry import (
        list_registered_expectation_implementations,
    )

    known = list_registered_expectation_implementations()
    if entry.type not in known:
        close = difflib.get_close_matches(entry.type, known, 1)
        hint = f"; the nearest is {close[0]}" if close else ""
        raise ValueError(f"Great Expectations has no such type{hint}")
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
    if kwargs.pop("row_condition", None):
        kwargs["row_condition"] = expectation.row_condition.dict()
    return expectation, kwargs


def _scope(expectation: Any) -> Scope:
    if _ABOUT_COLUMNS.search(expectation.expectation_type):
        return "schema"
    if not hasattr(expectation, "map_metric"):
        return "aggregate"
    return "all rows" if _ACROSS_ROWS.search(expectation.expectation_type) else "row"


def _tested_columns(kwargs: dict[str, Any]) -> list[str]:
    single = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    return single + list(kwargs.get("column_list", []))


def _condition_columns(condition: dict[str, Any] | None, table: Table) -> list[str]:
    if condition is None:
        return []
    if "conditions" in condition:
        return [
            name for part in condition["conditions"] for name in _condition_columns(part, table)
        ]
    if "pass_through_filter" in condition:
        # A word that only looks like a column costs a read; the rehearsal finds a misspelt one.
        words = set(re.findall(r"\w+", condition["pass_through_filter"]))
        return [column.name for column in loaded_columns(table) if column.name in words]
    return [condition[key]["name"] for key in ("column", "other_column") if key in condition]


def _moments(value: Any) -> Any:
    """JSON has only text for dates. The tables' times are UTC, without a zone."""
    if isinstance(value, list):
        return [_moments(item) for item in value]
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"{value!r} is no date such as 2024-03-27") from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _with_moments(condition: dict[str, Any], types: dict[str, str]) -> dict[str, Any]:
    """A row condition's dates in the one form that pandas compares rightly."""
    if "conditions" in condition:
        parts = [_with_moments(part, types) for part in condition["conditions"]]
        return condition | {"conditions": parts}
    if "parameter" not in condition or types[condition["column"]["name"]] not in (DATE, TIMESTAMP):
        return condition
    if condition["operator"] in ("IN", "NOT_IN"):
        raise ValueError("a row condition cannot look dates up in a list; compare them one by one")
    return condition | {"parameter": _moments(condition["parameter"]).isoformat()}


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
