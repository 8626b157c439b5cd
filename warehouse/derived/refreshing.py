"""Bringing derived tables up to date, in the database that is in use."""

from collections.abc import Callable, Mapping
from typing import Any

import duckdb

from crossduck.warehouse import derived
from crossduck.warehouse.derived.declaration import Derived
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.tables import WORK_TABLES, Table

Transforms = Mapping[str, Callable[..., Any]]
ALL_WORKS = "(SELECT doi FROM works)"


def stale_tables(db: duckdb.DuckDBPyConnection) -> list[str]:
    return [each.table.name for each in derived.DERIVED if _works_due(db, each)]


def refresh_derived(db: duckdb.DuckDBPyConnection, transforms: Transforms) -> dict[str, int]:
    """Give the rows of each table that was stale. One whose transform is lacking stays stale."""
    rows = {}
    for each in derived.DERIVED:
        name = each.table.name
        if (each.needs_transform and name not in transforms) or not (due := _works_due(db, each)):
            continue
        if due == ALL_WORKS:
            db.execute(f"DELETE FROM {name}")
            for later in (other for other in derived.DERIVED if each.table in other.sources):
                _forget(db, later)
        refresh(db, each, due, transforms)
        _forget(db, each)
        db.execute(
            "INSERT INTO ops.derived SELECT ?, coalesce(max(load_id), 0), ? FROM ops.loads",
            [name, _state_of_registries(db, each)],
        )
        rows[name] = count(db, f"SELECT count(*) FROM {name}")
    return rows


def refresh(db: duckdb.DuckDBPyConnection, each: Derived, due: str, transforms: Transforms) -> None:
    each.refresh(db, due, *([transforms[each.table.name]] if each.needs_transform else []))


def _forget(db: duckdb.DuckDBPyConnection, each: Derived) -> None:
    db.execute("DELETE FROM ops.derived WHERE table_name = ?", [each.table.name])


def _works_due(db: duckdb.DuckDBPyConnection, each: Derived) -> str | None:
    """A relation of the works that the table has yet to follow; None when it is up to date."""
    noted = db.execute(
        "SELECT load_id FROM ops.derived WHERE table_name = ? AND registries = ?",
        [each.table.name, _state_of_registries(db, each)],
    ).fetchall()
    if not noted:
        return ALL_WORKS
    ((since,),) = noted
    touched = (
        f"(SELECT doi FROM works WHERE load_id > {since} "
        f"UNION SELECT doi FROM ops.reversals WHERE load_id > {since})"
    )
    has_news = single_value(
        db,
        f"SELECT EXISTS (FROM works WHERE load_id > {since}) "
        f"OR EXISTS (FROM ops.reversals WHERE load_id > {since})",
    )
    return touched if has_news and follows_works(each) else None


def follows_works(each: Derived) -> bool:
    return any(source in WORK_TABLES for source in _roots(each))


def _roots(each: Derived) -> list[Table]:
    """Its sources, with the sources of a derived table in that table's place."""
    made = {other.table: other for other in derived.DERIVED}
    return [root for s in each.sources for root in (_roots(made[s]) if s in made else [s])]


def _state_of_registries(db: duckdb.DuckDBPyConnection, each: Derived) -> str:
    """Changes whenever a row of a source other than the works comes, changes or goes."""
    return "; ".join(
        single_value(
            db,
            f"SELECT format('{table.name} {{}} {{}}', count(*), coalesce(sum(load_id), 0)) "
            f"FROM {table.name}",
        )
        for table in _roots(each)
        if table not in WORK_TABLES
    )
