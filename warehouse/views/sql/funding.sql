WITH entries AS MATERIALIZED (
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, f.name, a.award AS field
    FROM work_funders AS f
    LEFT JOIN work_awards AS a ON a.doi = f.doi AND a.funder_position = f.position
    UNION ALL
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, f.name, w.award
    FROM work_project_funding AS f
    JOIN works AS w ON w.doi = f.doi
),

-- Who the funder is.

ror_funders AS MATERIALIZED (
    SELECT ror_id, status, funder_dois[1] AS main_doi, funder_dois
    FROM organizations
    WHERE len(funder_dois) > 0
),

ror_of_doi AS MATERIALIZED (
    SELECT funder_doi, min(ror_id) AS ror_id
    FROM (
        SELECT *
        FROM (SELECT ror_id, status, main_doi, unnest(funder_dois) AS funder_doi FROM ror_funders)
        QUALIFY rank() OVER (
            PARTITION BY funder_doi
            ORDER BY status = 'withdrawn', funder_doi <> main_doi, status <> 'active'
        ) = 1
    )
    GROUP BY funder_doi
    HAVING min(ror_id) = max(ror_id)
),

registry_names AS MATERIALIZED (
    SELECT name, funder_doi FROM funders
    UNION
    SELECT unnest(alt_names), funder_doi FROM funders
),

-- Every spelling is normalised once, however many works use it.
spellings AS MATERIALIZED (
    SELECT
        name,
        nullif(regexp_replace(
            replace(replace(lower(strip_accents(name)), '&amp;', '&'), '&', 'and'),
            '^\s*the\s|[^\pL\pN]', '', 'g'
        ), '') AS name_key
    FROM (SELECT name FROM entries UNION SELECT name FROM registry_names)
),

registered AS (
    SELECT s.name_key, min(r.funder_doi) AS funder_doi
    FROM registry_names AS r
    JOIN spellings AS s ON s.name = r.name
    GROUP BY s.name_key
    HAVING min(r.funder_doi) = max(r.funder_doi)
),

deposited AS MATERIALIZED (
    SELECT DISTINCT e.doi, s.name_key, coalesce(e.funder_doi, o.main_doi, e.ror_id) AS id
    FROM entries AS e
    JOIN spellings AS s ON s.name = e.name
    LEFT JOIN ror_funders AS o ON o.ror_id = e.ror_id
    WHERE coalesce(e.funder_doi, e.ror_id) IS NOT NULL
),

same_work AS (
    SELECT doi, name_key, min(id) AS id FROM deposited GROUP BY doi, name_key HAVING count(*) = 1
),

-- One mis-tagged record neither spreads its id nor blocks the right one.
majority AS (
    SELECT name_key, id
    FROM deposited
    GROUP BY name_key, id
    QUALIFY count(*) >= 3 AND count(*) >= 0.75 * sum(count(*)) OVER (PARTITION BY name_key)
),

decided AS (
    SELECT
        e.doi,
        e.position,
        e.name,
        e.field,
        e.ror_id AS deposited_ror_id,
        coalesce(s.name_key, e.name) AS name_key,
        CASE
            WHEN coalesce(e.funder_doi, e.ror_id) IS NOT NULL THEN 1
            WHEN m.source = 'corrected' THEN 2
            WHEN w.id IS NOT NULL THEN 1
            WHEN coalesce(r.funder_doi, m.ror_id) IS NOT NULL THEN 3
            WHEN v.id IS NOT NULL THEN 4
        END AS authority,
        CASE authority
            WHEN 1 THEN coalesce(e.funder_doi, e.ror_id, w.id)
            WHEN 2 THEN m.ror_id
            -- Of an organisation's several DOIs, the one that this name usually has.
            WHEN 3 THEN coalesce(r.funder_doi, CASE WHEN list_contains(o.funder_dois, v.id) THEN v.id END, m.ror_id)
            ELSE v.id
        END AS funder_id
    FROM entries AS e
    LEFT JOIN spellings AS s ON s.name = e.name
    LEFT JOIN funder_matches AS m ON m.name = e.name
    LEFT JOIN ror_funders AS o ON o.ror_id = m.ror_id
    LEFT JOIN same_work AS w ON w.doi = e.doi AND w.name_key = s.name_key
    LEFT JOIN registered AS r ON r.name_key = s.name_key
    LEFT JOIN majority AS v ON v.name_key = s.name_key
),

filled AS (
    SELECT
        d.doi,
        d.position,
        d.name,
        d.name_key,
        d.field,
        d.authority,
        CASE WHEN starts_with(d.funder_id, 'https://ror.org/') THEN o.main_doi ELSE d.funder_id END
            AS funder_doi,
        coalesce(
            d.deposited_ror_id,
            CASE WHEN starts_with(d.funder_id, 'https://ror.org/') THEN d.funder_id END,
            r.ror_id
        ) AS ror_id
    FROM decided AS d
    LEFT JOIN ror_funders AS o ON o.ror_id = d.funder_id
    LEFT JOIN ror_of_doi AS r ON r.funder_doi = d.funder_id
),

identified AS MATERIALIZED (
    SELECT *, coalesce(funder_doi, ror_id, name_key) AS funder_key FROM filled
),

-- Which awards a field holds.

fields AS MATERIALIZED (
    SELECT
        field,
        trim(regexp_replace(regexp_replace(field, '\p{Pd}|−', '-', 'g'), '[\pZ\s]+', ' ', 'g')) AS text,
        CASE
            -- A space or a slash parts only numbers too long to be the halves of one.
            WHEN regexp_full_match(text, '(?:(?:[A-Z #-]*\d{7,8}|\w{3,4} ?[A-Z]{2}\d{6})(?:[ /]+|$)){2,}')
                THEN regexp_replace(text, '(\d{6})([ /]+)', '\1' || chr(31) || '\2', 'g')
            ELSE regexp_replace(text, '(?i)(\s*[,;，；、]|\s(?:and|&)\s)', chr(31) || '\1', 'g')
        END AS marked
    FROM (SELECT DISTINCT field FROM entries)
    WHERE NOT regexp_full_match(
        regexp_replace(lower(field), '[^\pL\pN]', '', 'g'),
        '0*|x+|na|nan|no|non|none|nil|null|tba|tbd|unknown|undefined|unspecified'
        || '|no[nt](applicable|available|specified|provided|known)'
        || '|no(grant|award|funding)?(number|id)?'
    )
),

-- A part that is no complete number, such as the 5/B of "MRF 12,5/B", stays with its neighbour.
parts AS (
    SELECT
        field,
        part,
        place,
        greatest(1, count(*) FILTER (
            regexp_matches(part, '(\d\D*){4}|\pL\D*(\d\D*){3}|[A-Z]-?\d+\W*$')
            AND NOT regexp_full_match(part, '(?i)\W*(and)?\W*(19|20)\d\d(\W+\d+)?\W*')
                OR regexp_matches(part, '\d{5}')
        ) OVER (PARTITION BY field ORDER BY place)) AS award_number
    FROM (
        SELECT field, unnest(pieces) AS part, generate_subscripts(pieces, 1) AS place
        FROM (SELECT field, string_split(marked, chr(31)) AS pieces FROM fields WHERE marked <> text)
    )
),

field_awards AS (
    SELECT field, text AS award FROM fields WHERE marked = text
    UNION ALL
    SELECT
        field,
        regexp_replace(
            string_agg(part, '' ORDER BY place), '(?i)^(?:[\s,;，；、/&]|and\s)+|[\s,;，；、]+$', '', 'g'
        )
    FROM parts
    GROUP BY field, award_number
),

listed AS MATERIALIZED (
    SELECT i.doi, i.funder_key, a.award, concat_ws(' ', i.funder_doi, i.name) AS funder
    FROM identified AS i
    JOIN field_awards AS a ON a.field = i.field
),

award_keys AS MATERIALIZED (
    SELECT funder, award, nullif({{ key_of_number }}, '') AS award_key
    FROM (
        SELECT funder, award, {{ number_of_award }} AS number
        FROM (SELECT DISTINCT funder, award FROM listed)
    )
),

-- GM123456 is R01GM123456, unless the serial number is also seen under another activity code.
nih_projects AS (
    SELECT award_key[4:] AS serial, min(award_key) AS project
    FROM award_keys
    WHERE regexp_full_match(award_key, {{ nih_project }})
    GROUP BY serial
    HAVING min(award_key) = max(award_key)
),

-- One row for each work, funder and award.

awards AS (
    SELECT l.doi, l.funder_key, coalesce(n.project, k.award_key) AS key, min(l.award) AS award
    FROM listed AS l
    JOIN award_keys AS k ON k.funder = l.funder AND k.award = l.award
    LEFT JOIN nih_projects AS n ON n.serial = k.award_key
    WHERE k.award_key IS NOT NULL
    GROUP BY l.doi, l.funder_key, key
),

funded AS (
    SELECT
        doi,
        funder_key,
        min(funder_doi) AS funder_doi,
        min(ror_id) AS ror_id,
        min(CASE WHEN name IS NOT NULL THEN struct_pack(p := position, name := name) END) AS named,
        min(authority) AS authority
    FROM identified
    GROUP BY doi, funder_key
),

tidy AS (
    SELECT f.*, a.key, a.award
    FROM funded AS f
    LEFT JOIN awards AS a ON a.doi = f.doi AND a.funder_key IS NOT DISTINCT FROM f.funder_key
    WHERE f.funder_key IS NOT NULL OR a.award IS NOT NULL
)

SELECT
    t.doi,
    t.funder_doi,
    coalesce(struct_extract(t.named, 'name'), r.name, o.name) AS funder_name,
    t.award,
    t.ror_id,
    coalesce(t.funder_doi, t.ror_id) IS NOT NULL AND t.authority > 1 AS is_inferred,
    t.key AS award_key,
    ['deposited', 'corrected', 'matched', 'majority'][t.authority] AS source
FROM tidy AS t
LEFT JOIN funders AS r ON r.funder_doi = t.funder_doi
LEFT JOIN organizations AS o ON o.ror_id = t.ror_id
