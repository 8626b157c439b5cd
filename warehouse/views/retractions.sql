WITH reports AS (
    SELECT
        CASE direction WHEN 'update-to' THEN other_doi ELSE doi END AS doi,
        CASE direction WHEN 'update-to' THEN doi ELSE other_doi END AS notice_doi,
        type,
        CAST(updated_at AS DATE) AS event_date,
        coalesce(source, 'publisher') AS source
    FROM work_updates
    UNION ALL
    SELECT doi, notice_doi, nature, event_date, 'retraction-watch' FROM retraction_watch
),

statuses (type, status, gravity) AS (
    VALUES
        ('retraction', 'retracted', 5),
        ('withdrawal', 'withdrawn', 4),
        ('removal', 'withdrawn', 4),
        ('expression_of_concern', 'concern', 3),
        ('reinstatement', 'reinstated', 2),
        ('partial_retraction', 'corrected', 1),
        ('correction', 'corrected', 1),
        ('corrigendum', 'corrected', 1),
        ('erratum', 'corrected', 1)
),

graded AS MATERIALIZED (
    SELECT r.*, s.status, s.gravity
    FROM reports AS r
    JOIN statuses AS s ON s.type = r.type
    WHERE r.doi IS NOT NULL
),

-- Reports of one notice are one event, at the earliest date that any of them gives.
events AS (
    SELECT
        doi,
        notice_doi,
        status,
        gravity,
        source,
        CASE WHEN notice_doi <> doi
            THEN min(event_date) OVER (PARTITION BY doi, status, notice_doi)
            ELSE event_date
        END AS event_date
    FROM graded AS g
    -- Some notices list themselves beside the work that they are about.
    WHERE notice_doi IS DISTINCT FROM doi OR NOT EXISTS (
        SELECT 1 FROM graded AS other
        WHERE other.notice_doi = g.doi AND other.doi <> g.doi AND other.status = g.status
    )
),

-- A reinstatement lifts everything that is not known to be later.
standing AS (
    SELECT
        *,
        list(notice_doi) OVER (PARTITION BY doi) AS notice_dois,
        max(CASE WHEN status = 'reinstated' THEN coalesce(event_date, DATE '9999-12-31') END)
            OVER (PARTITION BY doi) AS reinstated_date
    FROM events
    QUALIFY reinstated_date IS NULL
        OR event_date > reinstated_date
        OR (status = 'reinstated' AND coalesce(event_date = reinstated_date, true))
),

gravest AS (
    SELECT * FROM standing QUALIFY gravity = max(gravity) OVER (PARTITION BY doi)
)

SELECT
    doi,
    status,
    min(event_date) AS event_date,
    first(notice_doi ORDER BY notice_doi = doi NULLS LAST, event_date NULLS LAST, notice_doi) AS notice_doi,
    list_sort(list_distinct(list(source)), 'ASC') AS sources,
    list_sort(list_distinct(any_value(notice_dois)), 'ASC') AS all_notice_dois
FROM gravest
GROUP BY doi, status
