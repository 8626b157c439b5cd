"""The rows of ops.changes are history, which no replay could make again once a load is undone or
compacted. So each entry carries its own, and a rebuild puts them back.
"""

from collections.abc import Iterable, Sequence

import duckdb

from crossduck.warehouse.history.journal_entry import Entry, RawFile
from crossduck.warehouse.tables.history import CHANGES

# The roles of two attachments: the rows that an entry added, and the whole table after it.
ADDED = "changes"
WHOLE = CHANGES.name


def predates_changes(entry: Entry) -> bool:
    return entry.format == 1


def attachments(entries: Iterable[Entry]) -> tuple[bool, Sequence[RawFile]]:
    """The files that hold the rows, and whether those of format 1 are among them."""
    is_whole, files = False, []
    for entry in entries:
        if WHOLE in entry.attachments:
            is_whole, files = True, [entry.attachments[WHOLE]]
        elif ADDED in entry.attachments:
            files.append(entry.attachments[ADDED])
    return is_whole, files


def infer_from_bookkeeping(db: duckdb.DuckDBPyConnection, last_load_id: int) -> None:
    """What ops tells of the loads of format 1 that have no rows yet.

    A replaced version was an edit, a new citation count or a mere reindexing. The load's counts
    tell which, if all were of one kind.
    """
    db.execute(
        f"""
        INSERT INTO ops.changes BY NAME
        WITH loads AS (
            FROM ops.loads ANTI JOIN ops.changes USING (load_id)
            WHERE status = 'loaded' AND load_id <= {last_load_id}
        ), removed AS (
            SELECT load_id, doi FROM ops.reversals SEMI JOIN loads USING (load_id)
            WHERE event = 'removed'
        ), kinds AS (
            SELECT load_id, CASE count(*)
                WHEN works_changed THEN 'metadata'
                WHEN works_citation_count_only THEN 'citation_count'
            END AS change
            FROM ops.replaced JOIN loads USING (load_id)
            GROUP BY load_id, works_changed, works_citation_count_only
        ), gone AS (
            SELECT first_load_id, doi FROM ops.replaced SEMI JOIN removed USING (load_id, doi)
        )
        SELECT load_id, doi, 'removed' AS change, NULL AS tables FROM removed
        UNION ALL
        SELECT load_id, doi, change, if(change = 'metadata', NULL, ['works'])
        FROM ops.replaced JOIN kinds USING (load_id) WHERE change IS NOT NULL
        UNION ALL
        SELECT first_load_id, doi, 'new', NULL FROM (
            FROM gone UNION SELECT first_load_id, doi FROM works SEMI JOIN gone USING (doi)
        )
        """
    )
