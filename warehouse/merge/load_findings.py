"""What a load found: the facts that the gate judges, and the rows that ops keeps of them."""

from collections.abc import Mapping, Sequence

import duckdb

from crossduck.warehouse.history.check_result import LoadFacts
from crossduck.warehouse.history.recording import insert_rows
from crossduck.warehouse.merge.shard_files import (
    QUARANTINE,
    OddValueCount,
    Shard,
    parquet_scan,
    table_scan,
)
from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import REGISTRY_TABLES

_EXAMPLES = 5


def count_kept(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard]) -> tuple[int, list[str]]:
    """Count the rows that would really be merged, and name the DOIs that come more than once."""
    total = sum(count(db, f"SELECT count(*) FROM kept_{t.name}") for t in REGISTRY_TABLES.values())
    total += count(db, "SELECT count(*) FROM kept WHERE is_known")
    scan = table_scan(shards, "works")
    if scan is None:
        return total, []
    ((works, repeated),) = db.execute(
        f"""
        SELECT coalesce(sum(copies), 0), list(doi) FILTER (copies > 1) FROM (
            SELECT doi, count(*) AS copies
            FROM {scan} SEMI JOIN kept USING (shard, doi) GROUP BY doi
        )
        """
    ).fetchall()
    return total + works, repeated or []


def load_facts(
    db: duckdb.DuckDBPyConnection,
    shards: Sequence[Shard],
    counts: Mapping[str, int],
    repeated_dois: list[str],
) -> LoadFacts:
    """Needs the warehouse attached and the merge planned."""
    losses = ", ".join(
        f"coalesce(sum(old_{rows}), 0), coalesce(sum(greatest(old_{rows} - {rows}, 0)), 0), "
        f"coalesce(min(doi, {_EXAMPLES}) FILTER (old_{rows} > {rows}), [])"
        for rows in ("reference_rows", "funder_rows")
    )
    # Every replaced work counts, so that a few real losses among many updates do not block.
    ((replaced, *lost),) = db.execute(
        f"SELECT count(*), {losses} FROM plan WHERE outcome NOT IN ('new', 'unchanged', 'older')"
    ).fetchall()
    seen = {path for (path,) in db.execute(_SEEN_PATHS).fetchall()}
    odd_values = sum_odd_values(shards)
    odd: dict[str, tuple[int, str | None]] = {}
    for odd_value in odd_values:
        if odd_value.outcome != "unknown":
            odd[odd_value.path] = (
                odd.get(odd_value.path, (0,))[0] + odd_value.records,
                odd_value.example_doi,
            )
    return LoadFacts(
        records_read=counts["records_read"],
        records_kept=counts["records_kept"],
        records_superseded=counts["records_superseded"],
        records_filtered=counts["records_filtered"] + counts.get("works_still_removed", 0),
        records_quarantined=counts["records_quarantined"],
        repeated_dois=repeated_dois,
        works_replaced=replaced,
        references_before=lost[0],
        references_vanishing=lost[1],
        dois_losing_references=lost[2],
        funders_before=lost[3],
        funders_vanishing=lost[4],
        dois_losing_funders=lost[5],
        quarantine_examples=_quarantine_examples(db, shards),
        new_fields={
            odd_value.path: (odd_value.records, odd_value.example_doi)
            for odd_value in odd_values
            if odd_value.outcome == "unknown" and odd_value.path not in seen
        },
        odd_values=odd,
    )


_SEEN_PATHS = """
    SELECT DISTINCT path FROM ops.unknown_fields JOIN ops.loads USING (load_id)
    WHERE status = 'loaded'
"""


def sum_odd_values(shards: Sequence[Shard]) -> list[OddValueCount]:
    totals: dict[tuple[str, str], OddValueCount] = {}
    for shard in shards:
        for found in shard.odd_values:
            key = (found.path, found.outcome)
            first = totals.get(key)
            totals[key] = (
                OddValueCount(
                    *key, first.records + found.records, first.example_doi, first.example_value
                )
                if first
                else found
            )
    return list(totals.values())


def record_findings(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], load_id: int) -> None:
    if scan := parquet_scan(shards, QUARANTINE):
        db.execute(
            f"""
            INSERT INTO ops.quarantine BY NAME
            SELECT {load_id} AS load_id, file, raw_sha256, nullif(member, '') AS member,
                record_number, reason, record
            FROM {scan} JOIN load_files USING (source)
            """
        )
    unknown, odd = [], []
    for odd_value in sum_odd_values(shards):
        row = {
            "load_id": load_id,
            "path": odd_value.path,
            "records": odd_value.records,
            "example_doi": odd_value.example_doi,
        }
        if odd_value.outcome == "unknown":
            unknown.append(row)
        else:
            odd.append(
                row | {"outcome": odd_value.outcome, "example_value": odd_value.example_value}
            )
    insert_rows(db, "ops.unknown_fields", unknown)
    insert_rows(db, "ops.odd_values", odd)


def _quarantine_examples(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard]) -> list[str]:
    scan = parquet_scan(shards, QUARANTINE)
    if scan is None:
        return []
    rows = db.execute(
        f"SELECT file, member, record_number, reason FROM {scan} JOIN load_files USING (source) "
        f"ORDER BY file_position, member, record_number LIMIT {_EXAMPLES}"
    ).fetchall()
    return [
        f"{file}{f' ({member})' if member else ''}, record {number}: {reason}"
        for file, member, number, reason in rows
    ]
