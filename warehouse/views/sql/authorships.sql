WITH places AS (
    SELECT
        doi,
        contributor_position AS position,
        ror_id,
        country_code,
        CASE WHEN ror_id IS NOT NULL THEN coalesce(min(organization), min(affiliation)) END AS organization,
        CASE WHEN ror_id IS NOT NULL THEN min(list_position(['deposited', 'corrected', 'matched'], source)) END
            AS authority
    FROM affiliations
    WHERE kind = 'author' AND coalesce(ror_id, country_code) IS NOT NULL
    GROUP BY doi, contributor_position, ror_id, country_code
    QUALIFY ror_id IS NOT NULL OR count(*) OVER (PARTITION BY doi, contributor_position, country_code) = 1
)

SELECT
    c.doi,
    c.position,
    coalesce(nullif(concat_ws(' ', c.given, c.family), ''), c.name) AS name,
    nullif(trim(concat_ws(' ', {{ family_letters }}, left({{ given_letters }}, 1))), '') AS name_key,
    c.orcid,
    p.ror_id,
    p.country_code,
    p.organization,
    ['deposited', 'corrected', 'matched'][p.authority] AS source
FROM work_contributors AS c
LEFT JOIN places AS p ON p.doi = c.doi AND p.position = c.position
WHERE c.kind = 'author'
