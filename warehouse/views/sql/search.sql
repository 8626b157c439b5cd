WITH scanned AS MATERIALIZED (
    -- The one pass over the text. Only the few words that the pattern finds are folded, below.
    SELECT
        doi,
        coalesce(length(title), 0) + coalesce(length(subtitle), 0) + coalesce(length(abstract), 0)
            AS length,
        regexp_extract_all(concat_ws(' ', title, subtitle, abstract), {{ pattern }}) AS found
    FROM query_table(works)
),

hits AS MATERIALIZED (
    SELECT doi, length, spelling, count(*) AS times
    FROM (SELECT doi, length, unnest(found) AS spelling FROM scanned)
    GROUP BY doi, length, spelling
),

spellings AS (
    SELECT spelling, {{ term_of_spelling }} AS term FROM (SELECT DISTINCT spelling FROM hits)
),

frequencies AS MATERIALIZED (
    SELECT h.doi, h.length, s.term, sum(h.times) AS times
    FROM hits AS h
    JOIN spellings AS s ON s.spelling = h.spelling
    WHERE list_contains({{ terms }}, s.term)
    GROUP BY h.doi, h.length, s.term
),

corpus AS (
    SELECT count(*) AS size, avg(length) AS mean_length FROM scanned WHERE length > 0
),

weights AS (
    SELECT term, ln(1 + (size - count(*) + 0.5) / (count(*) + 0.5)) AS rarity, mean_length
    FROM frequencies, corpus
    GROUP BY term, size, mean_length
)

-- BM25 with k1 = 1.2 and b = 0.75. A sum of decimals is the same in any order, so ties stay ties.
SELECT
    f.doi,
    CAST(sum(CAST(
        w.rarity * f.times * 2.2 / (f.times + 1.2 * (0.25 + 0.75 * f.length / w.mean_length))
        AS DECIMAL(18, 12)
    )) AS DOUBLE) AS score
FROM frequencies AS f
JOIN weights AS w ON w.term = f.term
GROUP BY f.doi
ORDER BY score DESC, f.doi
