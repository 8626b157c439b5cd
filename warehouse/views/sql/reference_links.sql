WITH redirects AS MATERIALIZED (
    SELECT alias AS written_doi, doi FROM aliases
    UNION ALL
    SELECT m.written_doi, coalesce(a.doi, m.doi)
    FROM mended_dois AS m
    LEFT JOIN aliases AS a ON a.alias = m.doi
    WHERE m.found_in = 'references' AND m.written_doi NOT IN (SELECT alias FROM aliases)
)

-- Branches and no outer join, so that a filter on cited_doi reaches the scan.
SELECT
    r.doi,
    r.position,
    r.cited_doi,
    r.cited_doi_source AS source,
    CAST(NULL AS DOUBLE) AS score,
    CAST(NULL AS VARCHAR) AS written_doi
FROM work_references AS r
ANTI JOIN redirects AS d ON d.written_doi = r.cited_doi
WHERE r.cited_doi IS NOT NULL
UNION ALL
SELECT r.doi, r.position, d.doi, r.cited_doi_source, NULL, r.cited_doi
FROM work_references AS r
JOIN redirects AS d ON d.written_doi = r.cited_doi
UNION ALL
SELECT doi, position, cited_doi, 'matched', score, NULL FROM ops.reference_matches
