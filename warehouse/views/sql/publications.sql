-- Sorting each list afterwards takes far less memory than an aggregate with ORDER BY.
WITH authors AS (
    SELECT doi, list_sort(list(struct_pack(position, name)), 'ASC') AS listed
    FROM (
        SELECT doi, position, coalesce(nullif(concat_ws(' ', given, family), ''), name) AS name
        FROM work_contributors
        WHERE kind = 'author'
    )
    WHERE name IS NOT NULL
    GROUP BY doi
),

institutions AS (
    SELECT doi, list_sort(list(struct_pack(position, name)), 'ASC') AS listed
    FROM (
        SELECT doi, min(contributor_position) AS position, coalesce(min(organization), min(affiliation), ror_id) AS name
        FROM affiliations
        WHERE kind = 'author' AND ror_id IS NOT NULL
        GROUP BY doi, ror_id
    )
    GROUP BY doi
),

funded AS (
    SELECT doi, list_sort(list(name), 'ASC') AS listed
    FROM (
        SELECT DISTINCT
            f.doi,
            coalesce(CASE WHEN NOT f.has_conflict THEN coalesce(r.name, o.name) END, f.funder_name, f.funder_doi, f.ror_id)
                AS name
        FROM funding AS f
        LEFT JOIN funders AS r ON r.funder_doi = f.funder_doi
        -- ROR lists programmes and regional funds under one body; its name is only the first one's.
        LEFT JOIN organizations AS o
            ON o.ror_id = f.ror_id AND o.funder_dois[1] IS NOT DISTINCT FROM coalesce(f.funder_doi, o.funder_dois[1])
    )
    WHERE name IS NOT NULL
    GROUP BY doi
)

SELECT
    w.doi,
    coalesce(w.title, p.titles[1]) AS title,
    array_to_string(list_transform(a.listed, lambda one: one.name), '; ') AS authors,
    plausible_year(w.published_year) AS year,
    w.container_title AS journal,
    w.type,
    plausible_citations(w.cited_by_count) AS cited_by_count,
    l.license,
    l.is_open,
    r.status,
    array_to_string(f.listed, '; ') AS funders,
    array_to_string(list_transform(i.listed, lambda one: one.name), '; ') AS institutions,
    'https://doi.org/' || replace(replace(replace(url_encode(w.doi), '%2F', '/'), '%28', '('), '%29', ')') AS url
FROM works AS w
LEFT JOIN authors AS a ON a.doi = w.doi
LEFT JOIN institutions AS i ON i.doi = w.doi
LEFT JOIN funded AS f ON f.doi = w.doi
LEFT JOIN open_access AS l ON l.doi = w.doi
LEFT JOIN retractions AS r ON r.doi = w.doi
LEFT JOIN (SELECT doi, titles FROM work_projects WHERE position = 1) AS p ON p.doi = w.doi
