"""A user's --where: checked to be one condition, and examined for what it depends on."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb

from crossduck.core.errors import CrossduckError, gist
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.tables import WORK_TABLES

Node = dict[str, Any]

# The fault of the query, and not of the disk or the memory.
QUERY_ERRORS = (duckdb.DataError, duckdb.ProgrammingError)

_WORK_TABLE_NAMES = {table.name for table in WORK_TABLES}
_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_NOT_IN_A_SHARD = {*_CLOCK_WORDS, "first_load_id", "load_id"}
_CLAUSES = ("modifiers", "group_expressions", "having", "qualify", "sample")


def checked_condition(db: duckdb.DuckDBPyConnection, text: str) -> str:
    """SQL to put after `FROM works WHERE`."""
    _parse(db, text)
    # The line break ends a trailing comment.
    condition = f"({text}\n)"
    try:
        db.sql(f"SELECT doi FROM works WHERE {condition}")
    except duckdb.Error as error:
        raise bad_condition(str(error)) from None
    return condition


def bad_condition(cause: str) -> CrossduckError:
    return CrossduckError(
        f"--where does not work: {gist(cause)}. Give one SQL condition on works, such as "
        "\"type = 'journal-article'\"."
    )


def judges_each_work_alone(db: duckdb.DuckDBPyConnection, text: str) -> bool:
    """Whether a work's own rows provably decide the condition, the same on any day.

    Such a condition can be applied shard by shard, so that what it leaves out never reaches disk.
    """
    nodes = list(_walk(_parse(db, text)))
    steady_names = _steady_functions()
    for node in nodes:
        kind = node.get("class")
        if kind == "FUNCTION" and node["function_name"].lower() not in steady_names:
            return False
        if kind == "COLUMN_REF" and node["column_names"][-1].lower() in _NOT_IN_A_SHARD:
            return False
        if kind == "WINDOW" or (kind == "SUBQUERY" and not _stays_within_the_work(node)):
            return False
    return True


def columns_of_works(db: duckdb.DuckDBPyConnection, text: str) -> set[str] | None:
    """Names among which are all the columns of works that it reads. None if it may read any."""
    condition = _parse(db, text)
    # The star of EXISTS (SELECT * ...) is never looked at.
    for node in _walk(condition):
        if node.get("subquery_type") == "EXISTS" and not node["subquery"]["node"].get("having"):
            listed = node["subquery"]["node"]["select_list"]
            listed[:] = [item for item in listed if item["class"] != "STAR"]
    nodes = list(_walk(condition))
    names = [_column(node) for node in nodes if node.get("class") == "COLUMN_REF"]
    rows = {"works"} | {
        n["alias"].lower() for n in nodes if n.get("table_name", "").lower() == "works"
    }
    if any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in nodes) or any(
        name[-1] in rows for name in names
    ):
        return None
    # `title.lower()` is a function whose schema is the column.
    owners = {str(node.get(key, "")).lower() for node in nodes for key in ("schema", "catalog")}
    return owners | {part for name in names for part in name}


@cache
def _steady_functions() -> set[str]:
    """Those that always give the same answer, and the built-in macros made only of such."""
    with duckdb.connect() as db:
        listed = db.execute(
            "SELECT function_name, stability, macro_definition FROM duckdb_functions() "
            "WHERE function_type IN ('scalar', 'aggregate', 'macro')"
        ).fetchall()
    words = {name: set(re.findall(r"\w+", body.lower())) for name, _, body in listed if body}
    # year() and its kin vary only on zoned times, which no table has. age(x) reads the clock.
    steady = {name for name, stability, body in listed if body or stability == "CONSISTENT"}
    changing = {name for name, *_ in listed} - steady | {"age", "select", *_CLOCK_WORDS}
    while tainted := {name for name, used in words.items() if used & changing} - changing:
        changing |= tainted
    return {name for name, *_ in listed} - changing


def _parse(db: duckdb.DuckDBPyConnection, text: str) -> Node:
    """Parsed bare and in brackets, so that neither `a) OR (b` nor `a LIMIT 1` gets through."""
    for form in (f"{text}\n", f"({text}\n)"):
        query = f"SELECT 1 FROM works WHERE {form}"
        serialised = single_value(db, "SELECT json_serialize_sql(?)", query)
        parsed = json.loads(serialised)
        if parsed["error"]:
            raise bad_condition(parsed["error_message"])
    node: Node = parsed["statements"][0]["node"]
    if len(parsed["statements"]) > 1 or "where_clause" not in node or any(map(node.get, _CLAUSES)):
        raise bad_condition("it is more than a condition")
    condition: Node = node["where_clause"]
    return condition


def _walk(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _walk(inner)


def _stays_within_the_work(subquery: Node) -> bool:
    """True of `doi IN (SELECT doi FROM child ...)` and of `(... WHERE child.doi = works.doi)`."""
    select = subquery["subquery"]["node"]
    source = select.get("from_table", {})
    if (
        source.get("type") != "BASE_TABLE"
        or source["table_name"].lower() not in _WORK_TABLE_NAMES
        or source["schema_name"]
        or source["sample"]
        or source["column_name_alias"]
        or select["cte_map"]["map"]
        or select["sample"]
        or any(modifier["type"] != "DISTINCT_MODIFIER" for modifier in select["modifiers"])
        or any(modifier["distinct_on_targets"] for modifier in select["modifiers"])
        or any(node.get("class") == "SUBQUERY" for node in _walk(select))
    ):
        return False
    alias = (source["alias"] or source["table_name"]).lower()
    own_doi = (["doi"], [alias, "doi"])
    where = select["where_clause"] or {}
    for part in where["children"] if where.get("type") == "CONJUNCTION_AND" else [where]:
        if part.get("type") == "COMPARE_EQUAL" and alias != "works":
            sides = [_column(part["left"]), _column(part["right"])]
            if ["works", "doi"] in sides and any(side in own_doi for side in sides):
                return True
    return (
        subquery["comparison_type"] == "COMPARE_EQUAL"
        and _column(subquery["child"]) in (["doi"], ["works", "doi"])
        and [_column(item) in own_doi for item in select["select_list"]] == [True]
        and all(_column(item) in own_doi for item in select["group_expressions"])
    )


def _column(node: Node | None) -> list[str]:
    return [name.lower() for name in (node or {}).get("column_names", [])]
