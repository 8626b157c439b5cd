"""A change to one table, worked out before the warehouse is opened for writing."""

import itertools
from dataclasses import dataclass

import duckdb

from crossduck.warehouse.queries import count
from crossduck.warehouse.schema.users_objects import added_columns, restore_values
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import Table

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Patch:
    """Rows go, are updated and come, in that order.

    Each is a relation in SQL, or None for no rows. None may read the warehouse, which changes
    under it: use `stored`.
    """

    table: Table
    # The columns by which `dropped` and `updated` name their rows.
    by: tuple[str, ...] = ("doi",)
    dropped: str | None = None
    added: str | None = None
    updated: str | None = None
    updated_columns: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.dropped or self.added or self.updated)


def stored(db: duckdb.DuckDBPyConnection, query: str) -> str | None:
    """A temporary table of a query's rows; None when it has none."""
    name = f"temp.stored_{next(_numbers)}"
    return name if count(db, f"CREATE TEMP TABLE {name} AS {query}") else None


def difference(db: duckdb.DuckDBPyConnection, table: Table, old: str, new: str) -> Patch:
    """What turns the rows of the relation `old` into those of `new`."""
    was, now = (f"SELECT {table.column_list} FROM {rows}" for rows in (old, new))
    dropped = stored(db, f"SELECT {', '.join(table.key)} FROM ({was} EXCEPT {now})")
    return Patch(table, table.key, dropped, stored(db, f"{now} EXCEPT {was}"))


def patched(rows: str, patch: Patch) -> str:
    """A query for the rows of the query `rows` after the patch."""
    by = ", ".join(patch.by)
    if patch.dropped:
        rows = f"FROM ({rows}) ANTI JOIN {patch.dropped} USING ({by})"
    if patch.updated:
        values = ", ".join(
            f"if(u.{patch.by[0]} IS NULL, t.{name}, u.{name}) AS {name}"
            for name in patch.updated_columns
        )
        rows = (
            f"SELECT t.* REPLACE ({values}) FROM ({rows}) AS t "
            f"LEFT JOIN {patch.updated} AS u USING ({by})"
        )
    return f"({rows}) UNION ALL BY NAME FROM {patch.added}" if patch.added else rows


def apply_patch(db: duckdb.DuckDBPyConnection, patch: Patch) -> None:
    """In the database that is in use. A replaced row keeps its values in a user's own columns."""
    table, kept = patch.table, None
    own = added_columns(db, table) if patch.dropped and patch.added else []
    if own:
        columns = ", ".join(map(identifier, (*table.key, *own)))
        replaced = f"{table.name} SEMI JOIN {patch.dropped} USING ({', '.join(patch.by)})"
        kept = stored(db, f"SELECT {columns} FROM {replaced}")
    same = " AND ".join(f"t.{name} = p.{name}" for name in patch.by)
    if patch.dropped:
        db.execute(f"DELETE FROM {table.name} AS t USING {patch.dropped} AS p WHERE {same}")
    if patch.updated:
        values = ", ".join(f"{name} = p.{name}" for name in patch.updated_columns)
        db.execute(f"UPDATE {table.name} AS t SET {values} FROM {patch.updated} AS p WHERE {same}")
    if patch.added:
        db.execute(f"INSERT INTO {table.name} BY NAME FROM {patch.added}")
    if kept:
        restore_values(db, table, own, kept)
