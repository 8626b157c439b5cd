"""The temporary tables that the report reads: the selected works, and their rows of each view."""

import duckdb

from crossduck.outputs.selection.choosing import Selected

# Each is worked out once, and cut afterwards, so that funders and journals keep the identities that
# the whole warehouse gives them.
_VIEWS = ("affiliations", "funding", "open_access", "retractions")


def gather(db: duckdb.DuckDBPyConnection, selected: Selected) -> None:
    """Works are numbered from 0, with those that a shortened list must keep first."""
    for name in _VIEWS:
        db.execute(
            f"CREATE OR REPLACE TEMP TABLE report_{name} AS "
            f"FROM {name} SEMI JOIN {selected.table} USING (doi)"
        )
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE report_works AS
        SELECT doi, type, member_id, is_partial, plausible_year(published_year) AS year,
            plausible_citations(cited_by_count) AS citations,
            CASE WHEN license IS NULL THEN 'unknown' WHEN is_open THEN 'open' ELSE 'other' END
                AS access,
            CAST(row_number() OVER (
                ORDER BY coalesce(status IN ('retracted', 'withdrawn', 'concern'), false) DESC,
                    citations DESC NULLS LAST, year DESC NULLS LAST, doi
            ) - 1 AS INTEGER) AS number
        FROM works SEMI JOIN {selected.table} USING (doi)
        LEFT JOIN report_open_access USING (doi)
        LEFT JOIN report_retractions USING (doi)""")
    db.execute(
        "CREATE OR REPLACE TEMP TABLE report_own_places AS SELECT unnest(?::VARCHAR[]) AS id",
        [selected.institution_ids],
    )
    db.execute(
        """CREATE OR REPLACE TEMP TABLE report_own_funders AS
        SELECT id, min(funder) AS funder FROM (
            SELECT unnest(ids) AS id, funder
            FROM unnest(?::VARCHAR[][]) WITH ORDINALITY AS given (ids, funder)
        ) GROUP BY id""",
        [selected.funder_ids],
    )
