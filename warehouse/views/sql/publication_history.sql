WITH stated AS NOT MATERIALIZED (
    SELECT doi, event, event_date, event_precision, is_ambiguous FROM work_history
    UNION ALL
    SELECT doi, 'accepted in works', accepted_date, accepted_precision, false
    FROM works
    WHERE accepted_date IS NOT NULL
),

editorial AS NOT MATERIALIZED (
    SELECT DISTINCT doi FROM stated WHERE event <> 'published'
),

events AS (
    SELECT * FROM stated
    UNION ALL
    SELECT
        doi,
        'published',
        unnest([published_date, published_online_date, published_print_date]),
        unnest([published_precision, published_online_precision, published_print_precision]),
        false
    FROM works
    WHERE doi IN (SELECT doi FROM editorial)
),

-- A date stands for a period. Periods compare by their last day, so that 12 May comes before "May".
periods AS (
    SELECT
        doi,
        event,
        is_ambiguous,
        CASE WHEN event_date IS NOT NULL THEN struct_pack(
            last_day := CASE event_precision
                WHEN 'year' THEN make_date(year(event_date), 12, 31)
                WHEN 'month' THEN last_day(event_date)
                ELSE event_date
            END,
            known := event_precision,
            first_day := event_date
        ) END AS period
    FROM events
),

milestones AS (
    SELECT
        doi,
        min(period) FILTER (event = 'received') AS received,
        max(period) FILTER (event = 'revised') AS revised,
        coalesce(
            max(period) FILTER (event = 'accepted' AND period.known = 'day'),
            min(period) FILTER (event LIKE 'accepted%')
        ) AS accepted,
        min(period) FILTER (event = 'published') AS published,
        count(DISTINCT period.first_day) FILTER (event = 'revised')
            + count(*) FILTER (event = 'revised' AND is_ambiguous) AS revisions,
        bool_or(is_ambiguous) AS has_ambiguous_date
    FROM periods
    GROUP BY doi
    HAVING bool_or(event <> 'published')
),

-- More than twenty years means a placeholder such as 1970-01-01, or a mistyped year.
judged AS (
    SELECT
        *,
        accepted.last_day < received.first_day
            OR accepted.first_day - received.last_day > 7305 AS bad_review,
        published.last_day < accepted.first_day
            OR published.first_day - accepted.last_day > 7305 AS bad_production
    FROM milestones
)

SELECT
    doi,
    received.first_day AS received_date,
    revised.first_day AS revised_date,
    accepted.first_day AS accepted_date,
    published.first_day AS first_published_date,
    CASE WHEN received.known = 'day' AND accepted.known = 'day' AND NOT bad_review
        THEN accepted.first_day - received.first_day
    END AS days_to_accept,
    CASE WHEN accepted.known = 'day' AND published.known = 'day' AND NOT bad_production
        THEN published.first_day - accepted.first_day
    END AS days_to_publish,
    nullif(revisions, 0) AS revisions,
    received.known AS received_precision,
    revised.known AS revised_precision,
    accepted.known AS accepted_precision,
    published.known AS first_published_precision,
    has_ambiguous_date,
    coalesce(
        bad_review
        OR bad_production
        OR published.last_day < received.first_day
        OR revised.last_day < received.first_day
        OR accepted.last_day < revised.first_day,
        false
    ) AS has_impossible_interval
FROM judged
