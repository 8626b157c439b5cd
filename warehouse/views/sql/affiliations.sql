WITH stated AS NOT MATERIALIZED (
    SELECT
        doi, kind, contributor_position, position, name, ror_id,
        NULL::INTEGER AS project_position,
        NULL::VARCHAR AS country_code,
        nullif(concat_ws(', ', name, array_to_string(places, ', ')), '') AS text
    FROM work_affiliations
    UNION ALL
    SELECT
        doi, kind, position, place::INTEGER, affiliations[place], ror_ids[place],
        project_position,
        nullif(regexp_extract(upper(countries[place]), '^[A-Z]{2}$'), ''),
        affiliations[place]
    FROM (
        SELECT *, unnest(range(1, greatest(len(affiliations), len(ror_ids)) + 1)) AS place
        FROM work_investigators
    )
),

answered AS NOT MATERIALIZED (
    SELECT
        s.* EXCLUDE (ror_id, country_code, text),
        coalesce(s.country_code, m.country_code) AS stated_country,
        CASE
            WHEN s.ror_id IS NOT NULL THEN 'deposited'
            WHEN c.name IS NOT NULL THEN 'corrected'
            WHEN m.ror_ids IS NOT NULL THEN 'matched'
        END AS source,
        CASE source WHEN 'matched' THEN m.scores END AS scores,
        CASE source WHEN 'deposited' THEN [s.ror_id] WHEN 'corrected' THEN c.ror_ids ELSE m.ror_ids END AS ror_ids
    FROM stated AS s
    LEFT JOIN ops.corrected_names AS c ON c.name = s.name
    LEFT JOIN (FROM ops.name_matches WHERE role = 'affiliation') AS m ON m.text = s.text
),

links AS NOT MATERIALIZED (
    SELECT
        * EXCLUDE (ror_ids, scores),
        unnest(coalesce(ror_ids, [NULL])) AS ror_id,
        unnest(scores) AS score
    FROM answered
)

SELECT
    l.doi,
    l.kind,
    l.contributor_position,
    l.position,
    l.name AS affiliation,
    l.ror_id,
    o.name AS organization,
    coalesce(o.country_code, l.stated_country) AS country_code,
    l.source,
    l.score,
    l.project_position
FROM links AS l
LEFT JOIN organizations AS o ON o.ror_id = l.ror_id
