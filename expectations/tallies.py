"""Counting only the rows that a load keeps.

A shard is checked before it is known which version of a record wins. So it carries a tally for
each check and record, from which a shard that lost records is counted again.
"""

from collections.abc import Sequence

import duckdb
import polars as pl
from msgspec.structs import replace

from crossduck.expectations.checks import BUILT_IN, EXAMPLES
from crossduck.expectations.results import combine
from crossduck.expectations.running import RunnableCheck, doi_column, shown
from crossduck.warehouse.history.check_result import CheckResult
from crossduck.warehouse.merge.shard_files import Shard, parquet_scan
from crossduck.warehouse.tables import REGISTRY_TABLES

# The name of the frame among a shard's files.
TALLIES = "tallies"


def tally(runnable: RunnableCheck, rows: pl.DataFrame, failed_rows: list[int]) -> pl.DataFrame:
    """A row with rows_checked for each record, and one with rows_failed for each faulty record."""
    record = pl.col(runnable.table.key[0]).cast(pl.String).alias("record")
    # A record's rows mostly follow each other, and runs are cheaper to count than groups.
    runs = rows.select(record.rle()).unnest("record")
    checked = runs.select(record="value", rows_checked="len")
    failed = rows[failed_rows].with_columns(record, rows_failed=pl.len().over(record))
    firsts = failed.unique("record", keep="first")
    texts = pl.Series(
        "text", [shown(runnable, row) for row in firsts.iter_rows(named=True)], pl.String
    )
    doi = pl.col(doi_column(runnable.table)).cast(pl.String)
    faults = firsts.select("record", "rows_failed", texts, doi=doi)
    both = pl.concat([checked, faults], how="diagonal")
    return both.with_columns(check_name=pl.lit(runnable.check.name))


def faulty_works(tallies: pl.DataFrame) -> pl.Series:
    return tallies.get_column("doi", default=pl.Series("doi", dtype=pl.String)).drop_nulls()


def kept_checks(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard]) -> list[CheckResult]:
    """The shards' results added up. Call it when `kept` and `kept_<registry>` are settled."""
    works = dict(db.execute("SELECT shard, count(*) FROM kept GROUP BY shard").fetchall())
    again = {
        shard.number: shard
        for shard in shards
        if works.get(shard.number, 0) != shard.works + shard.known_works
        or REGISTRY_TABLES.keys() & shard.file_sizes
    }
    results = [
        _blank(result) if shard.number in again else result
        for shard in shards
        for result in shard.checks
    ]
    return combine(results + _recount(db, list(again.values())))


def _blank(result: CheckResult) -> CheckResult:
    """Keys and records are not tallied, nor is a check that could not be run."""
    check = BUILT_IN[result.check_name]
    if check.table is None or not result.rows_checked:
        return result
    return replace(check.result(True, 0), description=result.description)


def _recount(db: duckdb.DuckDBPyConnection, shards: list[Shard]) -> list[CheckResult]:
    tallies = parquet_scan(shards, TALLIES)
    if tallies is None:
        return []
    kept = ["SELECT shard, doi AS record FROM kept"] + [
        f"SELECT shard, {table.key[0]}::VARCHAR FROM kept_{name}"
        for name, table in REGISTRY_TABLES.items()
        if any(name in shard.file_sizes for shard in shards)
    ]
    query = f"""
        SELECT check_name, coalesce(sum(rows_checked), 0), coalesce(sum(rows_failed), 0),
            min(doi, {EXAMPLES}), min_by(text, record, {EXAMPLES})
        FROM {tallies} SEMI JOIN ({" UNION ALL ".join(kept)}) USING (shard, record)
        GROUP BY check_name
    """
    return [
        BUILT_IN[name].result(not failed, checked, failed, dois or (), texts or ())
        for name, checked, failed, dois, texts in db.execute(query).fetchall()
    ]
