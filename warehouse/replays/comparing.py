"""How the works of a replay differ from those held. Their digests may be of other rules."""

import duckdb

from crossduck.warehouse.merge.plan import replaced_versions
from crossduck.warehouse.merge.version_rule import INDEXING_COLUMNS
from crossduck.warehouse.merge.write import versions
from crossduck.warehouse.patches.patch import Patch
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import WORK_TABLES
from crossduck.warehouse.tables.works import WORKS

_NO_CONTENT = {*INDEXING_COLUMNS, "first_load_id", "load_id"}
# Those of `compared` that an upgrade gives its own load id.
CORRECTED_WORKS = "SELECT doi FROM compared WHERE new_load_id IS NOT NULL AND is_corrected"


def compare_works(db: duckdb.DuckDBPyConnection, old: str, old_works: str, new: str) -> str:
    """The versions that differ between two catalogs, of the works `old_works` and all new ones."""
    columns = f"doi, first_load_id, load_id, {', '.join(INDEXING_COLUMNS)}"
    reindexed = " OR ".join(f"old.{name} IS DISTINCT FROM new.{name}" for name in INDEXING_COLUMNS)
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE paired AS
        SELECT doi, old.first_load_id AS old_first_load_id, new.first_load_id AS new_first_load_id,
            old.load_id AS old_load_id, new.load_id AS new_load_id,
            old.cited_by_count AS old_cited_by_count, new.cited_by_count AS new_cited_by_count,
            {reindexed} AS is_reindexed, old.doi IS NOT NULL AND new.doi IS NOT NULL AS is_in_both
        FROM (SELECT {columns} FROM {old_works}) AS old
        FULL JOIN (SELECT {columns} FROM {new}.works) AS new USING (doi);
        CREATE OR REPLACE TEMP TABLE edited (doi VARCHAR, name VARCHAR)
        """
    )
    for table in WORK_TABLES:
        content = [name for name in table.column_names if table.parent or name not in _NO_CONTENT]
        rows = " UNION ALL ".join(
            f"SELECT doi, hash(to_json(row({', '.join(map(identifier, content))}))) AS digest "
            f"FROM {catalog}.{table.name} SEMI JOIN (FROM paired WHERE is_in_both) USING (doi)"
            for catalog in (old, new)
        )
        # Keys make a work's rows distinct, so only an equal row of the other side cancels one.
        differing = (
            f"SELECT doi, '{table.name}' FROM ({rows}) GROUP BY doi HAVING bit_xor(digest) <> 0"
        )
        db.execute(f"INSERT INTO edited {differing}")
    db.execute(
        """
        CREATE OR REPLACE TEMP TABLE compared AS
        SELECT *, tables IS NOT NULL OR NOT is_in_both AS is_rewritten,
            is_rewritten OR is_reindexed AS is_corrected
        FROM paired
        LEFT JOIN (SELECT doi, list(name ORDER BY name) AS tables FROM edited GROUP BY doi)
            USING (doi)
        WHERE is_corrected OR old_load_id <> new_load_id OR old_first_load_id <> new_first_load_id
        """
    )
    return versions("FROM compared")


def as_corrections(db: duckdb.DuckDBPyConnection, load_id: int) -> tuple[str, dict[str, int]]:
    """The last comparison as the versions of an upgrade, and its counts."""
    ((new, removed, changed),) = db.execute(
        "SELECT count(*) FILTER (old_load_id IS NULL), count(*) FILTER (new_load_id IS NULL), "
        "count(*) FILTER (is_in_both AND is_corrected) FROM compared"
    ).fetchall()
    load_ids = f"if(is_corrected AND new_load_id IS NOT NULL, {load_id}, new_load_id)"
    counts = {"works_changed": changed, "works_new": new, "works_removed": removed}
    return versions(f"SELECT * REPLACE ({load_ids} AS new_load_id) FROM compared"), counts


def mark_corrected(db: duckdb.DuckDBPyConnection, dois: str, load_id: int) -> list[Patch]:
    """An upgrade is the last load to have changed these works."""
    updated = f"(SELECT doi, {load_id} AS load_id FROM {dois})"
    return [
        replaced_versions(db, dois, load_id),
        Patch(WORKS, updated=updated, updated_columns=("load_id",)),
    ]
