WITH articles AS MATERIALIZED (
    SELECT * FROM journal_articles
),

output AS (
    SELECT
        a.journal_id,
        max(
            CASE WHEN a.journal IS NOT NULL
                THEN struct_pack(year := coalesce(a.published_year, 0), title := a.journal)
            END
        ) AS latest,
        count(*) AS articles,
        min(a.published_year) AS first_year,
        max(a.published_year) AS last_year,
        avg(a.cited_by_count) AS citation_mean,
        median(a.cited_by_count) AS citation_median,
        count(a.cited_by_count) AS articles_with_citation_count,
        median(h.days_to_accept) AS median_days_to_accept,
        count(h.days_to_accept) AS articles_with_days_to_accept
    FROM articles AS a
    LEFT JOIN publication_history AS h ON h.doi = a.doi
    GROUP BY a.journal_id
),

linked AS (
    SELECT a.journal_id, sum(r.links) AS links
    FROM (SELECT doi, count(*) AS links FROM reference_links GROUP BY doi) AS r
    JOIN articles AS a ON a.doi = r.doi
    GROUP BY a.journal_id
),

resolved AS (
    SELECT
        citing.journal_id,
        count(*) AS links,
        count(*) FILTER (cited.journal_id = citing.journal_id AND cited.doi <> citing.doi) AS own
    FROM reference_links AS r
    JOIN articles AS cited ON cited.doi = r.cited_doi
    JOIN articles AS citing ON citing.doi = r.doi
    GROUP BY citing.journal_id
)

SELECT
    o.journal_id,
    struct_extract(o.latest, 'title') AS journal,
    o.articles,
    o.first_year,
    o.last_year,
    o.citation_mean,
    o.articles_with_citation_count,
    r.own / CAST(l.links AS BIGINT) AS self_citation_share,
    coalesce(r.own, 0) AS self_citations,
    coalesce(CAST(l.links AS BIGINT), 0) AS linked_references,
    coalesce(r.links, 0) AS resolved_references,
    o.median_days_to_accept,
    o.articles_with_days_to_accept,
    o.citation_median
FROM output AS o
LEFT JOIN linked AS l ON l.journal_id = o.journal_id
LEFT JOIN resolved AS r ON r.journal_id = o.journal_id
