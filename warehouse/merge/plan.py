"""What a load's kept works do to the warehouse: each one's outcome, and the patches that follow."""

from collections.abc import Sequence

import duckdb

from crossduck.warehouse.merge.set_aside import HELD_WORKS
from crossduck.warehouse.merge.shard_files import Shard, table_scan
from crossduck.warehouse.merge.table_hashes import differing_tables
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS, STANDING, rank
from crossduck.warehouse.merge.write import Write, versions
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.tables import WORK_TABLES, Table
from crossduck.warehouse.tables.derived import SET_ASIDE
from crossduck.warehouse.tables.ops import REPLACED, WORK_SOURCES
from crossduck.warehouse.tables.works import WORKS

LOCATION = "raw_sha256, member, record_number"
# The works whose rows come from the shards.
REWRITTEN = "(FROM plan WHERE is_rewritten)"
_REPLACING = "outcome IN ('changed', 'citation_count_only', 'reindexed')"


def plan_works(write: Write, hasher: int, *, repeats: bool) -> dict[str, int]:
    """Decide each kept work's outcome, in the temporary table `plan`, and count them."""
    db = write.db
    same_indexing = " AND ".join(f"k.{c} IS NOT DISTINCT FROM w.{c}" for c in INDEXING_COLUMNS)
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE plan AS
        WITH sources AS (
            SELECT *, rules = {RULES} AND hasher = {hasher} AS is_comparable
            FROM ops.work_sources SEMI JOIN kept USING (doi)
        ), held AS (
            SELECT *, {rank(STANDING)} AS standing FROM (
                SELECT doi, is_partial, {", ".join(INDEXING_COLUMNS)}, first_load_id, is_set_aside,
                    coalesce(reference_rows, 0) AS reference_rows, funder_rows,
                    if(is_comparable, content_hash, NULL) AS content_hash,
                    if(is_comparable, table_hashes, NULL) AS table_hashes
                FROM (FROM {HELD_WORKS} SEMI JOIN kept USING (doi)) FULL JOIN sources USING (doi)
            )
        )
        SELECT k.* EXCLUDE (standing), w.first_load_id,
            w.reference_rows AS old_reference_rows, w.funder_rows AS old_funder_rows,
            w.cited_by_count AS old_cited_by_count, w.table_hashes AS old_table_hashes,
            -- Also of a work that someone deleted by hand, perhaps without its children.
            w.doi IS NOT NULL AS has_rows,
            CASE
                WHEN w.is_set_aside IS NULL THEN 'new'
                WHEN k.content_hash = w.content_hash AND {same_indexing} THEN 'unchanged'
                WHEN k.standing < w.standing THEN 'older'
                -- The same input again does win over what older rules made of it.
                WHEN {repeats} AND k.standing = w.standing AND w.content_hash IS NOT NULL
                    THEN 'older'
                WHEN k.content_hash IS DISTINCT FROM w.content_hash THEN 'changed'
                WHEN k.cited_by_count IS DISTINCT FROM w.cited_by_count THEN 'citation_count_only'
                ELSE 'reindexed'
            END AS outcome,
            outcome IN ('new', 'changed') OR w.is_set_aside AND {_REPLACING} AS is_rewritten
        FROM (SELECT *, {rank(STANDING)} AS standing FROM kept) AS k
        LEFT JOIN held AS w USING (doi)
        """
    )
    _add_patches(write, hasher)
    found = dict(db.execute("SELECT outcome, count(*) FROM plan GROUP BY ALL").fetchall())
    found["unchanged"] = found.get("unchanged", 0) + found.get("reindexed", 0)
    outcomes = ("new", "changed", "citation_count_only", "unchanged", "older")
    return {f"works_{outcome}": found.get(outcome, 0) for outcome in outcomes}


def whole_shards(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard]) -> list[Shard]:
    """Those of nothing but new works, the rule in a bulk load, which go in without a join."""
    query = "SELECT shard, count(*) FROM plan WHERE outcome = 'new' GROUP BY ALL"
    new_works = dict(db.execute(query).fetchall())
    return [shard for shard in shards if new_works.get(shard.number) == shard.works]


def replaced_versions(db: duckdb.DuckDBPyConnection, dois: str | None, load_id: int) -> Patch:
    """Notes where the versions lie that the works of the relation `dois` have now."""
    query = f"""
        SELECT {load_id} AS load_id, doi, {LOCATION}, first_load_id, w.load_id AS previous_load_id
        FROM (SELECT doi, first_load_id, load_id FROM {HELD_WORKS} SEMI JOIN {dois} USING (doi)) w
        JOIN (FROM ops.work_sources SEMI JOIN {dois} USING (doi)) USING (doi)
    """
    return Patch(REPLACED, added=dois and stored(db, query))


def _add_patches(write: Write, hasher: int) -> None:
    db, load_id = write.db, write.entry.load_id
    leaving = stored(db, f"SELECT doi FROM {REWRITTEN} WHERE has_rows")
    whole = whole_shards(db, write.shards)
    giving = {
        number for (number,) in db.execute(f"SELECT DISTINCT shard FROM {REWRITTEN}").fetchall()
    }
    giving -= {shard.number for shard in whole}
    mixed = [shard for shard in write.shards if shard.number in giving]
    write.from_shards = [
        Patch(table, dropped=leaving, added=_rows(table, whole, mixed, load_id))
        for table in WORK_TABLES
    ]
    indexing = f"doi, {', '.join(INDEXING_COLUMNS)}, {load_id} AS load_id"
    reindexed = stored(db, f"SELECT {indexing} FROM plan WHERE {_REPLACING} AND NOT is_rewritten")
    winning = "outcome NOT IN ('unchanged', 'older')"
    sources = f"""(
        SELECT doi, raw_sha256, nullif(member, '') AS member, record_number, content_hash,
            reference_rows, funder_rows, table_hashes, record_hash, {RULES} AS rules,
            {hasher} AS hasher
        FROM plan JOIN load_files USING (file_position) WHERE {winning}
    )"""
    superseded = stored(db, f"SELECT doi FROM plan WHERE has_rows AND {winning}")
    write.patches += [
        Patch(WORKS, updated=reindexed, updated_columns=(*INDEXING_COLUMNS, "load_id")),
        Patch(SET_ASIDE, dropped=leaving and stored(db, f"FROM {leaving} WHERE {_IS_SET_ASIDE}")),
        replaced_versions(db, superseded, load_id),
        Patch(WORK_SOURCES, dropped=superseded, added=sources),
    ]
    write.versions = versions(
        f"""
        SELECT doi, first_load_id AS old_first_load_id,
            coalesce(first_load_id, {load_id}) AS new_first_load_id, {load_id} AS new_load_id,
            old_cited_by_count, cited_by_count AS new_cited_by_count, is_rewritten,
            CASE WHEN old_table_hashes IS NOT NULL
                THEN {differing_tables("old_table_hashes", "table_hashes")} END AS tables
        FROM plan WHERE outcome IN ('new', 'changed', 'citation_count_only')
        """
    )


_IS_SET_ASIDE = "doi IN (SELECT doi FROM ops.set_aside)"


def _rows(table: Table, whole: list[Shard], mixed: list[Shard], load_id: int) -> str | None:
    def select(first_load_id: object) -> str:
        ids = f", {first_load_id} AS first_load_id, {load_id} AS load_id"
        columns = (f'rows."{name}"' for name in table.column_names if not name.endswith("load_id"))
        return f"SELECT {', '.join(columns)}{ids if table is WORKS else ''}"

    parts = []
    if scan := table_scan(whole, table.name):
        parts.append(f"{select(load_id)} FROM {scan} AS rows")
    if scan := table_scan(mixed, table.name):
        parts.append(
            f"{select(f'coalesce(p.first_load_id, {load_id})')} FROM {scan} AS rows "
            f"{'' if table is WORKS else 'SEMI'} JOIN {REWRITTEN} AS p "
            "ON p.shard = rows.shard AND p.doi = rows.doi"
        )
    return f"({' UNION ALL '.join(parts)})" if parts else None
