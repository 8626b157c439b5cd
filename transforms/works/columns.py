"""From nested rows to a declared table.

A column whose declaration names a source needs no code: its type says how to read it. Pass a
cleaning function, or a whole expression, for the others.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from crossduck.transforms.cleaning import clean, dates
from crossduck.warehouse.tables import Column, Table
from crossduck.warehouse.tables import declaration as types

# Extra columns with this prefix, then a JSON path, hold values that their column could not take.
LOST = "lost:"
# The merge fills these in.
LOAD_COLUMNS = ("first_load_id", "load_id")

_POLARS_TYPES: dict[str, pl.DataType] = {
    types.TEXT: pl.String(),
    types.TEXTS: pl.List(pl.String),
    types.INTEGER: pl.Int32(),
    types.BIGINT: pl.Int64(),
    types.DOUBLE: pl.Float64(),
    types.BOOLEAN: pl.Boolean(),
    types.DATE: pl.Date(),
    types.TIMESTAMP: pl.Datetime("us"),
    types.IDS: pl.List(pl.Struct(dict.fromkeys(("id", "id_type", "asserted_by"), pl.String))),
}

# JSON keys of addresses and codes, in which `&copy;` or `<a>` is no markup. They are only trimmed.
_CODES = {
    *("URL", "update-policy", "domain", "key", "alternative-id", "award", "record-id"),
    *("clinical-trial-number", "registry"),
}

Rule = pl.Expr | Callable[[pl.Expr], pl.Expr]


@cache
def frame_schema(table: Table) -> pl.Schema:
    return pl.Schema(
        {c.name: _POLARS_TYPES[c.type] for c in table.columns if c.name not in LOAD_COLUMNS}
    )


def list_rows(frame: pl.DataFrame, items: pl.Expr, *carried: str) -> pl.DataFrame:
    """One row for each item of a list, with its position. An object's keys become columns."""
    lists = frame.select(items).to_series()
    counts = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    parents = np.repeat(np.arange(len(counts)), counts)
    positions = np.arange(1, len(parents) + 1) - (counts.cumsum() - counts)[parents]
    # Arrow gives the items as they lie. polars would copy every field of each.
    flat = lists.to_arrow(compat_level=pl.CompatLevel.newest()).flatten()
    rows = frame[list(carried)][parents].hstack(
        [pl.Series("item", flat), pl.Series("position", positions, pl.Int32)]
    )
    if rows["item"].has_nulls():
        rows = rows.drop_nulls("item")
    return rows.unnest("item") if isinstance(rows.schema["item"], pl.Struct) else rows


def field(path: str) -> pl.Expr:
    """The value at a declared path, such as `group.name` or `role[].role`."""
    first, *rest = path.partition(":")[0].split(".")
    value, in_list = pl.col(first.replace("[]", "")), first.endswith("[]")
    for step in rest:
        name = step.replace("[]", "")
        if in_list:
            value = value.list.eval(pl.element().struct.field(name))
        else:
            value, in_list = value.struct.field(name), step.endswith("[]")
    return value


def to_table(rows: pl.DataFrame, table: Table, **rules: Rule) -> pl.DataFrame:
    """`rows` holds the key columns and the JSON keys below the table's roots."""
    schema = frame_schema(table)
    if rows.is_empty():
        return pl.DataFrame(schema=schema)
    read: dict[str, pl.Expr] = {}
    final: dict[str, pl.Expr] = {}
    for column in table.columns:
        name, rule = column.name, rules.get(column.name)
        value = pl.col(f"={name}")
        if name in LOAD_COLUMNS or name in final:
            continue
        final[name] = value
        if isinstance(rule, pl.Expr):
            read[name] = rule
        elif rule is not None:
            read[name] = rule(_source(column))
        elif name.endswith("_raw"):
            final[name] = clean.raw_if_changed(_source(column), final[name[:-4]])
        elif not column.source:
            read[name] = pl.col(name)
        elif column.type == types.DATE:
            read[name] = dates.partial_date(_date_parts(column))
            final[name] = value.struct.field("date")
            final[f"{name.removesuffix('date')}precision"] = value.struct.field("precision")
            final[_lost_name(table, column)] = value.struct.field("lost")
        elif column.type == types.TIMESTAMP:
            read[name] = dates.moment(field(column.source.partition(".timestamp")[0]))
            final[name] = value.struct.field("at")
            final[_lost_name(table, column)] = value.struct.field("lost")
        else:
            read[name] = _read(column)
    result = rows.with_columns(**{f"={name}": e for name, e in read.items()}).select(**final)
    return result.select(*schema, pl.selectors.starts_with(LOST)).cast(schema)


def texts(values: pl.Expr, cleaning: Callable[[pl.Expr], pl.Expr] = clean.text) -> pl.Expr:
    """Blank entries become null but keep their place, as lists side by side must stay aligned."""
    cleaned = values.list.eval(cleaning(pl.element()))
    return pl.when(cleaned.list.drop_nulls().list.len() > 0).then(cleaned)


def identifiers(ids: pl.Expr) -> pl.Expr:
    entry = pl.struct(
        clean.text(pl.element().struct.field(key)).alias(key.replace("-", "_"))
        for key in ("id", "id-type", "asserted-by")
    )
    return pl.when(ids.list.len() > 0).then(ids.list.eval(entry))


def _source(column: Column) -> pl.Expr:
    return field(column.source.split()[0])


def _date_parts(column: Column) -> pl.Expr:
    return pl.coalesce(field(path) for path in column.source.split() if ".date-parts" in path)


@cache
def _read(column: Column) -> pl.Expr:
    paths = column.source.split()
    if column.type == types.IDS:
        return identifiers(field(paths[0].removesuffix(".id")))
    values = [field(path) for path in paths]
    is_code = paths[0].rpartition(".")[2].removesuffix("[]") in _CODES
    if column.type == types.TEXTS:
        values = [texts(value, clean.text if is_code else clean.plain_text) for value in values]
    elif column.type == types.TEXT and is_code:
        values = [value.map_batches(_trimmed, return_dtype=pl.String) for value in values]
    elif column.type == types.TEXT:
        values = [clean.plain_text(value) for value in values]
    return pl.coalesce(values)


def _trimmed(values: pl.Series) -> pl.Series:
    """cleaning.text for whole columns, most of which have no empty value to look after."""
    if values.null_count() == len(values):
        return values
    trimmed = values.str.strip_chars()
    empty = (trimmed.str.len_bytes() == 0).arg_true()
    return trimmed if empty.is_empty() else trimmed.scatter(empty, None)


def _lost_name(table: Table, column: Column) -> str:
    path = table.paths(column)[0]
    return LOST + path.partition(".timestamp")[0].partition(".date-parts")[0]
