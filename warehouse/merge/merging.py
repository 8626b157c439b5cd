"""Merging a load's kept records into the attached warehouse, in the caller's transaction."""

from collections.abc import Sequence

import duckdb

from crossduck.core.messages import report_progress
from crossduck.warehouse.history.journal_entry import Entry
from crossduck.warehouse.merge.draft import is_drafted, promote_tables
from crossduck.warehouse.merge.editions import make_way
from crossduck.warehouse.merge.harvest import apply_harvest
from crossduck.warehouse.merge.shard_files import Shard, parquet_scan
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS, STANDING, rank
from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import CHILD_TABLES, REGISTRY_TABLES, WORK_TABLES, Table

LOCATION = "raw_sha256, member, record_number"
_REWRITTEN = "(SELECT * FROM plan WHERE outcome IN ('new', 'changed'))"
_REINDEXED = "(SELECT * FROM plan WHERE outcome IN ('citation_count_only', 'reindexed'))"


def plan_merge(db: duckdb.DuckDBPyConnection, *, repeats: bool) -> dict[str, int]:
    """Decide each kept work's outcome, in the temporary table `plan`, and count them."""
    same_indexing = " AND ".join(f"k.{c} IS NOT DISTINCT FROM w.{c}" for c in INDEXING_COLUMNS)
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE plan AS
        WITH stored AS (
            SELECT doi, is_partial, {", ".join(INDEXING_COLUMNS)}, first_load_id, content_hash,
                coalesce(reference_rows, 0) AS reference_rows, funder_rows, table_hashes
            FROM (FROM works SEMI JOIN kept USING (doi))
            LEFT JOIN (FROM ops.work_sources SEMI JOIN kept USING (doi)) USING (doi)
        )
        SELECT k.* EXCLUDE (standing), w.first_load_id,
            w.reference_rows AS old_reference_rows, w.funder_rows AS old_funder_rows,
            w.cited_by_count AS old_cited_by_count, w.content_hash AS old_content_hash,
            w.table_hashes AS old_table_hashes,
            CASE
                WHEN w.doi IS NULL THEN 'new'
                WHEN k.content_hash = w.content_hash AND {same_indexing} THEN 'unchanged'
                WHEN k.standing {"<=" if repeats else "<"} w.standing THEN 'older'
                WHEN k.content_hash IS DISTINCT FROM w.content_hash THEN 'changed'
                WHEN k.cited_by_count IS DISTINCT FROM w.cited_by_count THEN 'citation_count_only'
                ELSE 'reindexed'
            END AS outcome
        FROM (SELECT *, {rank(STANDING)} AS standing FROM kept) AS k
        LEFT JOIN (SELECT *, {rank(STANDING)} AS standing FROM stored) AS w USING (doi)
        """
    )
    found = dict(db.execute("SELECT outcome, count(*) FROM plan GROUP BY ALL").fetchall())
    found["unchanged"] = found.get("unchanged", 0) + found.get("reindexed", 0)
    outcomes = ("new", "changed", "citation_count_only", "unchanged", "older")
    return {f"works_{outcome}": found.get(outcome, 0) for outcome in outcomes}


def merge_load(
    db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], entry: Entry, *, repeats: bool
) -> int:
    """Carry out the plan. Give the number of registry rows written."""
    merge_works(db, shards, entry.load_id)
    entry.registries = _kept_registries(db)
    written = merge_registries(db, entry.load_id, repeats=repeats)
    if entry.request.harvest is not None:
        db.execute("CREATE OR REPLACE TEMP TABLE incoming_dois AS SELECT doi FROM kept")
        apply_harvest(db, entry.load_id, entry.request.harvest)
    return written


def merge_works(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], load_id: int) -> None:
    outcomes = {
        outcome for (outcome,) in db.execute("SELECT DISTINCT outcome FROM plan").fetchall()
    }
    if outcomes - {"new", "unchanged", "older"}:
        touched = "(SELECT doi FROM plan WHERE outcome NOT IN ('new', 'unchanged', 'older'))"
        note_replaced(db, touched, load_id)
        db.execute(f"DELETE FROM ops.work_sources WHERE doi IN {touched}")
    if outcomes & {"citation_count_only", "reindexed"}:
        values = ", ".join(f"{column} = p.{column}" for column in INDEXING_COLUMNS)
        db.execute(
            f"UPDATE works SET {values}, load_id = {load_id} "
            f"FROM {_REINDEXED} AS p WHERE works.doi = p.doi"
        )
    # A source without a work means that someone deleted the work by hand, perhaps not its children.
    stale = "(SELECT doi FROM plan SEMI JOIN ops.work_sources USING (doi) WHERE outcome = 'new')"
    if count(db, f"SELECT count(*) FROM {stale}"):
        delete_works(db, stale, (*(table.name for table in CHILD_TABLES), "ops.work_sources"))
    if "changed" in outcomes:
        changed = "(SELECT doi FROM plan WHERE outcome = 'changed')"
        delete_works(db, changed, [table.name for table in WORK_TABLES])
    _insert_works(db, shards, load_id)
    db.execute(
        """
        INSERT INTO ops.work_sources BY NAME
        SELECT doi, raw_sha256, nullif(member, '') AS member, record_number,
            content_hash, reference_rows, funder_rows, table_hashes
        FROM plan JOIN load_files USING (file_position)
        WHERE outcome NOT IN ('unchanged', 'older')
        """
    )


def note_replaced(db: duckdb.DuckDBPyConnection, dois: str, load_id: int) -> None:
    db.execute(
        f"""
        INSERT INTO ops.replaced BY NAME
        SELECT {load_id} AS load_id, doi, {LOCATION}, first_load_id, load_id AS previous_load_id
        FROM (SELECT doi, first_load_id, load_id FROM works WHERE doi IN {dois})
        JOIN (FROM ops.work_sources WHERE doi IN {dois}) USING (doi)
        """
    )


def delete_works(db: duckdb.DuckDBPyConnection, dois: str, tables: Sequence[str]) -> None:
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE doi IN {dois}")


def merge_registries(db: duckdb.DuckDBPyConnection, load_id: int, *, repeats: bool) -> int:
    """A later load's row replaces an earlier one's. Give the number of rows written."""
    return sum(
        _merge_registry(db, REGISTRY_TABLES[name], load_id, repeats)
        for name in _kept_registries(db)
    )


def _kept_registries(db: duckdb.DuckDBPyConnection) -> list[str]:
    return [name for name in REGISTRY_TABLES if count(db, f"SELECT count(*) FROM kept_{name}")]


def _insert_works(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], load_id: int) -> None:
    written = db.execute(
        f"SELECT shard, count(*) FILTER (outcome = 'new') FROM {_REWRITTEN} GROUP BY ALL"
    ).fetchall()
    new_works = dict(written)
    # Shards of nothing but new works, the rule in a bulk load, go in without a join.
    whole = [shard for shard in shards if new_works.get(shard.number) == shard.works]
    if is_drafted(shards):
        promote_tables(db, _REWRITTEN, [shard.number for shard in whole], load_id)
        return
    mixed = [shard for shard in shards if new_works.get(shard.number, shard.works) != shard.works]
    total = sum(shard.file_sizes.get(t.name, 0) for shard in whole + mixed for t in WORK_TABLES)
    done = 0
    for table in WORK_TABLES:
        insert = f"INSERT INTO {table.name} BY NAME SELECT rows.* EXCLUDE (shard)"
        is_works = table.parent is None
        if scan := parquet_scan(whole, table.name):
            ids = f", {load_id} AS first_load_id, {load_id} AS load_id" if is_works else ""
            db.execute(f"{insert}{ids} FROM {scan} AS rows")
        if scan := parquet_scan(mixed, table.name):
            first = f"coalesce(p.first_load_id, {load_id})"
            ids = f", {first} AS first_load_id, {load_id} AS load_id" if is_works else ""
            db.execute(
                f"{insert}{ids} FROM {scan} AS rows {'' if is_works else 'SEMI'} JOIN {_REWRITTEN} "
                "AS p ON p.shard = rows.shard AND p.doi = rows.doi"
            )
        done += sum(shard.file_sizes.get(table.name, 0) for shard in whole + mixed)
        report_progress("Merging", done, total or 1)


def _merge_registry(
    db: duckdb.DuckDBPyConnection, table: Table, load_id: int, repeats: bool
) -> int:
    (key,) = table.key
    kept = f"kept_{table.name}"
    dropped = make_way(db, table, kept, repeats=repeats) if table.edition else 0
    if repeats and not table.edition:
        db.execute(f"DELETE FROM {kept} WHERE {key} IN (SELECT {key} FROM {table.name})")
    # Even an unchanged row points to the newest file, so that compaction can drop the older ones.
    db.execute(
        f"""
        DELETE FROM ops.registry_sources
        WHERE table_name = '{table.name}' AND record_key IN (SELECT {key}::VARCHAR FROM {kept});
        INSERT INTO ops.registry_sources
        SELECT '{table.name}', {key}::VARCHAR, raw_sha256, nullif(member, ''), record_number
        FROM {kept}
        """
    )
    columns = ", ".join(identifier(name) for name in table.column_names if name != "load_id")
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE changed_rows AS
        SELECT {columns} FROM {kept} EXCEPT SELECT {columns} FROM {table.name};
        DELETE FROM {table.name} WHERE {key} IN (SELECT {key} FROM changed_rows)
        """
    )
    return dropped + count(
        db, f"INSERT INTO {table.name} BY NAME SELECT *, {load_id} AS load_id FROM changed_rows"
    )
