"""What the version rule needs to know of each record."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import polars as pl

from crossduck.transforms.cleaning import dates
from crossduck.transforms.works.columns import LOST, to_table
from crossduck.warehouse.merge.table_hashes import PLACES, TABLE_NAMES
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS, PRECEDENCE
from crossduck.warehouse.tables.works import WORKS

_KEYS_OF_A_FULL_RECORD = ("indexed", "deposited", "prefix", "source")
# All that `standings` reads of a record, beside whether it has references.
VERSION_KEYS = ("DOI", *_KEYS_OF_A_FULL_RECORD)
# Those behind the INDEXING_COLUMNS, and behind no other.
INDEXING_KEYS = ("indexed", "is-referenced-by-count", "cited-count")
_INDEXING = replace(WORKS, columns=tuple(c for c in WORKS.columns if c.name in INDEXING_COLUMNS))


def is_partial() -> pl.Expr:
    return pl.any_horizontal(pl.col(_KEYS_OF_A_FULL_RECORD).is_null())


def standings(records: pl.DataFrame) -> pl.DataFrame:
    return records.select(
        "doi",
        is_partial=is_partial(),
        indexed_at=dates.moment(pl.col("indexed")).struct.field("at"),
        # Not drop_nulls, which would copy every field of every reference.
        reference_rows=pl.col("reference")
        .list.eval(pl.element().is_not_null())
        .list.sum()
        .fill_null(0),
    )


def indexing(records: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The INDEXING_COLUMNS of works, and whether they hold all that each record gives for them."""
    rows = to_table(records, _INDEXING)
    is_whole = pl.all_horizontal(pl.selectors.starts_with(LOST).is_null())
    return rows.select(INDEXING_COLUMNS), rows.select(is_whole).to_series()


def best_rows(ranks: pl.DataFrame) -> pl.Series:
    """The row numbers, rising, of the best version of each DOI, given standings and places."""
    ordered = ranks.with_row_index().sort(pl.sql_expr(PRECEDENCE), nulls_last=False)
    return ordered.filter(pl.col("doi").is_last_distinct())["index"].sort()


def describe_versions(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One row for each work, in the order of `works`, with digests of its rows."""
    digest, place = pl.col("digest"), pl.col("place")

    def rows_in(table: str) -> pl.Expr:
        return (pl.col("rows") * (place == TABLE_NAMES.index(table))).sum().cast(pl.Int32)

    digests = pl.concat(
        _table_digests(name, frame.drop(INDEXING_COLUMNS if name == "works" else ()))
        for name, frame in tables.items()
        if name == "works" or not frame.is_empty()
    )
    totals = digests.group_by("doi").agg(
        content_hash=digest.bitwise_xor().reinterpret(signed=True),
        reference_rows=rows_in("work_references"),
        funder_rows=rows_in("work_funders"),
        table_hashes=(digest % (2**32 // PLACES) * PLACES + place).cast(pl.UInt32),
    )
    works = tables["works"].select("doi", "is_partial", *INDEXING_COLUMNS)
    return works.join(totals, on="doi", how="left", maintain_order="left")


@cache
def hasher_version() -> int:
    """Changes when polars hashes in another way, which it may with any release or processor.

    A home records it beside the number of its rules, and renews its digests when it differs.
    """
    texts = ["short", "a text that is longer than the hasher reads at once " * 9, None]
    probe = pl.DataFrame(
        {
            "doi": "",
            "text": texts,
            "texts": [texts, [], None],
            "ids": [[{"id": text} for text in texts], [], None],
            "number": [1, -20_000, None],
        }
    )
    kinds = (pl.Int32, pl.Float64, pl.Boolean, pl.Date, pl.Datetime("us"))
    probe = probe.with_columns(pl.col("number").cast(kind).alias(str(kind)) for kind in kinds)
    return int(_table_digests("works", probe)["digest"][0]) >> 1


def _table_digests(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    place = TABLE_NAMES.index(table)
    return (
        rows.select("doi", digest=rows.hash_rows(seed=place))
        .group_by("doi")
        # Keys make a work's rows distinct, so none cancels another.
        .agg(pl.col("digest").bitwise_xor(), rows=pl.len())
        .with_columns(place=pl.lit(place, pl.UInt64))
    )
