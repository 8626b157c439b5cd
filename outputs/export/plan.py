"""Which rows of which tables an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

import duckdb

from crossduck.core.errors import UsageError
from crossduck.outputs.export.request import PARTITION_KEY, Request
from crossduck.warehouse.condition import checked_condition
from crossduck.warehouse.derived import DERIVED_TABLES
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.storage.access import last_load_id
from crossduck.warehouse.storage.snapshot import latest_load_id
from crossduck.warehouse.tables import DATA_TABLES, REGISTRY_TABLES, TABLES, Column, Table
from crossduck.warehouse.tables.declaration import INTEGER, TEXT
from crossduck.warehouse.user_query import checked_query, distinct_names
from crossduck.warehouse.views import VIEWS

_COMPUTED = {table.name: table for table in (*DERIVED_TABLES, *VIEWS)}
_DECLARED = TABLES | _COMPUTED
_FOR_ANALYSTS = [table for table in (*DATA_TABLES, *_COMPUTED.values()) if "." not in table.name]
_YEAR = Column(PARTITION_KEY, INTEGER, "The published_year of the work that the row belongs to.")
_REMOVED = Table(
    "removed_dois",
    "Works that were removed since the given load and are not in the warehouse now.",
    key=("doi",),
    parent=None,
    columns=(
        Column("doi", TEXT, "The removed work's DOI."),
        Column("load_id", INTEGER, "The removal or undo that took it out."),
    ),
)
# Their rows may be about works that are not loaded, but --where can cut them by this column.
_AFFECTED_DOI = {"retractions": "doi", "retraction_watch": "doi", "changes": "doi"}
# Other records, such as a notice, change these rows. The work's own load_id does not tell.
_CHANGED_BY_OTHERS = {"retractions", "cites_retracted", "affiliations", "changes"}
_LIST_THEM = 'See: crossduck sql "SHOW ALL TABLES"'
# Of more works than this, tables keep their stored order: wide rows sort badly in little memory.
_MOST_SORTED = 50_000
# Parquet has no 128-bit integer, and DuckDB would write every sum() as an inexact DOUBLE.
_PARQUET_TYPES = {"HUGEINT": "BIGINT", "UHUGEINT": "UBIGINT"}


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
    # A whole stored table, which any number of threads read in the same order.
    is_plain_scan: bool = False

    @property
    def needs_one_thread(self) -> bool:
        """Where nothing else makes the order of its rows the same each time."""
        return self.is_partitioned or not (self.order or self.is_plain_scan)

    @property
    def sorted_query(self) -> str:
        order = ", ".join(map(identifier, self.order))
        return f"FROM ({self.query}) ORDER BY {order}" if order else self.query


@dataclass(frozen=True)
class Plan:
    resources: list[Resource]
    # Views that sum up the whole warehouse, and so would mislead beside a slice of it.
    omitted: list[str]


def make_plan(db: duckdb.DuckDBPyConnection, request: Request) -> Plan:
    partitioned = request.partition_by is not None
    if request.query is not None:
        return _plan_query(db, request.query, partitioned)
    names = ["works"] if request.format == "jsonl" else request.tables
    return _plan_tables(db, names, request.where, request.since_load, partitioned)


def _plan_tables(
    db: duckdb.DuckDBPyConnection,
    names: Sequence[str] | None,
    where: str | None,
    since_load: int | None,
    partitioned: bool,
) -> Plan:
    tables = _FOR_ANALYSTS if names is None else _named_tables(db, names)
    works = count(db, f"SELECT count(*) FROM {_select_works(db, where, since_load)}")
    resources, omitted = [], []
    for table in tables:
        resource = _slice(db, table, works, where is not None, since_load)
        if resource is not None:
            resources.append(_by_year(resource) if partitioned else resource)
        elif names is None:
            omitted.append(table.name)
        else:
            raise UsageError(
                f"The rows of {table.name} do not belong to single works, so --where and "
                "--since-load cannot cut it. Export it on its own, or use --query."
            )
    if since_load is not None:
        removed = f"""
            SELECT doi, max(load_id) AS load_id FROM ops.reversals ANTI JOIN works USING (doi)
            WHERE event = 'removed' AND load_id > {since_load:d} GROUP BY doi"""
        resources.append(Resource(_REMOVED, removed, "changes", order=_REMOVED.key))
    return Plan(resources, omitted)


def _plan_query(db: duckdb.DuckDBPyConnection, text: str, partitioned: bool) -> Plan:
    table, query = _described(db, "query", "The result of a query.", text, {})
    year_types = [column.type for column in table.columns if column.name == PARTITION_KEY]
    if partitioned and (year_types not in (["INTEGER"], ["BIGINT"]) or len(table.columns) == 1):
        raise UsageError(
            f"To be partitioned, the query needs an integer column named {PARTITION_KEY} and at "
            "least one other column."
        )
    return Plan([Resource(table, query, is_partitioned=partitioned)], [])


def work_column(table: Table) -> str | None:
    """The column that names the work which each row belongs to."""
    return table.key[0] if table.name == "works" or table.parent else None


def _select_works(db: duckdb.DuckDBPyConnection, where: str | None, since_load: int | None) -> str:
    """Names the table of them. Even a condition with random() gives every table the same works."""
    matching = "works"
    if where is not None:
        matching = "export_matching"
        db.execute(
            f"CREATE TEMP TABLE {matching} AS "
            f"SELECT doi, load_id FROM works WHERE {checked_condition(db, where)}"
        )
    if since_load is None:
        return matching
    if not 0 <= since_load <= last_load_id(db):
        raise UsageError(
            f"There is no load {since_load}; the tables are at load {latest_load_id(db)}. "
            "Give the load_id from the last export's datapackage.json, or 0 for everything."
        )
    db.execute(f"""
        CREATE TEMP TABLE export_changed AS
        SELECT doi FROM {matching} WHERE load_id > {since_load:d} OR doi IN (
            SELECT doi FROM ops.reversals WHERE event = 'restored' AND load_id > {since_load:d}
        )""")
    return "export_changed"


def _slice(
    db: duckdb.DuckDBPyConnection, table: Table, works: int, has_where: bool, since_load: int | None
) -> Resource | None:
    """None when the table has no honest slice."""
    if table.name not in _DECLARED:
        is_whole = not has_where and since_load is None
        return Resource(*_users_table(db, table.name)) if is_whole else None
    doi = work_column(table) or _AFFECTED_DOI.get(table.name)
    is_registry = table in REGISTRY_TABLES.values()
    is_look_up = is_registry or table in DERIVED_TABLES
    if not doi and not is_look_up and (has_where or since_load is not None):
        return None
    conditions = [f"{doi} IN (SELECT doi FROM export_matching)"] if has_where and doi else []
    holds: Literal["all", "changes"] = "all"
    if since_load is not None and is_registry:
        # An undo or a new edition deletes registry rows without a trace, and a work that enters
        # a --where slice needs its older rows. In both cases only the whole table is right.
        if not conditions and not table.edition and not _undone_since(db, since_load):
            conditions, holds = [f"load_id > {since_load:d}"], "changes"
    elif since_load is not None and not is_look_up and table.name not in _CHANGED_BY_OTHERS:
        conditions, holds = [f"{doi} IN (SELECT doi FROM export_changed)"], "changes"
    # The casts hold views to their declared types, which the manifest states.
    columns = ", ".join(
        f"{identifier(column.name)}::{column.type} AS {identifier(column.name)}"
        for column in table.columns
    )
    condition = " AND ".join(conditions) or "true"
    query = f"SELECT {columns} FROM {table.name} WHERE {condition}"
    if table in VIEWS:
        # No gate holds a view to its key, so the other columns settle ties.
        return Resource(
            table, query, holds, order=(*dict.fromkeys([*table.key, *table.column_names]),)
        )
    size = works if work_column(table) else count(db, f"SELECT count(*) FROM ({query})")
    order = table.key if size <= _MOST_SORTED else ()
    return Resource(table, query, holds, order=order, is_plain_scan=not conditions)


def _undone_since(db: duckdb.DuckDBPyConnection, load_id: int) -> bool:
    query = "SELECT count(*) FROM ops.loads WHERE command = 'undo' AND load_id > ?"
    return bool(single_value(db, query, load_id))


def _by_year(resource: Resource) -> Resource:
    table, doi = resource.table, work_column(resource.table)
    if doi is None:
        return resource
    if PARTITION_KEY in table.column_names:
        return replace(resource, is_partitioned=True)
    query = f"""
        SELECT child.*, works.{PARTITION_KEY}
        FROM ({resource.query}) child LEFT JOIN works ON works.doi = child.{doi}"""
    table = replace(table, columns=(*table.columns, _YEAR))
    return replace(resource, table=table, query=query, is_partitioned=True)


def _named_tables(db: duckdb.DuckDBPyConnection, names: Sequence[str]) -> list[Table]:
    """A table or view of the user's own comes without columns; _users_table reads them."""
    known: dict[str, Table] = {}
    for name, (schema, bare) in _catalog(db).items():
        table = _DECLARED.get(name) or Table(name, "", (), (), parent=None)
        quoted = [f"{one}.{other}" for one in _spellings(schema) for other in _spellings(bare)]
        for spelling in (name, *quoted, identifier(name)):
            known.setdefault(spelling.lower(), table)
    wanted = [name.strip().lower() for name in names if name.strip()]
    if not wanted:
        raise UsageError("--tables names no table. Give some, such as works,work_references.")
    for name in wanted:
        if name not in known:
            plain = [table.name for table in known.values()]
            similar = [each for each in plain if each.lower().endswith(f".{name}")]
            similar += get_close_matches(name, plain, n=1)
            hint = f"Did you mean {similar[0]}?" if similar else _LIST_THEM
            raise UsageError(f"There is no table or view named {name}. {hint}")
    return list(dict.fromkeys(known[name] for name in wanted))


def _spellings(name: str) -> tuple[str, str]:
    return name, identifier(name)


def _catalog(db: duckdb.DuckDBPyConnection) -> dict[str, tuple[str, str]]:
    """The schema and name of each table and view, by what an export calls it."""
    found = db.execute("""
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_catalog = current_database() ORDER BY ALL""").fetchall()
    return {
        name if schema == "main" else f"{schema}.{name}": (schema, name) for schema, name in found
    }


def _users_table(db: duckdb.DuckDBPyConnection, name: str) -> tuple[Table, str]:
    place = _catalog(db)[name]
    comments = db.execute(
        """
        SELECT column_name, comment FROM duckdb_columns()
        WHERE database_name = current_database() AND schema_name = ? AND table_name = ?""",
        place,
    ).fetchall()
    catalog = single_value(db, "SELECT current_database()")
    text = "FROM " + ".".join(map(identifier, (catalog, *place)))
    description = "A table or view that a user added to the warehouse."
    return _described(db, name, description, text, dict(comments))


def _described(
    db: duckdb.DuckDBPyConnection,
    name: str,
    description: str,
    text: str,
    comments: dict[str, str | None],
) -> tuple[Table, str]:
    checked = checked_query(db, text)
    columns = tuple(
        Column(column, _PARQUET_TYPES.get(kind, kind), comments.get(column) or "")
        for column, kind in zip(distinct_names(checked.names), checked.types, strict=True)
    )
    values = ", ".join(
        f"#{number}{f'::{column.type}' if kind in _PARQUET_TYPES else ''} "
        f"AS {identifier(column.name)}"
        for number, (column, kind) in enumerate(zip(columns, checked.types, strict=True), 1)
    )
    table = Table(name, description, key=(), columns=columns, parent=None)
    return table, f"SELECT {values} FROM {checked.source}"
