WITH gone AS MATERIALIZED (
    SELECT * FROM retractions WHERE status IN ('retracted', 'withdrawn')
),

spellings AS (
    SELECT doi AS written_doi, * FROM gone
    UNION ALL
    SELECT m.written_doi, gone.*
    FROM gone
    JOIN mended_dois AS m ON m.doi = gone.doi AND m.found_in = 'references'
)

-- Joins the references, not the citations view, so that only the few matches are grouped.
SELECT DISTINCT
    c.doi AS citing_doi,
    r.doi AS cited_doi,
    CASE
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
FROM work_references AS c
JOIN spellings AS r ON r.written_doi = c.cited_doi
JOIN works AS w ON w.doi = c.doi
WHERE c.doi <> r.doi AND NOT list_contains(r.all_notice_dois, c.doi)
