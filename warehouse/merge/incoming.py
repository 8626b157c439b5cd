"""A load as a whole: which of its records go on to the merge.

The result is in temporary tables: `kept`, one row a work, and `kept_<name>` for each registry.
"""

from collections.abc import Iterator, Sequence

import duckdb
import pyarrow as pa

from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.history.recording import insert_rows
from crossduck.warehouse.merge.editions import with_standing
from crossduck.warehouse.merge.shard_files import (
    QUARANTINE,
    VERSIONS,
    Shard,
    parquet_scan,
    source_names,
    table_scan,
)
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS, PRECEDENCE, rank
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import REGISTRY_TABLES, TABLES, Table
from crossduck.warehouse.tables.works import WORKS

_VERSION_COLUMNS = """
    shard BIGINT, doi VARCHAR, is_partial BOOLEAN, indexed_at TIMESTAMP, indexed_version VARCHAR,
    cited_by_count INTEGER, content_hash BIGINT, reference_rows INTEGER, funder_rows INTEGER,
    is_wanted BOOLEAN, file_position INTEGER, member VARCHAR, record_number BIGINT,
    table_hashes UINTEGER[], record_hash BLOB, is_known BOOLEAN DEFAULT false
"""
# A work that was not flattened has the content of the one that is held.
_COMPLETE_KNOWN_WORKS = """
    UPDATE kept SET is_known = true, content_hash = s.content_hash, table_hashes = s.table_hashes,
        reference_rows = s.reference_rows, funder_rows = s.funder_rows
    FROM (FROM ops.work_sources SEMI JOIN works USING (doi)) AS s
    WHERE kept.content_hash IS NULL AND s.doi = kept.doi
"""
_BATCH_ROWS = 250_000


def gather(
    db: duckdb.DuckDBPyConnection, files: Sequence[RawFile], shards: Sequence[Shard], repeats: bool
) -> dict[str, int]:
    """Settle the versions across shards, and count the records that do not go on.

    The warehouse is in use. A load that `repeats` an earlier one wins no tie.
    """
    db.execute(
        "CREATE OR REPLACE TEMP TABLE load_files "
        "(source VARCHAR, raw_sha256 VARCHAR, file_position INTEGER, file VARCHAR)"
    )
    rows = [
        {"source": source, "raw_sha256": file.sha256, "file_position": place, "file": file.name}
        for place, (source, file) in enumerate(zip(source_names(files), files, strict=True), 1)
    ]
    insert_rows(db, "load_files", rows)
    db.execute(f"CREATE OR REPLACE TEMP TABLE kept ({_VERSION_COLUMNS})")
    if versions := parquet_scan(shards, VERSIONS):
        db.execute(
            "INSERT INTO kept BY NAME SELECT v.* EXCLUDE (source), file_position "
            f"FROM {versions} AS v JOIN load_files USING (source)"
        )
    superseded = sum(shard.records_superseded for shard in shards) + _drop_beaten(db)
    # After the versions are settled, so that an old one never stands in for a new that differs.
    filtered = leave_out(db, "NOT is_wanted")
    if any(shard.known_works for shard in shards):
        db.execute(_COMPLETE_KNOWN_WORKS)
    superseded += sum(_gather_registry(db, t, shards, repeats) for t in REGISTRY_TABLES.values())
    quarantine = parquet_scan(shards, QUARANTINE)
    return {
        "records_read": sum(shard.records_read for shard in shards),
        "records_superseded": superseded,
        "records_filtered": filtered,
        "records_quarantined": count(db, f"SELECT count(*) FROM {quarantine}") if quarantine else 0,
    }


def kept_rows(table: Table, shards: Sequence[Shard]) -> str:
    """A query for the rows of a table that the load would merge. Load ids are still null."""
    if table in REGISTRY_TABLES.values():
        scan, narrowing = f"kept_{table.name}", ""
    else:
        scan = table_scan(shards, table.name) or ""
        narrowing = "SEMI JOIN kept USING (shard, doi)"
    columns = ", ".join(
        identifier(column.name)
        if scan and not column.name.endswith("load_id")
        else f"NULL::{column.type} AS {identifier(column.name)}"
        for column in table.columns
    )
    rows = f"SELECT {columns} FROM {scan} {narrowing}" if scan else f"SELECT {columns} LIMIT 0"
    if narrowing and any(shard.known_works for shard in shards):
        return f"({rows}) UNION ALL BY NAME {_known_rows(table)}"
    return rows


def _known_rows(table: Table) -> str:
    columns = ", ".join(
        f"{'k' if table is WORKS and name in INDEXING_COLUMNS else 'held'}.{identifier(name)}"
        for name in table.column_names
        if not name.endswith("load_id")
    )
    return f"SELECT {columns} FROM {table.name} AS held JOIN kept AS k USING (doi) WHERE is_known"


def read_kept(
    db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], table: str, columns: list[str]
) -> Iterator[pa.RecordBatch]:
    listed = ", ".join(map(identifier, columns))
    rows = kept_rows(TABLES[table], shards)
    yield from db.sql(f"SELECT {listed} FROM ({rows})").to_arrow_reader(_BATCH_ROWS)


def leave_out(db: duckdb.DuckDBPyConnection, condition: str) -> int:
    return count(db, f"DELETE FROM kept WHERE {condition}")


def _drop_beaten(db: duckdb.DuckDBPyConnection) -> int:
    return count(
        db,
        f"""
        DELETE FROM kept USING (
            SELECT shard, doi
            FROM kept SEMI JOIN (SELECT doi FROM kept GROUP BY doi HAVING count(*) > 1) USING (doi)
            QUALIFY row_number() OVER (PARTITION BY doi ORDER BY {rank(PRECEDENCE)} DESC) > 1
        ) AS beaten
        WHERE kept.shard = beaten.shard AND kept.doi = beaten.doi
        """,
    )


def _gather_registry(
    db: duckdb.DuckDBPyConnection, table: Table, shards: Sequence[Shard], repeats: bool
) -> int:
    """The newer record wins, and then the later one. Give the number that lost."""
    target = f"CREATE OR REPLACE TEMP TABLE kept_{table.name} AS"
    scan = parquet_scan(shards, table.name)
    if scan is None:
        db.execute(f"{target} {table.no_rows}")
        return 0
    rows = f"(FROM {scan} JOIN load_files USING (source))"
    newer = f"{table.edition} DESC NULLS LAST," if table.edition else ""
    kept = count(
        db,
        f"""
        {target} {with_standing(db, table, rows, repeats=repeats)}
        QUALIFY row_number() OVER (
            PARTITION BY {table.key[0]} ORDER BY standing = 'outdated', {newer}
                file_position DESC, member DESC, record_number DESC
        ) = 1
        """,
    )
    return count(db, f"SELECT count(*) FROM {scan}") - kept
