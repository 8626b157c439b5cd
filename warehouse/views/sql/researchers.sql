WITH credits AS MATERIALIZED (
    SELECT
        c.orcid,
        c.doi,
        c.kind,
        c.position,
        coalesce(nullif(concat_ws(' ', c.given, c.family), ''), c.name) AS name,
        plausible_year(w.published_year) AS published_year
    FROM work_contributors AS c
    JOIN works AS w ON w.doi = c.doi
    WHERE c.orcid IS NOT NULL
),

names AS (
    SELECT orcid, name
    FROM credits
    WHERE name IS NOT NULL
    GROUP BY orcid, name
    QUALIFY row_number() OVER (
        PARTITION BY orcid
        ORDER BY count(*) DESC, max(published_year) DESC NULLS LAST, length(name) DESC, name
    ) = 1
),

employers AS (
    SELECT orcid, list_sort(list(ror_id), 'ASC') AS ror_ids
    FROM (
        SELECT DISTINCT c.orcid, a.ror_id
        FROM credits AS c
        JOIN affiliations AS a ON a.doi = c.doi AND a.kind = c.kind AND a.contributor_position = c.position
        WHERE a.ror_id IS NOT NULL
    )
    GROUP BY orcid
),

output AS (
    SELECT
        orcid,
        count(DISTINCT doi) AS works,
        min(published_year) AS first_year,
        max(published_year) AS last_year
    FROM credits
    GROUP BY orcid
)

SELECT o.orcid, n.name, o.works, o.first_year, o.last_year, e.ror_ids
FROM output AS o
LEFT JOIN names AS n ON n.orcid = o.orcid
LEFT JOIN employers AS e ON e.orcid = o.orcid
