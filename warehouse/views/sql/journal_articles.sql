WITH RECURSIVE articles AS NOT MATERIALIZED (
    SELECT doi, container_title, lower(container_title) AS title, member_id, published_year, cited_by_count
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
    SELECT DISTINCT a.doi, a.title, a.member_id, i.issn
    FROM articles AS a
    JOIN work_issns AS i ON i.doi = a.doi
    WHERE i.issn IN (SELECT issn FROM valid_issns)
),

uses AS MATERIALIZED (
    SELECT
        member_id,
        title,
        issn,
        count(*) AS articles,
        max(count(*)) OVER (PARTITION BY member_id, title) AS title_articles,
        CASE WHEN member_id IS NOT NULL AND title IS NOT NULL
            THEN first(issn) OVER (PARTITION BY member_id, title ORDER BY count(*) DESC, issn)
        END AS title_issn
    FROM carried
    GROUP BY member_id, title, issn
),

-- An ISSN's usual title. In a tie, it is the one that has less to do with other ISSNs.
issns AS MATERIALIZED (
    SELECT
        issn,
        sum(articles) AS articles,
        first(title ORDER BY title IS NULL, uses.articles DESC, title_articles, title) AS title,
        max(articles) AS with_title
    FROM uses
    GROUP BY issn
),

-- Of an article's ISSNs, one that usually goes with its title.
main AS MATERIALIZED (
    SELECT c.doi, coalesce(min(c.issn) FILTER (c.title = i.title), min(c.issn)) AS issn
    FROM carried AS c
    JOIN issns AS i ON i.issn = c.issn
    GROUP BY c.doi
),

-- Two ISSNs are linked by records that hold both, or by one member's use of one title for both.
claimed AS (
    SELECT
        least(c.issn, m.issn) AS one,
        greatest(c.issn, m.issn) AS other,
        count(*) AS articles,
        true AS hold_both
    FROM carried AS c
    JOIN main AS m ON m.doi = c.doi
    WHERE c.issn <> m.issn
    GROUP BY one, other
    UNION ALL
    SELECT issn, title_issn, articles, false FROM uses WHERE issn <> title_issn
),

-- A stray record does not join two ISSNs that each have articles and a title of their own.
pairs AS MATERIALIZED (
    SELECT c.one, c.other
    FROM claimed AS c
    JOIN issns AS a ON a.issn = c.one
    JOIN issns AS b ON b.issn = c.other
    WHERE coalesce(a.title = b.title, true)
        OR (c.hold_both AND c.articles = least(a.articles, b.articles))
        OR CASE c.articles
            WHEN 1 THEN greatest(a.with_title, b.with_title) = 1
            ELSE 10 * c.articles > least(a.with_title, b.with_title)
        END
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
    SELECT a.*, coalesce(m.issn, t.title_issn) AS issn
    FROM articles AS a
    LEFT JOIN main AS m ON m.doi = a.doi
    LEFT JOIN (SELECT DISTINCT member_id, title, title_issn FROM uses) AS t
        ON t.member_id = a.member_id AND t.title = CASE WHEN m.issn IS NULL THEN a.title END
)

SELECT
    p.doi,
    coalesce(j.journal_id, p.issn, p.container_title) AS journal_id,
    p.container_title AS journal,
    plausible_year(p.published_year) AS published_year,
    plausible_citations(p.cited_by_count) AS cited_by_count
FROM placed AS p
LEFT JOIN journals AS j ON j.issn = p.issn
WHERE coalesce(p.issn, p.container_title) IS NOT NULL
