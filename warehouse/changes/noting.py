"""Finding what a write changes, for ops.changes and ops.reversals. See merge.write.versions."""

import duckdb

from crossduck.warehouse.changes import statuses
from crossduck.warehouse.merge.write import versions as as_versions
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.patches.preview import Preview
from crossduck.warehouse.schema.creation import create_views
from crossduck.warehouse.tables.derived import SET_ASIDE
from crossduck.warehouse.tables.history import CHANGES
from crossduck.warehouse.tables.ops import REVERSALS
from crossduck.warehouse.tables.works import WORKS


def note_changes(
    preview: Preview, load_id: int, versions: str, earlier_statuses: str | None = None
) -> list[Patch]:
    """`earlier_statuses` stands in for the warehouse's, where its view has been replaced."""
    db, versions = preview.db, _as_seen(preview, versions)
    if earlier_statuses:
        create_views(db)
        return changes_of(db, load_id, versions, statuses_since(earlier_statuses))
    rewritten = f"(FROM {versions} WHERE is_rewritten)"
    with preview.suspended():
        statuses.note_sources(db, f"(FROM {rewritten} WHERE old_first_load_id IS NOT NULL)")
    return changes_of(db, load_id, versions, statuses.status_changes(db, rewritten))


def changes_of(
    db: duckdb.DuckDBPyConnection, load_id: int, versions: str, status_changes: str | None
) -> list[Patch]:
    gone = f"SELECT doi FROM {versions} WHERE new_first_load_id IS NULL"
    parts = [_edits(versions), f"SELECT doi, 'removed' AS change FROM ({gone})"]
    if status_changes:
        # A removed work takes its own links with it, which is no news of its status.
        parts.append(f"FROM ({status_changes}) ANTI JOIN ({gone}) USING (doi)")
    rows = [CHANGES.no_rows, _arrivals(versions, load_id)]
    rows += [f"SELECT {load_id} AS load_id, * FROM ({part})" for part in parts]
    reversals = f"""
        SELECT {load_id} AS load_id, doi, if(new_load_id IS NULL, 'removed', 'restored') AS event
        FROM {versions} WHERE new_load_id IS DISTINCT FROM {load_id}
    """
    return [
        Patch(CHANGES, added=stored(db, " UNION ALL BY NAME ".join(f"({each})" for each in rows))),
        Patch(REVERSALS, added=stored(db, reversals)),
    ]


def statuses_since(earlier: str) -> str:
    return f"""
        SELECT doi, coalesce(new.status, 'reinstated') AS change,
            old.status AS previous_status, new.status
        FROM {earlier} AS old FULL JOIN retractions AS new USING (doi)
        WHERE old.status IS DISTINCT FROM new.status
    """


def _as_seen(preview: Preview, versions: str) -> str:
    """To a reader, a work that is set aside is absent."""
    if not preview.patches_of(SET_ASIDE):
        return versions
    db = preview.db
    either = f"SELECT doi FROM {preview.before(SET_ASIDE)} UNION SELECT doi FROM ops.set_aside"
    db.execute(f"CREATE OR REPLACE TEMP TABLE set_aside_works AS {either}")
    among = "SEMI JOIN set_aside_works USING (doi)"
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE moved_works AS
        SELECT doi, old.first_load_id AS old_first_load_id, new.first_load_id AS new_first_load_id,
            new.load_id AS new_load_id, true AS is_rewritten
        FROM (FROM {preview.before(WORKS)} {among}) AS old
        FULL JOIN (FROM works {among}) AS new USING (doi)
        """
    )
    others = f"FROM {versions} ANTI JOIN set_aside_works USING (doi)"
    return as_versions(f"({others}) UNION ALL BY NAME FROM moved_works")


def _edits(versions: str) -> str:
    return f"""
        SELECT doi, if(is_edited, 'metadata', 'citation_count') AS change,
            if(is_edited, tables, ['works']) AS tables,
            nullif(try(new_cited_by_count - old_cited_by_count), 0) AS citations_gained
        FROM (SELECT *, is_rewritten AND tables IS DISTINCT FROM [] AS is_edited FROM {versions})
        WHERE old_first_load_id IS NOT NULL AND new_first_load_id IS NOT NULL
            AND (is_edited OR old_cited_by_count IS DISTINCT FROM new_cited_by_count)
    """


def _arrivals(versions: str, load_id: int) -> str:
    """Only those that the view cannot read from works.first_load_id, now or from now on."""
    noted = "(SELECT doi FROM ops.changes WHERE change = 'new')"
    return f"""
        SELECT old_first_load_id AS load_id, doi, 'new' AS change
        FROM {versions} ANTI JOIN {noted} USING (doi)
        WHERE old_first_load_id <> coalesce(new_first_load_id, 0)
        UNION ALL
        SELECT {load_id}, doi, 'new' FROM {versions}
        WHERE old_first_load_id IS NULL AND (new_first_load_id <> {load_id} OR doi IN {noted})
    """
