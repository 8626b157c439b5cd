"""Which rows of which tables a full export holds."""

from dataclasses import dataclass, field, replace
from typing import Literal

import duckdb

from crossduck.core.errors import UsageError
from crossduck.outputs.export import catalog
from crossduck.outputs.export.request import PARTITION_KEY, Request
from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import Selection
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import Column, Table
from crossduck.warehouse.tables.declaration import INTEGER
from crossduck.warehouse.tables.works import WORKS
from crossduck.warehouse.views import VIEWS
from crossduck.warehouse.views.readable import PUBLICATIONS

_YEAR = Column(PARTITION_KEY, INTEGER, "The published_year of the work that the row belongs to.")
_QUERY = "The result of a query."
# Of more works than this, tables keep their stored order: wide rows sort badly in little memory.
_MOST_SORTED = 50_000


@dataclass(frozen=True)
class Resource:
    """One file or partitioned folder of an export."""

    table: Table
    query: str
    # With "changes", the rows add to an earlier export; with "all", they replace its table.
    holds: Literal["all", "changes"] = "all"
    is_partitioned: bool = False
    # The columns that sort its rows. Without any, they keep the order that they come in.
    order: tuple[str, ...] = ()
    # All rows of a declared table or view. Any number of threads read a table in one order.
    is_whole: bool = False

    @property
    def needs_one_thread(self) -> bool:
        """Where nothing else makes the order of its rows the same each time."""
        return self.is_partitioned or not (self.order or self.is_whole)

    @property
    def sorted_query(self) -> str:
        order = ", ".join(map(identifier, self.order))
        return f"FROM ({self.query}) ORDER BY {order}" if order else self.query


@dataclass(frozen=True)
class Plan:
    resources: list[Resource]
    # Views that sum up the whole warehouse, and so would mislead beside a slice of it.
    omitted: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ChosenWorks:
    """The works that a request chooses."""

    # The relation of their DOIs.
    works: str
    selection: Selection

    def cuts(self, table: Table) -> bool:
        return bool(self.selection) and table.doi_column is not None

    def rows(self, table: Table, condition: str = "true") -> str:
        # The casts hold views to their declared types, which the manifest states.
        columns = ", ".join(
            f"{identifier(column.name)}::{column.type} AS {identifier(column.name)}"
            for column in table.columns
        )
        if self.cuts(table):
            condition = f"({condition}) AND {table.doi_column} IN (SELECT doi FROM {self.works})"
        return f"SELECT {columns} FROM {table.name} WHERE {condition}"


def choose_works(db: duckdb.DuckDBPyConnection, request: Request) -> ChosenWorks:
    """Once, so that even a condition with random() gives every table the same works."""
    selection = request.selection
    if not selection:
        return ChosenWorks(WORKS.name, selection)
    # A copy can lose its last work, and a program's own condition can rightly match none.
    allow_empty = request.since_load is not None or not replace(selection, where=None)
    return ChosenWorks(select_works(db, selection, allow_empty=allow_empty).table, selection)


def can_be_cut(table: Table) -> bool:
    return table in catalog.FOR_ANALYSTS and not table.is_summary


def full_plan(db: duckdb.DuckDBPyConnection, request: Request, chosen: ChosenWorks) -> Plan:
    if request.query is not None:
        return Plan([Resource(*catalog.described(db, "query", _QUERY, request.query, {}))])
    tables = _tables(db, request)
    is_whole = not chosen.selection and request.since_load is None
    omitted = [table.name for table in tables if not is_whole and not can_be_cut(table)]
    if omitted and request.tables is not None:
        raise UsageError(
            f"The rows of {omitted[0]} do not belong to single works, so a selection and "
            "--since-load cannot cut it. Export it on its own, or use --query."
        )
    resources = [resource_of(db, table, chosen) for table in tables if table.name not in omitted]
    return Plan(resources, omitted)


def _tables(db: duckdb.DuckDBPyConnection, request: Request) -> list[Table]:
    if request.writes_records:
        return [WORKS]
    holds_one = request.is_one_file and request.format != "xlsx"
    if request.tables is None:
        return [PUBLICATIONS] if holds_one else catalog.FOR_ANALYSTS
    tables = catalog.named_tables(db, request.tables)
    if holds_one and len(tables) > 1:
        raise UsageError(
            f"One {request.format} file holds one table, and --tables names {len(tables)}. "
            "Name a folder or an .xlsx file for them all."
        )
    return tables


def resource_of(
    db: duckdb.DuckDBPyConnection, table: Table, chosen: ChosenWorks, changes: str | None = None
) -> Resource:
    """All of the table's rows in the slice, or those that meet the condition `changes`."""
    if table.name not in catalog.DECLARED:
        return Resource(*catalog.users_table(db, table.name))
    query = chosen.rows(table, changes or "true")
    is_whole = not changes and not chosen.cuts(table)
    resource = Resource(table, query, "changes" if changes else "all", is_whole=is_whole)
    if table in VIEWS:
        # No gate holds a view to its key, so the other columns settle ties.
        return replace(resource, order=(*dict.fromkeys([*table.key, *table.column_names]),))
    sized = chosen.rows(WORKS if table.parent else table, changes or "true")
    order = table.key if count(db, f"SELECT count(*) FROM ({sized})") <= _MOST_SORTED else ()
    return replace(resource, order=order)


def partitioned(plan: Plan, request: Request) -> Plan:
    by_year = _by_year if request.query is None else _by_own_year
    return replace(plan, resources=[by_year(resource) for resource in plan.resources])


def _by_year(resource: Resource) -> Resource:
    table = resource.table
    if table is not WORKS and table.parent is None:
        return resource
    if PARTITION_KEY in table.column_names:
        return replace(resource, is_partitioned=True)
    query = f"""
        SELECT child.*, works.{PARTITION_KEY}
        FROM ({resource.query}) child LEFT JOIN works ON works.doi = child.{table.doi_column}"""
    table = replace(table, columns=(*table.columns, _YEAR))
    return replace(resource, table=table, query=query, is_partitioned=True)


def _by_own_year(resource: Resource) -> Resource:
    columns = resource.table.columns
    year_types = [column.type for column in columns if column.name == PARTITION_KEY]
    if year_types not in (["INTEGER"], ["BIGINT"]) or len(columns) == 1:
        raise UsageError(
            f"To be partitioned, the query needs an integer column named {PARTITION_KEY} and at "
            "least one other column."
        )
    return replace(resource, is_partitioned=True)
