WITH stated AS NOT MATERIALIZED (
    SELECT
        doi,
        position,
        value AS text,
        CASE category
            WHEN 'conflict of interest' THEN 'conflict'
            WHEN 'data availability' THEN 'data'
            WHEN 'funding' THEN 'funding'
            ELSE CASE
                WHEN regexp_matches(heading, '(?i)consent|einwillig|einverst|\bonam|согласи')
                    THEN CASE WHEN regexp_matches(heading, '(?i)ethi|[eé]tic|approv|animal') THEN 'ethics' ELSE 'consent' END
                -- Under a heading as wide as "Declarations", a statement may be on consent alone.
                WHEN NOT regexp_matches(heading, '(?i)approv|animal|human')
                    AND regexp_matches(value, '(?i)^[^.]*\bconsent')
                    AND NOT regexp_matches(value, '(?i)ethic|approv|animal|helsinki|review board')
                    THEN 'consent'
                ELSE 'ethics'
            END
        END AS kind
    FROM (
        -- One publisher names every declaration "Ethics".
        SELECT *, concat_ws(' ', nullif(lower(name), 'ethics'), label, CASE WHEN label IS NULL THEN group_label END) AS heading
        FROM work_assertions
        WHERE category IN ('conflict of interest', 'ethics', 'funding', 'data availability') AND value IS NOT NULL
    )
),

-- Most statements are one of a few formulas, so each is read once.
spelt AS MATERIALIZED (
    SELECT
        kind,
        text,
        -- The stops of initials and "No. 12" end no sentence, and negate nothing.
        replace(lower(strip_accents(regexp_replace(
            regexp_replace(text, '(?i)\bno([.:]+ ?\w*-?\d| \d\d)', 'number\1', 'g'),
            '\b(\p{Lu}|Dr|Prof|Mr?s?|e\.g|i\.e|etc)\.( ?\pL|[,)-])', '\1\2', 'g'
        ))), 'ı', 'i') AS words
    FROM (SELECT DISTINCT kind, text FROM stated)
),

readings AS (
    SELECT
        kind,
        text,
        CASE WHEN {{ declares }} THEN false WHEN {{ denies }} THEN true WHEN {{ is_plain_english }} THEN false END
            AS has_nothing_to_declare
    FROM (SELECT *, {{ affirmed }} AS affirmed FROM (SELECT *, {{ clauses }} AS clauses FROM spelt))
)

SELECT s.doi, s.position, s.kind, s.text, r.has_nothing_to_declare
FROM stated AS s
JOIN readings AS r ON r.kind = s.kind AND r.text = s.text
