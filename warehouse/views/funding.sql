WITH deposited AS NOT MATERIALIZED (
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, f.name, a.award
    FROM work_funders AS f
    LEFT JOIN work_awards AS a ON a.doi = f.doi AND a.funder_position = f.position
    UNION ALL
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, f.name, w.award
    FROM work_project_funding AS f
    JOIN works AS w ON w.doi = f.doi
),

-- Every spelling is normalised once, however many works use it.
spellings AS MATERIALIZED (
    SELECT
        name,
        funder_doi,
        ror_id,
        nullif(regexp_replace(
            replace(replace(lower(strip_accents(name)), '&amp;', '&'), '&', 'and'),
            '^\s*the\s|[^\pL\pN]', '', 'g'
        ), '') AS name_key
    FROM (
        SELECT name, funder_doi, ror_id FROM work_funders
        UNION
        SELECT name, funder_doi, ror_id FROM work_project_funding
        UNION
        SELECT name, funder_doi, NULL FROM funders
        UNION
        SELECT unnest(alt_names), funder_doi, NULL FROM funders
    )
),

meanings AS (
    SELECT
        name_key,
        CASE WHEN min(funder_doi) = max(funder_doi) THEN min(funder_doi) END AS funder_doi,
        CASE WHEN count(funder_doi) = 0 THEN min(ror_id) END AS ror_id
    FROM spellings
    GROUP BY name_key
    -- Two ROR ids are two funders, even when only one of them has a funder DOI.
    HAVING count(ror_id) = 0 OR min(ror_id) = max(ror_id)
),

names AS (
    SELECT DISTINCT s.name, s.name_key, m.funder_doi, m.ror_id
    FROM spellings AS s
    LEFT JOIN meanings AS m ON m.name_key = s.name_key
    WHERE s.funder_doi IS NULL AND s.ror_id IS NULL
),

identified AS (
    SELECT
        d.doi,
        d.position,
        d.name,
        coalesce(d.funder_doi, CASE WHEN d.ror_id IS NULL THEN n.funder_doi END) AS funder_doi,
        coalesce(d.ror_id, CASE WHEN d.funder_doi IS NULL THEN n.ror_id END) AS ror_id,
        coalesce(n.name_key, d.name) AS name_key,
        d.funder_doi IS NOT NULL OR d.ror_id IS NOT NULL AS has_deposited_id,
        CASE WHEN NOT regexp_full_match(
            regexp_replace(lower(d.award), '[^\pL\pN]', '', 'g'),
            '0*|x+|na|nan|no|non|none|nil|null|tba|tbd|unknown|undefined|unspecified'
            || '|no[nt](applicable|available|specified|provided|known)'
            || '|no(grant|award|funding)?(number|id)?'
        ) THEN regexp_replace(trim(d.award), '\p{Pd}', '-', 'g') END AS award
    FROM deposited AS d
    LEFT JOIN names AS n ON n.name = d.name
),

awards AS (
    SELECT
        doi,
        coalesce(funder_doi, ror_id, name_key) AS funder_key,
        min(funder_doi) AS funder_doi,
        min(ror_id) AS ror_id,
        min(CASE WHEN name IS NOT NULL THEN struct_pack(p := position, name := name) END) AS named,
        bool_or(has_deposited_id) AS has_deposited_id,
        min(award) AS award
    FROM identified
    GROUP BY doi, funder_key, regexp_replace(lower(award), '[\s-]+', '-', 'g')
),

tidy AS (
    SELECT
        doi,
        funder_doi,
        min(named) OVER funder AS named,
        award,
        min(ror_id) OVER funder AS ror_id,
        coalesce(funder_doi, ror_id) IS NOT NULL
            AND NOT bool_or(has_deposited_id) OVER funder AS is_inferred
    FROM awards
    WINDOW funder AS (PARTITION BY doi, funder_key)
    QUALIFY award IS NOT NULL OR (funder_key IS NOT NULL AND count(award) OVER funder = 0)
)

SELECT
    t.doi,
    t.funder_doi,
    coalesce(struct_extract(t.named, 'name'), r.name) AS funder_name,
    t.award,
    t.ror_id,
    t.is_inferred
FROM tidy AS t
LEFT JOIN funders AS r ON r.funder_doi = t.funder_doi
