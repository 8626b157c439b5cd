"""Checks of keys and parents, which follow from the table declarations.

An expectation costs milliseconds however few its rows, and there are dozens of tables. So
suites/load/keys.json judges the keys of all tables at once, each digested to one number.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import msgspec
import polars as pl

from crossduck.expectations.running import EXAMPLE_ROWS, RunnableCheck, judge
from crossduck.expectations.suite_files import built_in
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.tables.declaration import TEXT

Tables = Mapping[str, pl.DataFrame]


def check_integrity(tables: Tables) -> list[CheckResult]:
    runnables = built_in("load/keys")
    keys = {name: frame.select(key=_key(name)) for name, frame in tables.items() if len(frame)}
    parents = {name: _parent_keys(name, tables[name], keys) for name in keys if TABLES[name].parent}
    return [
        _check(runnables["null_key"], tables, keys),
        _check(runnables["repeated_key"], tables, keys),
        _check(runnables["orphan_row"], tables, parents),
    ]


@cache
def _key(name: str, parent: str | None = None) -> pl.Expr:
    """The digest of a row's key, or of the part that names its parent. Null when any part is."""
    types = {column.name: column.type for column in TABLES[name].columns}
    columns = TABLES[name].key[: len(TABLES[parent or name].key)]
    digest = pl.lit(list(TABLES).index(parent or name), pl.UInt64)
    for column in columns:
        part = pl.col(column).cast(pl.String if types[column] == TEXT else pl.Int64)
        digest = digest.hash(1) ^ part.hash(2)
    whole = pl.all_horizontal(pl.col(columns).is_not_null())
    return pl.when(whole).then(digest.reinterpret(signed=True))


def _parent_keys(name: str, rows: pl.DataFrame, keys: Tables) -> pl.DataFrame:
    """The key of each row's parent; null where there is no such row."""
    parent = str(TABLES[name].parent)
    known = keys[parent]["key"] if parent in keys else pl.Series(dtype=pl.Int64)
    found = pl.when(pl.col("parent_key").is_in(known.implode())).then("parent_key")
    return rows.select(parent_key=_key(name, parent)).select(found)


def _check(runnable: RunnableCheck, tables: Tables, keys: Tables) -> CheckResult:
    checked = sum(map(len, keys.values()))
    failed = judge(runnable, pl.concat(keys.values()))[1].failed_rows if keys else []
    if not failed:
        return runnable.check.result(True, checked)
    faults = _described(tables, list(keys), failed)
    if runnable.check.name == "repeated_key":
        # Different keys can share a digest, so the keys themselves have the last word.
        faults = faults[judge(runnable, faults)[1].failed_rows]
    some = faults.head(EXAMPLE_ROWS)
    # In turns, so that one table's faults do not crowd out another's.
    shown = faults.sort(pl.int_range(pl.len()).over("table"), maintain_order=True)["key"]
    result = runnable.check.result(faults.is_empty(), checked, len(faults), some["doi"], shown)
    return msgspec.structs.replace(result, table_name=faults["table"].first())


def _described(tables: Tables, names: Sequence[str], positions: list[int]) -> pl.DataFrame:
    """The table, DOI and key of the rows at these positions in the stacked tables."""
    found, start = [], 0
    for name in names:
        rows = tables[name][[at - start for at in positions if 0 <= at - start < len(tables[name])]]
        for row in rows.iter_rows(named=True):
            key = msgspec.json.encode([row[column] for column in TABLES[name].key]).decode()
            found.append((name, row.get("doi"), f"{name} {key}"))
        start += len(tables[name])
    return pl.DataFrame(found, dict.fromkeys(["table", "doi", "key"], pl.String), orient="row")
