-- What the query asks.

WITH sought AS MATERIALIZED (
    SELECT {{ terms }} AS terms
),

typed AS (
    SELECT
        place,
        token,
        CASE token WHEN 'AND' THEN '&' WHEN 'OR' THEN '|' WHEN 'NOT' THEN '!' WHEN '(' THEN '(' WHEN ')' THEN ')' END
            AS sign,
        {{ words_of_token }} AS parts,
        bool_or(token IN ('AND', 'OR', 'NOT')) OVER () AS has_operators
    FROM (SELECT unnest(tokens) AS token, generate_subscripts(tokens, 1) AS place FROM (SELECT {{ tokens }} AS tokens))
),

-- Without an operator, brackets are punctuation.
meant AS (
    SELECT
        *,
        starts_with(token, '"') AS is_phrase,
        coalesce(lag(sign) OVER (ORDER BY place) = '!', false) AS follows_not,
        count(sign) OVER (ORDER BY place) AS run,
        sum(CASE sign WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END) OVER (ORDER BY place) AS depth,
        list_filter(parts, lambda part: list_contains(terms, part)) AS telling
    FROM typed, sought
    WHERE CASE WHEN sign IS NULL THEN len(parts) > 0 ELSE has_operators END
),

-- Each token has its needles: a phrase, or its words. A stop word goes if a better one is beside it.
tokens AS MATERIALIZED (
    SELECT
        *,
        CASE
            WHEN sign IS NOT NULL THEN []
            WHEN is_phrase THEN [array_to_string(parts, '  ')]
            WHEN len(telling) > 0 THEN telling
            ELSE parts
        END AS needles
    FROM meant
    QUALIFY sign IS NOT NULL OR is_phrase OR follows_not OR len(telling) > 0
        OR NOT bool_or(sign IS NULL AND NOT follows_not AND (is_phrase OR len(telling) > 0)) OVER (PARTITION BY run)
),

query AS MATERIALIZED (
    SELECT
        list(struct_pack(sign, needles, has_operators) ORDER BY place) AS steps,
        CAST(max(depth) AS INTEGER) AS deepest
    FROM tokens
    HAVING CASE
        WHEN bool_or(regexp_full_match(token, '"[^"]*'))
            THEN error('A quote in the search is not closed. Close it, or leave it out')
        WHEN min(depth) < 0 OR arg_max(depth, place) > 0
            THEN error('The brackets in the search do not pair. Close each one that you open')
        WHEN regexp_matches(string_agg(coalesce(sign, 'w'), '' ORDER BY place), '(^|[&|!(])([&|)]|$)')
            THEN error('AND, OR or NOT lacks a word in the search. To find such a word itself, write it in lower case')
        ELSE count(*) > 0
    END
),

ruled_out AS (
    SELECT n.place AS first_place, min(t.place) AS last_place
    FROM tokens AS n
    JOIN tokens AS t ON t.place > n.place AND t.depth = n.depth AND t.sign IS DISTINCT FROM '!'
    WHERE n.sign = '!'
    GROUP BY n.place
),

needles AS MATERIALIZED (
    SELECT
        needle,
        bool_or(r.first_place IS NULL) AS is_wanted,
        -- The scan finds plain words. Anything else is looked for in the works that hold its words.
        list_contains(terms, needle) AND NOT regexp_matches(needle, '[{{ unspaced }}]') AS is_plain,
        list_intersect(string_split(needle, '  '), terms) AS own_terms
    FROM (SELECT place, terms, unnest(needles) AS needle FROM tokens) AS t
    LEFT JOIN ruled_out AS r ON t.place BETWEEN r.first_place AND r.last_place
    GROUP BY needle, terms
),

-- Which works hold each needle, and how often.

scanned AS MATERIALIZED (
    -- The one pass over all the text. Only the few words that the pattern finds are folded, below.
    SELECT
        doi,
        coalesce(length(title), 0) + coalesce(length(subtitle), 0) + coalesce(length(abstract), 0)
            AS length,
        regexp_extract_all(concat_ws(' ', title, subtitle, abstract), {{ pattern }}) AS found
    FROM query_table($works)
),

hits AS MATERIALIZED (
    SELECT doi, length, spelling, count(*) AS times
    FROM (SELECT doi, length, unnest(found) AS spelling FROM scanned)
    GROUP BY doi, length, spelling
),

spellings AS (
    SELECT spelling, {{ term_of_spelling }} AS term FROM (SELECT DISTINCT spelling FROM hits)
),

term_counts AS MATERIALIZED (
    SELECT h.doi, h.length, s.term, sum(h.times) AS times
    FROM hits AS h
    JOIN spellings AS s ON s.spelling = h.spelling
    GROUP BY h.doi, h.length, s.term
),

candidates AS MATERIALIZED (
    SELECT c.doi, c.length, n.needle
    FROM (
        SELECT needle, len(own_terms) AS size, unnest(own_terms) AS term
        FROM needles WHERE NOT is_plain AND NOT regexp_matches(needle, '[{{ unspaced }}]')
    ) AS n
    JOIN term_counts AS c ON c.term = n.term
    GROUP BY c.doi, c.length, n.needle, n.size
    HAVING count(*) = n.size
    UNION ALL
    -- In a script without spaces, one term can hide another that overlaps it.
    SELECT s.doi, s.length, n.needle
    FROM scanned AS s, (FROM needles WHERE len(own_terms) = 0 OR regexp_matches(needle, '[{{ unspaced }}]')) AS n
    WHERE len(s.found) > 0 OR len(n.own_terms) = 0
),

frequencies AS MATERIALIZED (
    SELECT c.doi, c.length, n.needle, c.times
    FROM term_counts AS c
    JOIN needles AS n ON n.needle = c.term AND n.is_plain
    UNION ALL
    SELECT * FROM (
        SELECT c.doi, c.length, c.needle, len(string_split(
            {{ words_of_work }},
            regexp_replace(' ' || c.needle || ' ', '^ ([{{ unspaced }}])|([{{ unspaced }}]) $', '\1\2', 'g')
        )) - 1 AS times
        FROM query_table($works) AS w
        JOIN candidates AS c ON c.doi = w.doi
    )
    WHERE times > 0
),

-- How well they fit.

corpus AS (
    SELECT count(*) AS size, avg(length) AS mean_length FROM scanned WHERE length > 0
),

weights AS (
    SELECT
        needle,
        CASE WHEN is_wanted THEN ln(1 + (size - holders + 0.5) / (holders + 0.5)) ELSE 0 END AS rarity,
        mean_length
    FROM (SELECT needle, count(*) AS holders FROM frequencies GROUP BY needle)
    JOIN needles USING (needle), corpus
),

-- BM25 with k1 = 1.2 and b = 0.75. A sum of decimals is the same in any order, so ties stay ties.
scored AS MATERIALIZED (
    SELECT
        f.doi,
        list_sort(list(f.needle), 'ASC') AS held,
        CAST(sum(CAST(
            w.rarity * f.times * 2.2 / (f.times + 1.2 * (0.25 + 0.75 * f.length / w.mean_length))
            AS DECIMAL(18, 12)
        )) AS DOUBLE) AS score
    FROM frequencies AS f
    JOIN weights AS w ON w.needle = f.needle
    GROUP BY f.doi
),

-- Whether they satisfy the query. For each set of needles that some work holds, the query becomes
-- a formula such as (1|0)&!0, whose innermost brackets are replaced by their value until none is left.

formulas AS (
    SELECT held, deepest, '(' || array_to_string(list_transform(steps, lambda step: coalesce(
        step.sign,
        CAST(CAST(CASE
            WHEN $all_words OR step.has_operators THEN list_has_all(held, step.needles)
            ELSE list_has_any(held, step.needles)
        END AS INTEGER) AS VARCHAR)
    )), '') || ')' AS formula
    FROM (SELECT held FROM scored UNION SELECT CAST([] AS VARCHAR[])), query
),

-- NOT gives t or f, since among neighbours it only rules works out: "a NOT b" needs a.
satisfying AS MATERIALIZED (
    SELECT held
    FROM formulas
    WHERE list_reduce(list_resize([formula], deepest + 2, ''), lambda rest, unused: replace(
        regexp_replace(
            regexp_replace(
                replace(replace(replace(rest, '!!', ''), '!0', 't'), '!1', 'f'),
                CASE WHEN $all_words
                    THEN '\(([01tf&|]*\|)?[1t&]+(\|[01tf&|]*)?\)'
                    ELSE '\(([01tf&|]*\|)?(([01t]*1[01t]*|t+)&)*([01t]*1[01t]*|t+)(\|[01tf&|]*)?\)'
                END,
                'Y', 'g'
            ),
            '\([01tf&|]*\)', '0', 'g'
        ),
        'Y', '1'
    )) = '1'
)

SELECT doi, score FROM scored SEMI JOIN satisfying USING (held)
UNION ALL
SELECT doi, 0 FROM (SELECT doi FROM scanned, (FROM satisfying WHERE len(held) = 0)) ANTI JOIN scored USING (doi)
ORDER BY score DESC, doi
