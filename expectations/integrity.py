"""Checks of keys and parents, which follow from the table declarations."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, zip_longest

import msgspec
import polars as pl

from crossduck.expectations import checks
from crossduck.expectations.checks import Check
from crossduck.expectations.stacking import EXAMPLE_ROWS, failing_rows
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.tables.declaration import TEXT

_NOT_NULL = "expect_column_values_to_not_be_null"
_UNIQUE = "expect_column_values_to_be_unique"


def check_integrity(tables: Mapping[str, pl.DataFrame]) -> list[CheckResult]:
    filled = {name: frame for name, frame in tables.items() if len(frame)}
    digests = {name: frame.select(_digests(name)) for name, frame in filled.items()}
    keys = [frame["key"] for frame in digests.values()]
    children = {name: frame for name, frame in filled.items() if TABLES[name].parent}
    parents = [_parents_found(name, digests) for name in children]
    nulls = failing_rows([*keys, *parents], _NOT_NULL)
    repeats = _confirmed(filled, failing_rows(keys, _UNIQUE))
    return [
        _result(checks.NULL_KEY, filled, nulls[: len(keys)]),
        _result(checks.REPEATED_KEY, filled, repeats),
        _result(checks.ORPHAN_ROW, children, nulls[len(keys) :]),
    ]


@cache
def _digests(name: str) -> tuple[pl.Expr, ...]:
    """A row's key and its parent's as one number each, so that all tables fit one column."""
    table = TABLES[name]
    key = _digest(name, table.key, seed=name).alias("key")
    if table.parent is None:
        return (key,)
    leading = table.key[: len(TABLES[table.parent].key)]
    return key, _digest(name, leading, seed=table.parent).alias("parent")


def _digest(name: str, columns: Sequence[str], seed: str) -> pl.Expr:
    """Null when any part is null."""
    types = {column.name: column.type for column in TABLES[name].columns}
    digest = pl.lit(list(TABLES).index(seed), pl.UInt64)
    for column in columns:
        part = pl.col(column).cast(pl.String if types[column] == TEXT else pl.Int64)
        digest = digest.hash(1) ^ part.hash(2)
    return pl.when(pl.all_horizontal(pl.col(columns).is_not_null())).then(digest)


def _parents_found(name: str, digests: Mapping[str, pl.DataFrame]) -> pl.Series:
    """The key of each row's parent; null where there is no such row."""
    parent = str(TABLES[name].parent)
    known = digests[parent]["key"] if parent in digests else pl.Series(dtype=pl.UInt64)
    found = pl.when(pl.col("parent").is_in(known.implode())).then("parent")
    return digests[name].select(found).to_series()


def _confirmed(tables: Mapping[str, pl.DataFrame], suspects: list[list[int]]) -> list[list[int]]:
    """Different keys can share a digest, so the keys themselves have the last word."""
    keys = [
        pl.Series(_key_texts(name, frame[rows]) if rows else [], dtype=pl.String)
        for (name, frame), rows in zip(tables.items(), suspects, strict=True)
    ]
    repeats = failing_rows(keys, _UNIQUE)
    return [[rows[at] for at in found] for rows, found in zip(suspects, repeats, strict=True)]


def _key_texts(name: str, rows: pl.DataFrame) -> list[str]:
    keys = rows.select(TABLES[name].key).iter_rows()
    return [f"{name} {msgspec.json.encode(key).decode()}" for key in keys]


def _result(
    check: Check, tables: Mapping[str, pl.DataFrame], failed: list[list[int]]
) -> CheckResult:
    faulty = {
        name: frame[rows[:EXAMPLE_ROWS]]
        for (name, frame), rows in zip(tables.items(), failed, strict=True)
        if rows
    }
    # In turns, so that one table's faults do not crowd out another's.
    keys = zip_longest(*(_key_texts(name, rows) for name, rows in faulty.items()))
    result = check.result(
        not faulty,
        sum(map(len, tables.values())),
        sum(map(len, failed)),
        chain.from_iterable(rows["doi"] for rows in faulty.values() if "doi" in rows.columns),
        filter(None, chain.from_iterable(keys)),
    )
    return msgspec.structs.replace(result, table_name=next(iter(faulty), None))
