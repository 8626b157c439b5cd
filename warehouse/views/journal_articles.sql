WITH articles AS NOT MATERIALIZED (
    SELECT doi, container_title, published_year, cited_by_count
    FROM works
    WHERE type = 'journal-article'
),

issn_pairs AS MATERIALIZED (
    SELECT doi, min(issn) AS low, max(issn) AS high
    FROM work_issns
    WHERE issn <> '0000-0000'
    GROUP BY doi
),

-- Records carry the print ISSN, the electronic one or both. Those with both tie the others together.
lowest AS (
    SELECT high AS issn, min(low) AS journal_id FROM issn_pairs GROUP BY high
)

SELECT
    a.doi,
    coalesce(l.journal_id, p.low, a.container_title) AS journal_id,
    a.container_title AS journal,
    a.published_year,
    a.cited_by_count
FROM articles AS a
LEFT JOIN issn_pairs AS p ON p.doi = a.doi
LEFT JOIN lowest AS l ON l.issn = p.low
WHERE coalesce(p.low, a.container_title) IS NOT NULL
