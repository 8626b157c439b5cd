WITH mended AS MATERIALIZED (
    SELECT written_doi, doi FROM mended_dois WHERE found_in = 'references'
),

-- Two branches and no outer join, so that a filter on cited_doi reaches the scan.
links AS (
    SELECT r.doi, r.cited_doi, r.cited_doi_source, r.position
    FROM work_references AS r
    ANTI JOIN mended AS m ON m.written_doi = r.cited_doi
    UNION ALL
    SELECT r.doi, m.doi, r.cited_doi_source, r.position
    FROM work_references AS r
    JOIN mended AS m ON m.written_doi = r.cited_doi
)

SELECT
    doi AS citing_doi,
    cited_doi,
    CASE min(
        CASE cited_doi_source WHEN 'publisher' THEN 1 WHEN 'crossref' THEN 2 WHEN 'text' THEN 3 ELSE 4 END
    )
        WHEN 1 THEN 'publisher' WHEN 2 THEN 'crossref' WHEN 3 THEN 'text' ELSE 'arxiv'
    END AS source,
    min(position) AS first_position,
    count(*) AS times_listed
FROM links
WHERE cited_doi <> doi
GROUP BY doi, cited_doi
