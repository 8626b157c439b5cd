WITH counted AS (
    SELECT
        member_id,
        type,
        plausible_year(published_year) AS published_year,
        min(publisher) AS publisher,
        count(*) AS works,
        count(*) FILTER (
            reference_count > 0 OR doi IN (SELECT doi FROM work_references WHERE position = 1)
        ) AS with_references,
        count(*) FILTER (abstract IS NOT NULL) AS with_abstracts,
        count(*) FILTER (
            doi IN (SELECT doi FROM work_contributors WHERE orcid IS NOT NULL)
        ) AS with_orcids,
        count(*) FILTER (doi IN (SELECT doi FROM work_affiliations WHERE position = 1)) AS with_affiliations,
        count(*) FILTER (
            doi IN (SELECT doi FROM work_affiliations WHERE ror_id IS NOT NULL)
        ) AS with_ror_ids,
        count(*) FILTER (doi IN (
            SELECT doi FROM work_funders WHERE coalesce(funder_doi, ror_id) IS NOT NULL
            UNION ALL
            SELECT doi FROM work_project_funding WHERE coalesce(funder_doi, ror_id) IS NOT NULL
        )) AS with_funder_ids,
        count(*) FILTER (
            award IS NOT NULL OR doi IN (SELECT doi FROM work_awards WHERE award IS NOT NULL)
        ) AS with_awards,
        count(*) FILTER (update_policy IS NOT NULL) AS with_crossmark,
        count(*) FILTER (doi IN (
            SELECT doi FROM work_links WHERE intended_application = 'text-mining'
        )) AS with_text_mining_links,
        count(*) FILTER (doi IN (SELECT doi FROM work_licenses WHERE position = 1)) AS with_licenses,
        count(*) FILTER (doi IN (
            SELECT doi FROM work_links WHERE intended_application = 'similarity-checking'
        )) AS with_similarity_check_links
    FROM works
    WHERE NOT is_partial
    GROUP BY 1, 2, 3
)

SELECT
    *,
    with_references / works AS references_share,
    with_abstracts / works AS abstracts_share,
    with_orcids / works AS orcids_share,
    with_affiliations / works AS affiliations_share,
    with_ror_ids / works AS ror_ids_share,
    with_funder_ids / works AS funder_ids_share,
    with_awards / works AS awards_share,
    with_crossmark / works AS crossmark_share,
    with_text_mining_links / works AS text_mining_links_share,
    with_licenses / works AS licenses_share,
    with_similarity_check_links / works AS similarity_check_links_share
FROM counted
