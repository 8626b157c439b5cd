"""Format 1 recorded no changes. Its bookkeeping tells some of them."""


def inferred_changes(loads: str) -> str:
    """A query for rows of ops.changes. `loads` is a condition on ops.loads.

    A replaced version was an edit, a new citation count or a mere reindexing. The load's counts
    tell which, if all were of one kind.
    """
    return f"""
        WITH loads AS (FROM ops.loads WHERE status = 'loaded' AND {loads}),
        removed AS (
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
