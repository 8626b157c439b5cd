-- A name is cut, and a field numbered, as each is repeated for every award that goes with it.
WITH written AS MATERIALIZED (
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, left(f.name, 1000) AS name, a.award AS field
    FROM work_funders AS f
    LEFT JOIN work_awards AS a ON a.doi = f.doi AND a.funder_position = f.position
    UNION ALL
    SELECT f.doi, f.position, f.funder_doi, f.ror_id, left(f.name, 1000), w.award
    FROM work_project_funding AS f
    JOIN works AS w ON w.doi = f.doi
),

fields AS MATERIALIZED (
    SELECT field, row_number() OVER () AS field_number
    FROM (SELECT DISTINCT field FROM written WHERE field IS NOT NULL)
),

entries AS MATERIALIZED (
    SELECT w.* EXCLUDE (field), f.field_number FROM written AS w LEFT JOIN fields AS f ON f.field = w.field
),

-- Which awards a field holds.

marked_fields AS MATERIALIZED (
    SELECT
        field_number,
        trim(regexp_replace(regexp_replace(field, '\p{Pd}|−', '-', 'g'), '[\pZ\s]+', ' ', 'g')) AS text,
        CASE
            -- A space or a slash parts only numbers too long to be the halves of one.
            WHEN regexp_full_match(text, '(?:(?:[A-Z #-]*\d{7,8}|\w{3,4} ?[A-Z]{2}\d{6})(?:[ /]+|$)){2,}')
                THEN regexp_replace(text, '(\d{6})([ /]+)', '\1' || chr(31) || '\2', 'g')
            ELSE regexp_replace(text, '(?i)(\s*[,;，；、]|\s(?:and|&)\s)', chr(31) || '\1', 'g')
        END AS marked
    FROM fields
),

-- A part that is no complete number, such as the 5/B of "MRF 12,5/B", stays with its neighbour.
parts AS (
    SELECT
        field_number,
        part,
        place,
        greatest(1, count(*) FILTER (
            regexp_matches(part, '(\d\D*){4}|\pL\D*(\d\D*){3}|[A-Z]-?\d+\W*$')
            AND NOT regexp_full_match(part, '(?i)\W*(and)?\W*(19|20)\d\d(\W+\d+)?\W*')
                OR regexp_matches(part, '\d{5}')
        ) OVER (PARTITION BY field_number ORDER BY place)) AS award_number
    FROM (
        SELECT field_number, unnest(pieces) AS part, generate_subscripts(pieces, 1) AS place
        FROM (SELECT field_number, string_split(marked, chr(31)) AS pieces FROM marked_fields WHERE marked <> text)
    )
),

field_awards AS MATERIALIZED (
    SELECT field_number, text AS award FROM marked_fields WHERE marked = text
    UNION ALL
    SELECT
        field_number,
        regexp_replace(
            string_agg(part, '' ORDER BY place), '(?i)^(?:[\s,;，；、/&]|and\s)+|[\s,;，；、]+$', '', 'g'
        )
    FROM parts
    GROUP BY field_number, award_number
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
        e.field_number,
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

filled AS MATERIALIZED (
    SELECT
        d.doi,
        d.position,
        d.name,
        d.name_key,
        d.field_number,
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

-- Where a name means one of the large funders and the id is not of that one, the awards decide.

claims AS MATERIALIZED (
    SELECT DISTINCT
        f.doi,
        f.name,
        f.funder_doi,
        len(i.issuers) > 0 AS has_rival,
        unnest(n.issuers) AS issuer,
        -- As in "NSF CAREER award CCF-0845701".
        coalesce(a.award, nullif(regexp_extract(f.name, '(?:\b[A-Z]\w{1,3} )?[\w/-]*\d{5}[\w/-]*'), '')) AS award
    FROM filled AS f
    JOIN (SELECT name, {{ issuers_of_name }} AS issuers FROM (SELECT DISTINCT name FROM filled)) AS n
        ON n.name = f.name
    JOIN (SELECT funder_doi, {{ issuers_of_doi }} AS issuers FROM (SELECT DISTINCT funder_doi FROM filled)) AS i
        ON i.funder_doi IS NOT DISTINCT FROM f.funder_doi
    LEFT JOIN field_awards AS a ON a.field_number = f.field_number
    WHERE len(n.issuers) > 0 AND NOT list_has_any(i.issuers, n.issuers)
),

evidence AS (
    SELECT
        c.doi,
        c.name,
        c.funder_doi,
        CASE WHEN count(DISTINCT c.issuer) FILTER (k.fits) = 1 THEN min(c.issuer) FILTER (k.fits) END AS issuer,
        -- Without an award, a short acronym is too little.
        bool_or(c.has_rival) AND coalesce(bool_or(k.fits), NOT regexp_matches(c.name, '\b[A-Z]{2,3}\b'))
            AS contradicts
    FROM claims AS c
    LEFT JOIN (
        SELECT issuer, award, {{ key_fits_issuer }} AS fits
        FROM (SELECT *, award_key(issuer, award) AS key FROM (SELECT DISTINCT issuer, award FROM claims))
    ) AS k ON k.issuer = c.issuer AND k.award = c.award
    GROUP BY c.doi, c.name, c.funder_doi
),

overruled AS (
    SELECT
        f.*,
        e.issuer,
        coalesce(f.authority = 1 AND e.contradicts, false) AS has_conflict,
        coalesce(f.authority > 2, true) AND (e.issuer IS NOT NULL OR e.contradicts) AS is_overruled
    FROM filled AS f
    LEFT JOIN evidence AS e ON e.doi = f.doi AND e.name = f.name AND e.funder_doi IS NOT DISTINCT FROM f.funder_doi
),

identified AS MATERIALIZED (
    SELECT *, concat(has_conflict, coalesce(funder_doi, ror_id, name_key)) AS funder_key
    FROM (
        SELECT
            o.doi,
            o.position,
            o.name,
            o.name_key,
            o.field_number,
            o.has_conflict,
            CASE WHEN o.is_overruled THEN o.issuer ELSE o.funder_doi END AS funder_doi,
            CASE WHEN o.is_overruled THEN r.ror_id ELSE o.ror_id END AS ror_id,
            CASE WHEN o.is_overruled IS NOT true THEN o.authority WHEN o.issuer IS NOT NULL THEN 5 END AS authority
        FROM overruled AS o
        LEFT JOIN ror_of_doi AS r ON r.funder_doi = o.issuer
    )
),

-- One row for each work, funder and award.

listed AS MATERIALIZED (
    SELECT i.doi, i.funder_key, a.award, coalesce(i.funder_doi, i.name, '') AS funder
    FROM identified AS i
    JOIN field_awards AS a ON a.field_number = i.field_number
),

awards AS (
    SELECT l.doi, l.funder_key, k.key, min(l.award) AS award
    FROM listed AS l
    JOIN (SELECT *, award_key(funder, award) AS key FROM (SELECT DISTINCT funder, award FROM listed)) AS k
        ON k.funder = l.funder AND k.award = l.award
    WHERE k.key IS NOT NULL
    GROUP BY l.doi, l.funder_key, k.key
),

funded AS (
    SELECT
        doi,
        funder_key,
        has_conflict,
        min(funder_doi) AS funder_doi,
        min(ror_id) AS ror_id,
        min(CASE WHEN name IS NOT NULL THEN struct_pack(p := position, name := name) END) AS named,
        min(authority) AS authority
    FROM identified
    GROUP BY doi, funder_key, has_conflict
),

tidy AS (
    SELECT f.*, a.key, a.award
    FROM funded AS f
    LEFT JOIN awards AS a ON a.doi = f.doi AND a.funder_key = f.funder_key
    WHERE coalesce(f.funder_doi, f.ror_id, a.award) IS NOT NULL OR f.named IS NOT NULL
)

SELECT
    t.doi,
    t.funder_doi,
    coalesce(struct_extract(t.named, 'name'), r.name, o.name) AS funder_name,
    t.award,
    t.ror_id,
    coalesce(t.funder_doi, t.ror_id) IS NOT NULL AND t.authority > 1 AS is_inferred,
    t.key AS award_key,
    ['deposited', 'corrected', 'matched', 'majority', 'award'][t.authority] AS source,
    t.has_conflict
FROM tidy AS t
LEFT JOIN funders AS r ON r.funder_doi = t.funder_doi
LEFT JOIN organizations AS o ON o.ror_id = t.ror_id
