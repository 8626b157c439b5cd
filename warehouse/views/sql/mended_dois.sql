WITH readings AS NOT MATERIALIZED (
    SELECT found_in, written_doi, shorter_doi FROM work_doi_tails
    UNION ALL
    SELECT 'updates', doi, unnest(shorter_dois) FROM retraction_watch WHERE shorter_dois IS NOT NULL
),

-- The written DOI competes with its readings, so that works is read once.
rivals AS (
    SELECT DISTINCT found_in, written_doi, unnest([written_doi, shorter_doi]) AS doi FROM readings
),

held AS NOT MATERIALIZED (
    SELECT doi, true AS is_loaded FROM works
    UNION ALL
    SELECT other_doi, false FROM work_updates
    UNION ALL
    SELECT doi, false FROM retraction_watch
)

SELECT
    r.found_in,
    r.written_doi,
    first(r.doi ORDER BY h.is_loaded DESC, CASE WHEN h.is_loaded THEN -1 ELSE 1 END * length(r.doi)) AS doi
FROM held AS h
JOIN rivals AS r ON r.doi = h.doi
GROUP BY r.found_in, r.written_doi
HAVING NOT bool_or(h.is_loaded AND r.doi = r.written_doi) AND bool_or(r.doi <> r.written_doi)
