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
FROM work_references
WHERE cited_doi IS NOT NULL
GROUP BY doi, cited_doi
