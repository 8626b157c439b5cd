WITH statuses (type, status, gravity) AS (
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

mended AS MATERIALIZED (
    SELECT written_doi, doi FROM mended_dois WHERE found_in = 'updates'
),

links AS MATERIALIZED (
    SELECT
        CASE direction WHEN 'update-to' THEN coalesce(m.doi, u.other_doi) ELSE u.doi END AS doi,
        CASE direction WHEN 'update-to' THEN u.doi ELSE coalesce(m.doi, u.other_doi) END AS notice_doi,
        s.status,
        s.gravity,
        CAST(u.updated_at AS DATE) AS event_date,
        coalesce(u.source, 'publisher') AS source
    FROM work_updates AS u
    JOIN statuses AS s ON s.type = u.type
    LEFT JOIN mended AS m ON m.written_doi = u.other_doi
    UNION ALL
    SELECT coalesce(m.doi, w.doi), w.notice_doi, s.status, s.gravity, w.event_date, 'retraction-watch'
    FROM retraction_watch AS w
    JOIN statuses AS s ON s.type = w.nature
    LEFT JOIN mended AS m ON m.written_doi = w.doi
),

signals AS MATERIALIZED (
    SELECT w.*, s.status, s.gravity FROM work_signals AS w JOIN statuses AS s ON s.type = w.type
),

titles AS NOT MATERIALIZED (
    SELECT doi, status, gravity, is_notice FROM signals WHERE source = 'title'
),

-- A publisher's link is doubted when the title at one end says that it belongs at the other.
doubted AS MATERIALIZED (
    SELECT
        l.doi,
        l.notice_doi,
        l.status,
        min(l.event_date) AS event_date,
        bool_or(target.is_notice) AS names_a_notice
    FROM links AS l
    LEFT JOIN titles AS target ON target.doi = l.doi
    LEFT JOIN titles AS origin ON origin.doi = l.notice_doi
    WHERE l.source <> 'retraction-watch'
        AND l.doi <> l.notice_doi
        AND origin.is_notice IS NOT true
        AND target.is_notice IS NOT false
        AND (target.status = l.status OR (origin.status = l.status AND NOT origin.is_notice))
    GROUP BY l.doi, l.notice_doi, l.status
),

dates AS MATERIALIZED (
    SELECT doi, published_date FROM works
    WHERE doi IN (SELECT unnest([doi, notice_doi]) FROM doubted)
),

-- A notice is not published before the work that it is about.
reversed AS (
    SELECT d.doi, d.notice_doi, d.status
    FROM doubted AS d
    LEFT JOIN dates AS target ON target.doi = d.doi
    LEFT JOIN dates AS origin ON origin.doi = d.notice_doi
    WHERE CASE
        -- Corrections do get corrected, by works that may not be loaded.
        WHEN d.names_a_notice
            THEN coalesce(origin.published_date <= target.published_date, d.status <> 'corrected')
        WHEN target.doi IS NULL THEN origin.published_date < d.event_date - 366
        ELSE origin.published_date < target.published_date
    END
),

directed AS MATERIALIZED (
    SELECT
        CASE WHEN r.doi IS NULL THEN l.doi ELSE l.notice_doi END AS doi,
        CASE WHEN r.doi IS NULL THEN l.notice_doi ELSE l.doi END AS notice_doi,
        l.status,
        l.gravity,
        l.event_date,
        l.source,
        r.doi IS NOT NULL AS is_reversed
    FROM links AS l
    LEFT JOIN reversed AS r
        ON r.doi = l.doi AND r.notice_doi = l.notice_doi AND r.status = l.status
        AND l.source <> 'retraction-watch'
    WHERE l.doi IS NOT NULL
),

-- A notice with a graver title than all its links was mistyped. Its link to an earlier notice, or
-- from a chapter to its book, is a true correction.
mistyped AS (
    SELECT l.doi, l.notice_doi, t.status, t.gravity, l.event_date, l.source
    FROM directed AS l
    JOIN titles AS t ON t.doi = l.notice_doi AND t.is_notice IS NOT false
    ANTI JOIN titles AS target ON target.doi = l.doi AND target.is_notice
    WHERE l.doi <> l.notice_doi
        AND l.status IN ('corrected', 'concern')
        AND t.gravity > l.gravity
        AND NOT starts_with(l.notice_doi, l.doi || '_')
        AND NOT EXISTS (
            SELECT 1 FROM directed AS other
            WHERE other.notice_doi = l.notice_doi
                AND other.doi <> other.notice_doi
                AND (other.gravity >= t.gravity OR other.source = 'retraction-watch')
        )
),

graded AS MATERIALIZED (
    SELECT * EXCLUDE (is_reversed) FROM directed
    UNION ALL
    SELECT doi, notice_doi, status, gravity, event_date, 'title' FROM directed WHERE is_reversed
    UNION ALL
    SELECT doi, notice_doi, status, gravity, event_date, unnest([source, 'title']) FROM mistyped
),

-- Some notices list themselves beside the work that they are about, or bear its label.
own AS (
    SELECT * FROM (
        SELECT * FROM graded WHERE notice_doi = doi
        UNION ALL
        SELECT doi, notice_doi, status, gravity, event_date, source FROM signals AS s
        WHERE NOT is_notice AND NOT EXISTS (
            SELECT 1 FROM titles AS t WHERE t.doi = s.doi AND t.status = s.status AND t.is_notice
        )
    ) AS g
    WHERE source = 'status' OR NOT EXISTS (
        SELECT 1 FROM graded AS other
        WHERE other.notice_doi = g.doi
            AND other.doi <> g.doi
            AND (other.status = g.status OR (g.source = 'title' AND other.gravity >= 4))
    )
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
    FROM (SELECT * FROM graded WHERE notice_doi IS DISTINCT FROM doi UNION ALL SELECT * FROM own)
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
