-- A work's arrivals are stored only once first_load_id no longer tells them.
WITH listed AS (
    SELECT * FROM ops.changes
    UNION ALL BY NAME
    SELECT first_load_id AS load_id, doi, 'new' AS change
    FROM works
    ANTI JOIN (SELECT doi FROM ops.changes WHERE change = 'new') AS stored USING (doi)
)

SELECT
    c.load_id,
    l.finished_at AS loaded_at,
    c.doi,
    c.change,
    c.tables,
    CASE WHEN plausible_citations(abs(c.citations_gained)) IS NOT NULL THEN c.citations_gained END
        AS citations_gained,
    c.previous_status,
    c.status
FROM listed AS c
LEFT JOIN ops.loads AS l ON l.load_id = c.load_id
