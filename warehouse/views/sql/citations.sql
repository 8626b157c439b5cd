SELECT
    doi AS citing_doi,
    cited_doi,
    CASE min(
        CASE source WHEN 'publisher' THEN 1 WHEN 'crossref' THEN 2 WHEN 'text' THEN 3 WHEN 'arxiv' THEN 4 ELSE 5 END
    )
        WHEN 1 THEN 'publisher' WHEN 2 THEN 'crossref' WHEN 3 THEN 'text' WHEN 4 THEN 'arxiv' ELSE 'matched'
    END AS source,
    min(position) AS first_position,
    count(*) AS times_listed
FROM reference_links
WHERE cited_doi <> doi
GROUP BY doi, cited_doi
