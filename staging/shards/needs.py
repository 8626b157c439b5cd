"""The part of a record that a --where needs."""

import msgspec

from crossduck.transforms.works.flatten import MADE_FROM_TABLES
from crossduck.warehouse.storage.workspace import isolated_database
from crossduck.warehouse.tables import TABLES, WORK_TABLES, Column, Table
from crossduck.warehouse.tables.works import WORKS
from crossduck.warehouse.where.condition import columns_of_works


class Needs(msgspec.Struct, frozen=True):
    # Keys at the top of a record.
    keys: tuple[str, ...]
    # Those to flatten. `works` is absent when the condition reads only its doi.
    tables: tuple[str, ...]


def needs_of(where: str) -> Needs:
    """`where` judges each work by its own rows."""
    with isolated_database() as db:
        named = columns_of_works(db, where)
    columns = [c for c in WORKS.columns if c.name != "doi" and (named is None or c.name in named)]
    keys = {key for column in columns for key in _column_keys(column)}
    children = [t.name for t in WORK_TABLES if t is not WORKS and t.name in where.lower()]
    for name in children:
        keys |= _table_keys(TABLES[name])
    tables = (WORKS.name, *children) if columns else tuple(children)
    return Needs(tuple(sorted(keys)), tables)


def _top_keys(table: Table, column: Column) -> set[str]:
    return {path.split(".")[0].split("[")[0].split(":")[0] for path in table.paths(column)}


def _column_keys(column: Column) -> set[str]:
    """One without a source is worked out from the column before it, or from the version's keys."""
    so_far = WORKS.columns[: WORKS.columns.index(column) + 1]
    keys = _top_keys(WORKS, next(each for each in reversed(so_far) if each.source))
    return keys | {"issued"} if "published" in keys else keys


def _table_keys(table: Table) -> set[str]:
    tables = [TABLES[name] for name in MADE_FROM_TABLES.get(table.name, [table.name])]
    return {key for each in tables for column in each.columns for key in _top_keys(each, column)}
