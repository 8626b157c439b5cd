"""Row conditions of expectations, as Arrow filters.

Great Expectations would hand them to pandas' query(), where `date == "2020-01-01"` matches no row
and `!=` keeps null text but drops null numbers. Here they mean what they would in SQL.
"""

import operator
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import reduce
from typing import Any

import pyarrow.compute as pc

from crossduck.expectations.columns import MOMENT

Condition = dict[str, Any]

_OPERATORS: dict[str, Any] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "IN": lambda column, values: column.isin(values),
    "NOT_IN": lambda column, values: ~column.isin(values) & column.is_valid(),
    "and": operator.and_,
    "or": operator.or_,
}


def condition_columns(condition: Condition) -> list[str]:
    if "conditions" in condition:
        return [name for part in condition["conditions"] for name in condition_columns(part)]
    return [condition[key]["name"] for key in ("column", "other_column") if key in condition]


def as_filter(
    condition: Condition, types: Mapping[str, Any], parameters: Mapping[str, Any]
) -> pc.Expression:
    kind = condition["type"]
    if kind in ("and", "or"):
        parts = [as_filter(part, types, parameters) for part in condition["conditions"]]
        return reduce(_OPERATORS[kind], parts)
    if kind == "pass_through":
        raise ValueError("a row condition written as text must stand alone")
    name = condition["column"]["name"]
    column = pc.field(name)
    if kind == "nullity":
        return column.is_null() if condition["is_null"] else column.is_valid()
    other = condition.get("parameter")
    if isinstance(other, dict):
        other = parameters[other["$PARAMETER"]]
    if kind == "column_comparison":
        other = pc.field(condition["other_column"]["name"])
    elif types.get(name) == MOMENT:
        other = as_moments(other)
    return _OPERATORS[condition["operator"]](column, other)


def as_moments(value: Any) -> Any:
    """JSON has only text for dates. The tables' times are UTC, without a zone."""
    if isinstance(value, list):
        return [as_moments(item) for item in value]
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"{value!r} is no date such as 2024-03-27") from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
