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
        ('erratum', 'corrected', 1),
        -- These give no status, unless the notice's title does.
        ('addendum', NULL, 0),
        ('clarification', NULL, 0),
        ('new_edition', NULL, 0),
        ('new_version', NULL, 0)
),

mended AS MATERIALIZED (
    SELECT written_doi, doi FROM mended_dois WHERE found_in = 'updates'
),

written AS (
    SELECT
        CASE direction WHEN 'update-to' THEN coalesce(m.doi, u.other_doi) ELSE u.doi END AS doi,
        CASE direction WHEN 'update-to' THEN u.doi ELSE coalesce(m.doi, u.other_doi) END AS notice_doi,
        u.type,
        CAST(u.updated_at AS DATE) AS event_date,
        coalesce(u.source, 'publisher') AS source
    FROM work_updates AS u
    LEFT JOIN mended AS m ON m.written_doi = u.other_doi
    UNION ALL
    SELECT coalesce(m.doi, w.doi), w.notice_doi, w.nature, w.event_date, 'retraction-watch'
    FROM retraction_watch AS w
    LEFT JOIN mended AS m ON m.written_doi = w.doi
),

targets AS MATERIALIZED (
    SELECT alias, doi FROM aliases
),

links AS MATERIALIZED (
    SELECT DISTINCT
        coalesce(a.doi, w.doi) AS doi,
        coalesce(n.doi, w.notice_doi) AS notice_doi,
        w.type,
        s.status,
        s.gravity,
        w.event_date,
        w.source,
        w.source = 'retraction-watch' AS is_watched
    FROM written AS w
    JOIN statuses AS s ON s.type = w.type
    LEFT JOIN targets AS a ON a.alias = w.doi
    LEFT JOIN targets AS n ON n.alias = w.notice_doi
    WHERE w.doi IS NOT NULL
),

signals AS MATERIALIZED (
    SELECT w.*, s.status, s.gravity
    FROM work_signals AS w
    JOIN statuses AS s ON s.type = w.type AND s.gravity > 0
),

titles AS NOT MATERIALIZED (
    SELECT doi, status, gravity, is_notice, labelled_title, is_response FROM signals WHERE source = 'title'
),

-- A link is doubted when the title at one end says that it belongs at the other.
doubted AS MATERIALIZED (
    SELECT
        l.doi,
        l.notice_doi,
        l.status,
        l.is_watched,
        min(l.event_date) AS event_date,
        bool_or(target.is_notice) AS names_a_notice
    FROM links AS l
    LEFT JOIN titles AS target ON target.doi = l.doi
    LEFT JOIN titles AS origin ON origin.doi = l.notice_doi
    WHERE l.doi <> l.notice_doi
        AND origin.is_notice IS NOT true
        AND target.is_notice IS NOT false
        AND (
            target.status = l.status
            OR (l.gravity >= 4 AND NOT origin.is_notice AND NOT origin.is_response)
        )
    GROUP BY l.doi, l.notice_doi, l.status, l.is_watched
),

ends AS MATERIALIZED (
    SELECT doi, published_date, title
    FROM works
    WHERE doi IN (
        SELECT unnest([doi, notice_doi]) FROM doubted
        UNION ALL
        SELECT l.doi FROM links AS l JOIN titles AS t ON t.doi = l.notice_doi AND t.labelled_title IS NOT NULL
    )
),

-- A notice is not published before the work that it is about.
reversed AS (
    SELECT d.doi, d.notice_doi, d.status, d.is_watched
    FROM doubted AS d
    LEFT JOIN ends AS target ON target.doi = d.doi
    LEFT JOIN ends AS origin ON origin.doi = d.notice_doi
    WHERE CASE
        -- Retraction Watch seldom errs, and some works are retitled as their own notice.
        WHEN d.names_a_notice AND d.is_watched THEN coalesce(
            origin.published_date < target.published_date,
            d.status <> 'corrected' AND abs(target.published_date - d.event_date) <= 31
        )
        -- Corrections do get corrected, by works that may not be loaded.
        WHEN d.names_a_notice
            THEN coalesce(origin.published_date <= target.published_date, d.status <> 'corrected')
        WHEN target.doi IS NULL THEN origin.published_date < d.event_date - 366
        ELSE origin.published_date < target.published_date
    END
),

turned AS (
    SELECT
        l.* REPLACE (
            CASE WHEN r.doi IS NULL THEN l.doi ELSE l.notice_doi END AS doi,
            CASE WHEN r.doi IS NULL THEN l.notice_doi ELSE l.doi END AS notice_doi
        ),
        r.doi IS NOT NULL AS is_reversed
    FROM links AS l
    LEFT JOIN reversed AS r
        ON r.doi = l.doi AND r.notice_doi = l.notice_doi AND r.status = l.status AND r.is_watched = l.is_watched
),

-- Titles compare by their letters, without the citation that a corrigendum's ends in.
letters AS MATERIALIZED (
    SELECT title, regexp_replace(lower(strip_accents(title)), '\[[^\]]*\d[^\]]*\]\W*$|[^\pL\pN]|[iı]', '', 'g') AS letters
    FROM (SELECT labelled_title AS title FROM titles UNION SELECT title FROM ends)
),

-- Each link beside the title of its notice, and what all the reports of that notice say.
titled AS MATERIALIZED (
    SELECT
        l.*,
        t.status AS title_status,
        t.gravity AS title_gravity,
        t.is_notice,
        t.is_response,
        coalesce(said.letters = borne.letters, false) AS repeats_the_title,
        least(len(said.letters), len(borne.letters), 40) AS compared,
        -- When a corrigendum or letter is withdrawn, publishers retype its link to the sound work.
        coalesce(CASE
            WHEN t.is_notice THEN strpos(said.letters, borne.letters) > 1
            WHEN t.is_response THEN NOT repeats_the_title AND (NOT t.is_notice OR w.doi IS NOT NULL)
            -- A label on a title that begins unlike the linked work's is on another work.
            ELSE NOT t.is_notice AND target.doi IS NULL AND NOT l.is_reversed
                AND levenshtein(left(said.letters, compared), left(borne.letters, compared)) > 0.4 * compared
        END, false) AS is_withdrawn_response,
        max(l.gravity) FILTER (l.is_watched) OVER (PARTITION BY l.doi, l.notice_doi) AS watched_gravity,
        max(l.gravity) FILTER (l.doi <> l.notice_doi) OVER (PARTITION BY l.notice_doi) AS gravest_link
    FROM turned AS l
    LEFT JOIN titles AS t ON t.doi = l.notice_doi AND l.doi <> l.notice_doi
    LEFT JOIN titles AS target ON target.doi = l.doi
    LEFT JOIN ends AS w ON w.doi = l.doi
    LEFT JOIN letters AS said ON said.title = t.labelled_title
    LEFT JOIN letters AS borne ON borne.title = coalesce(target.labelled_title, w.title)
),

believed AS (
    SELECT *
    FROM titled
    WHERE gravity > 0 AND (is_watched OR NOT coalesce(
        (is_withdrawn_response AND gravity >= 4)
        -- The notice's title and Retraction Watch outvote the publisher's graver type.
        OR (is_notice AND title_gravity = watched_gravity AND gravity > title_gravity),
        false
    ))
),

-- A notice with a graver title than all its links was mistyped. Its link to an earlier notice, or
-- from a chapter to its book, is a true correction.
mistyped AS (
    SELECT l.*
    FROM titled AS l
    ANTI JOIN titles AS target ON target.doi = l.doi AND target.is_notice
    WHERE l.title_gravity > l.gravest_link
        AND NOT l.is_withdrawn_response
        AND l.gravity IN (0, 1, 3)
        AND l.watched_gravity IS NULL
        AND NOT starts_with(l.notice_doi, l.doi || '_')
        -- A label on a new version or edition may be that one's own.
        AND CASE
            WHEN l.is_notice THEN true
            WHEN l.is_notice IS NULL THEN l.type <> 'new_version' AND (l.repeats_the_title OR NOT l.is_response)
            ELSE l.repeats_the_title AND NOT starts_with(l.type, 'new_')
        END
),

graded AS MATERIALIZED (
    SELECT doi, notice_doi, status, gravity, event_date, source FROM believed
    UNION ALL
    SELECT doi, notice_doi, status, gravity, event_date, 'title' FROM believed WHERE is_reversed
    UNION ALL
    SELECT doi, notice_doi, title_status, title_gravity, event_date, unnest([source, 'title']) FROM mistyped
),

-- Some notices list themselves beside the work that they are about, or bear its label.
own AS (
    SELECT g.*
    FROM (
        SELECT * FROM graded WHERE notice_doi = doi
        UNION ALL
        SELECT notice_doi, NULL, title_status, title_gravity, NULL, 'title'
        FROM titled
        WHERE is_withdrawn_response AND is_notice IS NOT true
        UNION ALL
        SELECT s.doi, s.notice_doi, s.status, s.gravity, s.event_date, s.source
        FROM signals AS s
        ANTI JOIN titles AS t ON t.doi = s.doi AND t.status = s.status AND t.is_notice
        WHERE NOT s.is_notice
    ) AS g
    LEFT JOIN (
        SELECT notice_doi, list(DISTINCT gravity) AS gravities FROM graded WHERE doi <> notice_doi GROUP BY notice_doi
    ) AS other ON other.notice_doi = g.doi
    WHERE other.notice_doi IS NULL
        OR g.source = 'status'
        OR NOT (list_contains(other.gravities, g.gravity) OR (g.source = 'title' AND list_max(other.gravities) >= 4))
),

-- Reports of one notice are one event, at the earliest date that any of them gives.
events AS MATERIALIZED (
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
    FROM (
        SELECT * REPLACE (CASE WHEN plausible_year(year(event_date)) IS NOT NULL THEN event_date END AS event_date)
        FROM (SELECT * FROM graded WHERE notice_doi IS DISTINCT FROM doi UNION ALL SELECT * FROM own)
    )
),

-- A reinstatement lifts everything that is not known to be later.
standing AS (
    SELECT
        *,
        max(CASE WHEN status = 'reinstated' THEN coalesce(event_date, DATE '9999-12-31') END)
            OVER (PARTITION BY doi) AS reinstated_date
    FROM events
    QUALIFY reinstated_date IS NULL
        OR event_date > reinstated_date
        OR (status = 'reinstated' AND coalesce(event_date = reinstated_date, true))
),

gravest AS (
    SELECT
        doi,
        status,
        min(event_date) AS event_date,
        first(notice_doi ORDER BY notice_doi = doi NULLS LAST, event_date NULLS LAST, notice_doi) AS notice_doi,
        list_sort(list_distinct(list(source)), 'ASC') AS sources
    FROM (SELECT * FROM standing QUALIFY gravity = max(gravity) OVER (PARTITION BY doi))
    GROUP BY doi, status
)

SELECT g.*, n.all_notice_dois
FROM gravest AS g
JOIN (
    SELECT doi, list_sort(list_distinct(list(notice_doi)), 'ASC') AS all_notice_dois FROM events GROUP BY doi
) AS n ON n.doi = g.doi
