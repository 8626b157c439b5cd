"""Comparing the warehouse before and after a change, inside that change's transaction.

`versions` is a relation with a row for each work that comes, goes or is replaced: doi, and the
old_ and new_ value of first_load_id (null where the work is absent), cited_by_count, content_hash
and table_hashes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from crossduck.warehouse.changes import older_rows, statuses
from crossduck.warehouse.changes.table_hashes import differing_tables

COMPARED = ("first_load_id", "cited_by_count", "content_hash", "table_hashes")
# The temporary table of the rows that the last `noting` added to ops.changes.
NOTED = "noted_changes"


def planned_versions(load_id: int) -> str:
    return f"""(
        SELECT doi, first_load_id AS old_first_load_id,
            coalesce(first_load_id, {load_id}) AS new_first_load_id,
            {", ".join(f"old_{name}, {name} AS new_{name}" for name in COMPARED[1:])}
        FROM plan WHERE outcome IN ('new', 'changed', 'citation_count_only')
    )"""


def compare_versions(db: duckdb.DuckDBPyConnection, dois: str, successor: str | None) -> str:
    """For works that the database `successor` will replace, or that just go."""

    def side(name: str, catalog: str, among: str) -> str:
        return f"""(
            SELECT doi, {", ".join(f"{column} AS {name}_{column}" for column in COMPARED)}
            FROM (FROM {catalog}works WHERE {among})
            LEFT JOIN (FROM {catalog}ops.work_sources WHERE {among}) USING (doi)
        )"""

    listed = f"doi IN (SELECT doi FROM {dois})"
    new = side("new", f"{successor}.", listed) if successor else side("new", "", "false")
    db.execute(
        "CREATE OR REPLACE TEMP TABLE compared_versions AS "
        f"FROM {side('old', '', listed)} FULL JOIN {new} USING (doi)"
    )
    return "compared_versions"


@contextmanager
def noting(
    db: duckdb.DuckDBPyConnection, load_id: int, versions: str, clean: Callable[[str], str | None]
) -> Iterator[None]:
    """Add to ops.changes what the block changes. `clean` is how a load cleans text."""
    rewritten = f"""(
        FROM {versions} WHERE old_content_hash IS DISTINCT FROM new_content_hash
            OR old_first_load_id IS NULL OR new_first_load_id IS NULL
    )"""
    leaving = f"(FROM {rewritten} WHERE old_first_load_id IS NOT NULL)"
    undigested = f"(FROM {leaving} WHERE old_table_hashes IS NULL AND new_first_load_id > 0)"
    statuses.note_sources(db, leaving)
    has_older_rows = older_rows.note_rows(db, undigested)
    yield
    db.execute(f"CREATE OR REPLACE TEMP TABLE {NOTED} AS FROM ops.changes LIMIT 0")
    older = older_rows.edited_tables(db, clean) if has_older_rows else older_rows.NO_EDITS
    for rows in (_edits(versions, older), _removals(versions)):
        db.execute(f"INSERT INTO {NOTED} BY NAME SELECT {load_id} AS load_id, * FROM ({rows})")
    db.execute(f"INSERT INTO {NOTED} BY NAME {_arrivals(versions, load_id)}")
    if changed := statuses.status_changes(db, rewritten):
        # A removed work takes its own links with it, which is no news of its status.
        db.execute(
            f"INSERT INTO {NOTED} BY NAME SELECT {load_id} AS load_id, * FROM ({changed}) "
            f"ANTI JOIN ({_removals(versions)}) USING (doi)"
        )
    db.execute(f"INSERT INTO ops.changes FROM {NOTED}")


def _edits(versions: str, older: str) -> str:
    return f"""
        SELECT doi, if(len(edited) > 0, 'metadata', 'citation_count') AS change,
            if(len(edited) > 0, edited, ['works']) AS tables,
            nullif(new_cited_by_count - old_cited_by_count, 0) AS citations_gained
        FROM (
            SELECT *, if(
                old_table_hashes IS NULL, older.tables,
                {differing_tables("old_table_hashes", "new_table_hashes")}
            ) AS edited
            FROM {versions} LEFT JOIN ({older}) AS older USING (doi)
            WHERE old_first_load_id IS NOT NULL AND new_first_load_id IS NOT NULL
        )
        WHERE len(edited) > 0 OR old_cited_by_count IS DISTINCT FROM new_cited_by_count
    """


def _removals(versions: str) -> str:
    return f"SELECT doi, 'removed' AS change FROM {versions} WHERE new_first_load_id IS NULL"


def _arrivals(versions: str, load_id: int) -> str:
    """Only those that the view cannot read from works.first_load_id, now or from now on."""
    stored = "(SELECT doi FROM ops.changes WHERE change = 'new')"
    return f"""
        SELECT old_first_load_id AS load_id, doi, 'new' AS change
        FROM {versions} ANTI JOIN {stored} USING (doi)
        WHERE old_first_load_id <> coalesce(new_first_load_id, 0)
        UNION ALL
        SELECT {load_id}, doi, 'new' FROM {versions}
        WHERE old_first_load_id IS NULL AND (new_first_load_id <> {load_id} OR doi IN {stored})
    """
