WITH RECURSIVE articles AS NOT MATERIALIZED (
    SELECT doi, container_title, member_id, published_year, cited_by_count
    FROM works
    -- Crossref files withdrawn DOIs under a journal of its own making.
    WHERE type = 'journal-article' AND coalesce(container_title, '') NOT ILIKE '%deleted DOIs%'
),

valid_issns AS MATERIALIZED (
    SELECT issn
    FROM (SELECT DISTINCT issn FROM work_issns)
    WHERE regexp_full_match(issn, '\d{4}-\d{3}[\dX]')
        AND issn <> '0000-0000'
        AND list_sum(list_transform(
            range(1, 9), lambda n: (9 - n) * (strpos('0123456789X', replace(issn, '-', '')[n]) - 1)
        )) % 11 = 0
),

carried AS MATERIALIZED (
    SELECT a.doi, a.container_title, a.member_id, i.issn
    FROM articles AS a
    JOIN work_issns AS i ON i.doi = a.doi
    WHERE i.issn IN (SELECT issn FROM valid_issns)
),

lowest AS MATERIALIZED (
    SELECT doi, min(issn) AS issn FROM carried GROUP BY doi
),

titled AS MATERIALIZED (
    SELECT
        container_title,
        member_id,
        issn,
        CASE WHEN member_id IS NOT NULL AND container_title IS NOT NULL
            THEN min(issn) OVER (PARTITION BY member_id, lower(container_title))
        END AS title_issn
    FROM (SELECT DISTINCT container_title, member_id, issn FROM carried)
),

-- Two ISSNs are linked by a record that holds both, or by one member's use of one title for both.
pairs AS MATERIALIZED (
    SELECT c.issn AS one, l.issn AS other
    FROM carried AS c
    JOIN lowest AS l ON l.doi = c.doi
    WHERE c.issn <> l.issn
    UNION
    SELECT issn, title_issn FROM titled WHERE issn <> title_issn
),

links AS MATERIALIZED (
    SELECT one, other FROM pairs UNION SELECT other, one FROM pairs
),

-- Only an ISSN with no lower neighbour can be the lowest of its journal.
reached (issn, journal_id) AS (
    SELECT one, one FROM links GROUP BY one HAVING one < min(other)
    UNION
    SELECT l.other, r.journal_id
    FROM reached AS r
    JOIN links AS l ON l.one = r.issn
    WHERE l.other > r.journal_id
),

journals AS (
    SELECT issn, min(journal_id) AS journal_id FROM reached GROUP BY issn
),

placed AS (
    SELECT a.*, coalesce(l.issn, t.title_issn) AS issn
    FROM articles AS a
    LEFT JOIN lowest AS l ON l.doi = a.doi
    LEFT JOIN (SELECT DISTINCT member_id, lower(container_title) AS title, title_issn FROM titled) AS t
        ON t.member_id = a.member_id
        AND t.title = CASE WHEN l.issn IS NULL THEN lower(a.container_title) END
)

SELECT
    p.doi,
    coalesce(j.journal_id, p.issn, p.container_title) AS journal_id,
    p.container_title AS journal,
    p.published_year,
    p.cited_by_count
FROM placed AS p
LEFT JOIN journals AS j ON j.issn = p.issn
WHERE coalesce(p.issn, p.container_title) IS NOT NULL
