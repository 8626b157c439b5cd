WITH years AS NOT MATERIALIZED (
    SELECT doi, plausible_year(published_year) AS year FROM works
),

counted AS (
    SELECT
        c.cited_doi AS doi,
        count(*) AS citations,
        count(*) FILTER (citing.year <= cited.year + 3) AS early
    FROM (
        SELECT DISTINCT doi, cited_doi FROM reference_links
        WHERE cited_doi <> doi AND cited_doi IN (SELECT doi FROM works)
    ) AS c
    JOIN years AS cited ON cited.doi = c.cited_doi
    JOIN years AS citing ON citing.doi = c.doi
    GROUP BY c.cited_doi
),

ranked AS (
    SELECT
        doi,
        count(*) OVER (PARTITION BY journal_id, published_year) AS works,
        rank() OVER (PARTITION BY journal_id, published_year ORDER BY cited_by_count) - 1 AS below,
        count(*) OVER (PARTITION BY journal_id, published_year, cited_by_count) AS tied
    FROM journal_articles
    WHERE published_year IS NOT NULL AND cited_by_count IS NOT NULL
)

SELECT
    w.doi,
    plausible_citations(w.cited_by_count) AS cited_by_count,
    coalesce(c.citations, 0) AS local_citations,
    CASE WHEN plausible_year(w.published_year) IS NOT NULL THEN coalesce(c.early, 0) END
        AS local_citations_3y,
    r.works AS cohort_works,
    CASE WHEN r.works >= 20 THEN 50 * (2 * r.below + r.tied) / r.works END AS cohort_percentile
FROM works AS w
LEFT JOIN counted AS c ON c.doi = w.doi
LEFT JOIN ranked AS r ON r.doi = w.doi
