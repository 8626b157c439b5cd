"""What the version rule needs to know of each record."""

import zlib
from collections.abc import Mapping

import polars as pl

from crossduck.transforms.cleaning import dates
from crossduck.warehouse.changes.table_hashes import PLACES, TABLE_NAMES
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS, PRECEDENCE
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.tables.first_columns import FIRST_COLUMNS

_KEYS_OF_A_FULL_RECORD = ("indexed", "deposited", "prefix", "source")
# All that `standings` reads of a record.
VERSION_KEYS = ("DOI", "reference", *_KEYS_OF_A_FULL_RECORD)


def is_partial() -> pl.Expr:
    return pl.any_horizontal(pl.col(_KEYS_OF_A_FULL_RECORD).is_null())


def winning_rows(records: pl.DataFrame, locations: pl.DataFrame) -> pl.Series:
    """The row numbers, rising, of the best version of each DOI. Both frames have one order."""
    if records["doi"].n_unique() == records.height:
        return pl.int_range(records.height, dtype=pl.UInt32, eager=True)
    places = locations.select("file_position", "member", "record_number")
    return best_rows(standings(records).hstack(places))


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


def best_rows(ranks: pl.DataFrame) -> pl.Series:
    if ranks["doi"].n_unique() == ranks.height:
        return pl.int_range(ranks.height, dtype=pl.UInt32, eager=True)
    ordered = ranks.with_row_index().sort(pl.sql_expr(PRECEDENCE), nulls_last=False)
    return ordered.filter(pl.col("doi").is_last_distinct())["index"].sort()


def describe_versions(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One row for each work, in the order of `works`, with a digest of its content."""
    works = tables["works"]
    digests = pl.concat(
        _table_digests(name, frame.drop(INDEXING_COLUMNS if name == "works" else ()))
        for name, frame in tables.items()
        if name == "works" or not frame.is_empty()
    )
    totals = digests.group_by("doi").agg(
        pl.col("content_hash").bitwise_xor().reinterpret(signed=True),
        pl.col("reference_rows", "funder_rows").sum().cast(pl.Int32),
        "table_hashes",
    )
    return works.select("doi", "is_partial", *INDEXING_COLUMNS).join(
        totals, on="doi", how="left", maintain_order="left"
    )


def _table_digests(table: str, rows: pl.DataFrame) -> pl.DataFrame:
    digest = pl.col("content_hash")
    short = digest % (2**32 // PLACES) * PLACES + TABLE_NAMES.index(table)
    return (
        rows.select("doi", content_hash=_row_digests(table, rows))
        .group_by("doi")
        # Keys make a work's rows distinct, so none cancels another.
        .agg(digest.bitwise_xor(), rows=pl.len())
        .select(
            "doi",
            digest,
            table_hashes=short.cast(pl.UInt32),
            reference_rows=pl.col("rows") * int(table == "work_references"),
            funder_rows=pl.col("rows") * int(table == "work_funders"),
        )
    )


def _row_digests(table: str, rows: pl.DataFrame) -> pl.Series:
    """A later table starts from its key alone."""
    first = FIRST_COLUMNS.get(table) or list(TABLES[table].key)
    digests = base = rows.select(first).hash_rows(seed=zlib.crc32(table.encode()))
    for column in rows.drop(first):
        if column.null_count() < len(column):
            pairs = pl.DataFrame({"row": base, "value": column})
            added = pairs.hash_rows(seed=zlib.crc32(column.name.encode()))
            digests = (digests ^ added).zip_with(column.is_not_null(), digests)
    return digests
