"""The tables that an export can name: the declared ones, the user's own, and a query's result."""

from collections.abc import Sequence
from difflib import get_close_matches

import duckdb

from crossduck.core.errors import UsageError
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import DERIVED_TABLES, TABLES, Column, Table
from crossduck.warehouse.user_query import checked_query, distinct_names
from crossduck.warehouse.views import VIEWS

DECLARED = TABLES | {table.name: table for table in (*DERIVED_TABLES, *VIEWS)}
# Those outside the schema ops.
FOR_ANALYSTS = [table for table in DECLARED.values() if "." not in table.name]

_LIST_THEM = 'See: crossduck sql "SHOW ALL TABLES"'
# Parquet has no 128-bit integer, and DuckDB would write every sum() as an inexact DOUBLE.
_PARQUET_TYPES = {"HUGEINT": "BIGINT", "UHUGEINT": "UBIGINT"}


def named_tables(db: duckdb.DuckDBPyConnection, names: Sequence[str]) -> list[Table]:
    """A table or view of the user's own comes without columns; users_table reads them."""
    known: dict[str, Table] = {}
    for name, (schema, bare) in _catalog(db).items():
        table = DECLARED.get(name) or Table(name, "", (), (), parent=None)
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


def users_table(db: duckdb.DuckDBPyConnection, name: str) -> tuple[Table, str]:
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
    return described(db, name, description, text, dict(comments))


def described(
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
