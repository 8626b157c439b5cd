WITH RECURSIVE named AS (
    SELECT alias, doi FROM work_aliases
    UNION ALL
    SELECT doi, resolved_doi FROM ops.lookups WHERE kind = 'work' AND outcome = 'alias'
),

steps AS MATERIALIZED (
    SELECT alias, min(doi) AS doi FROM named WHERE alias <> doi GROUP BY alias
),

reached (alias, doi) AS (
    FROM steps
    UNION
    SELECT r.alias, s.doi FROM reached AS r JOIN steps AS s ON s.alias = r.doi
),

-- A cycle changes nothing, so a chain that runs into one ends where it enters.
kept AS MATERIALIZED (
    FROM steps WHERE alias NOT IN (SELECT alias FROM reached WHERE alias = doi)
),

followed (alias, doi, steps) AS (
    SELECT alias, doi, 1 FROM kept
    UNION ALL
    SELECT f.alias, k.doi, f.steps + 1 FROM followed AS f JOIN kept AS k ON k.alias = f.doi
)

SELECT alias, arg_max(doi, steps) AS doi FROM followed SEMI JOIN works USING (doi) GROUP BY alias
