WITH gone AS MATERIALIZED (
    SELECT * FROM retractions WHERE status IN ('retracted', 'withdrawn')
)

-- Joins the links, not the citations view, so that only the few matches are grouped.
SELECT DISTINCT
    c.doi AS citing_doi,
    r.doi AS cited_doi,
    CASE
        WHEN plausible_year(w.published_year) IS NULL THEN NULL
        WHEN w.published_date > r.event_date THEN true
        WHEN r.event_date >= CASE w.published_precision
            WHEN 'year' THEN make_date(w.published_year, 12, 31)
            WHEN 'month' THEN last_day(w.published_date)
            ELSE w.published_date
        END THEN false
    END AS cited_after_retraction,
    r.status,
    r.event_date,
    w.published_date AS citing_published_date
FROM reference_links AS c
JOIN gone AS r ON r.doi = c.cited_doi
JOIN works AS w ON w.doi = c.doi
WHERE c.doi <> r.doi AND NOT list_contains(r.all_notice_dois, c.doi)
