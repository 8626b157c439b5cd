"""What the report counts works by. Every figure that a click changes is a count of one of these."""

from typing import NamedTuple

from crossduck.warehouse.views.folding import letters_of


class Facet(NamedTuple):
    # doi, key and label. A work counts once for each key, and a null key is no value.
    query: str
    # Of a ranking the page shows only the top; of any other facet, every value.
    is_ranking: bool = False
    # SQL on `key`: what is put after a label that several values share.
    distinction: str = "key"


def _plain(key: str, source: str = "report_works") -> Facet:
    return Facet(f"SELECT doi, {key} AS key, NULL AS label FROM {source}")


_LOCATION = """coalesce(
    (SELECT concat_ws(', ', city, country_code) FROM organizations WHERE ror_id = key), key)"""
_PLACES = "(FROM report_affiliations WHERE kind = 'author')"
# A preprint's acceptance is its screening, mostly on the day that it is posted.
_REVIEWED = """publication_history
    SEMI JOIN (FROM report_works WHERE type IS DISTINCT FROM 'posted-content') USING (doi)"""
_AUTHORS = f"""
    WITH credits AS (
        SELECT doi, orcid, coalesce(nullif(concat_ws(' ', given, family), ''), name) AS label,
            nullif({letters_of("label")}, '') AS letters
        FROM work_contributors AS c SEMI JOIN report_works USING (doi)
        WHERE kind = 'author' AND (
            NOT EXISTS (FROM report_own_places)
            OR (doi, position) IN (
                SELECT (doi, contributor_position) FROM {_PLACES}
                WHERE ror_id IN (FROM report_own_places)
            )
        )
    ),
    lone_ids AS (
        SELECT letters, min(orcid) AS lone_id FROM credits
        GROUP BY letters HAVING min(orcid) = max(orcid)
    )
    SELECT doi, coalesce(orcid, lone_id, letters) AS key, label
    FROM credits LEFT JOIN lone_ids USING (letters)"""

FACETS = {
    "year": _plain("year"),
    "type_by_year": _plain("year || ' ' || coalesce(type, 'unknown')"),
    "access": _plain("access"),
    "access_by_year": _plain("year || ' ' || access"),
    "type": Facet("SELECT doi, type AS key, replace(type, '-', ' ') AS label FROM report_works"),
    "licence": Facet("""
        SELECT doi,
            CASE
                WHEN license IS NULL THEN 'unknown'
                WHEN is_open OR license = 'publisher' THEN license
                ELSE 'later'
            END AS key,
            CASE key
                WHEN 'unknown' THEN 'Unknown: none deposited'
                WHEN 'later' THEN 'Open after an embargo'
                WHEN 'publisher' THEN 'Publisher''s own terms'
                WHEN 'public-domain' THEN 'Public domain'
                WHEN 'other-open' THEN 'Another open licence'
                ELSE upper(replace(key, 'cc-', 'cc '))
            END AS label
        FROM report_works LEFT JOIN report_open_access USING (doi)"""),
    "journal": Facet(
        "SELECT doi, journal_id AS key, journal AS label FROM journal_articles", is_ranking=True
    ),
    # Named as in publications.
    "funder": Facet(
        f"""
        SELECT doi, coalesce(f.funder_doi, f.ror_id, {letters_of("funder_name")}) AS key,
            coalesce(r.name, o.name, funder_name)
                || if(coalesce(f.funder_doi, f.ror_id) IS NULL, ' (no id)', '') AS label
        FROM report_funding AS f
        LEFT JOIN funders AS r ON r.funder_doi = f.funder_doi
        LEFT JOIN organizations AS o ON o.ror_id = f.ror_id
            AND o.funder_dois[1] IS NOT DISTINCT FROM coalesce(f.funder_doi, o.funder_dois[1])
        WHERE NOT has_conflict""",
        is_ranking=True,
    ),
    # A number is unique only within a funder, whose sub-units share it.
    "award": Facet(
        """
        SELECT doi, funder || ' ' || award_key AS key, ltrim(award, '# ') AS label
        FROM (
            SELECT *, unnest([coalesce(funder_doi, ror_id, 'name:' || funder_name), ror_id]) AS id
            FROM report_funding WHERE NOT has_conflict
        ) JOIN report_own_funders USING (id)""",
        is_ranking=True,
    ),
    "institution": Facet(
        f"SELECT doi, ror_id AS key, coalesce(organization, affiliation) AS label FROM {_PLACES}",
        is_ranking=True,
        distinction=_LOCATION,
    ),
    "country": Facet(
        f"""
        SELECT doi, country_code AS key, label FROM {_PLACES}
        LEFT JOIN (
            SELECT country_code, mode(country ORDER BY country) AS label
            FROM organizations GROUP BY country_code
        ) USING (country_code)""",
        is_ranking=True,
    ),
    "reach": Facet(f"""
        SELECT doi, if(min(country_code) < max(country_code), 'international', 'national') AS key,
            if(key = 'national', 'Authors in one country', 'Authors in several countries') AS label
        FROM {_PLACES} WHERE country_code IS NOT NULL GROUP BY doi"""),
    "author": Facet(
        _AUTHORS, is_ranking=True, distinction="if(key LIKE '____-%', key, 'no ORCID iD')"
    ),
    "citations": _plain("citations"),
    "percentile": _plain(
        "least(CAST(floor(cohort_percentile / 10) AS INTEGER), 9) * 10",
        "citation_metrics WHERE cohort_percentile IS NOT NULL",
    ),
    "status": Facet("""
        SELECT doi, status AS key,
            if(status = 'concern', 'Expression of concern', upper(status[1]) || status[2:]) AS label
        FROM report_retractions"""),
    "cites_retracted": Facet("""
        SELECT citing_doi AS doi,
            CASE
                WHEN bool_or(cited_after_retraction) THEN 'Published after the notice'
                WHEN bool_or(cited_after_retraction IS NULL) THEN 'Order unknown'
                ELSE 'Published before the notice'
            END AS key,
            NULL AS label
        FROM cites_retracted GROUP BY citing_doi"""),
    # Only a publisher that deposits a kind of statement at all can be said to lack one.
    "statement": Facet("""
        WITH stated AS (
            SELECT doi, kind,
                CASE
                    WHEN NOT bool_and(has_nothing_to_declare) THEN 'something'
                    WHEN count(has_nothing_to_declare) = count(*) THEN 'nothing'
                    ELSE 'unclear'
                END AS state
            FROM statements GROUP BY doi, kind
        )
        SELECT doi, kind || ' ' || coalesce(state, 'absent') AS key, NULL AS label
        FROM (
            SELECT doi, kind FROM report_works AS w JOIN statement_coverage AS c
                ON (w.member_id, w.type) IS NOT DISTINCT FROM (c.member_id, c.type)
            WHERE share IS NOT NULL AND NOT is_partial
        ) LEFT JOIN stated USING (doi, kind)"""),
    "days_to_accept": _plain("days_to_accept", _REVIEWED),
    "days_to_publish": _plain("days_to_publish", _REVIEWED),
}
