WITH full_records AS NOT MATERIALIZED (
    SELECT doi, member_id, type, publisher FROM works WHERE NOT is_partial
),

stated AS (
    SELECT
        w.member_id,
        w.type,
        s.kind,
        count(*) AS works,
        count(s.has_nothing) AS understood,
        count(*) FILTER (s.has_nothing) AS with_nothing
    FROM (
        SELECT
            doi,
            kind,
            CASE
                WHEN NOT bool_and(has_nothing_to_declare) THEN false
                WHEN count(has_nothing_to_declare) = count(*) THEN true
            END AS has_nothing
        FROM statements
        GROUP BY doi, kind
    ) AS s
    JOIN full_records AS w ON w.doi = s.doi
    GROUP BY w.member_id, w.type, s.kind
)

SELECT
    m.member_id,
    m.type,
    k.kind,
    m.publisher,
    m.works,
    coalesce(s.works, 0) AS works_with_statement,
    s.works / m.works AS share,
    coalesce(s.understood, 0) AS works_understood,
    coalesce(s.with_nothing, 0) AS works_with_nothing_to_declare,
    s.with_nothing / nullif(s.understood, 0) AS nothing_to_declare_share
FROM (
    SELECT member_id, type, min(publisher) AS publisher, count(*) AS works FROM full_records GROUP BY member_id, type
) AS m
CROSS JOIN (VALUES ('conflict'), ('ethics'), ('consent'), ('funding'), ('data')) AS k (kind)
LEFT JOIN stated AS s
    ON s.member_id IS NOT DISTINCT FROM m.member_id AND s.type IS NOT DISTINCT FROM m.type AND s.kind = k.kind
