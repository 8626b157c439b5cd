"""The columns that a work's digest covered in format 1. This list never changes.

Their hash is kept in every home. Any other column counts only where it has a value, so adding one
leaves the digests of the works that lack it as they were.
"""

_NAMES = {
    "works": """
        doi doi_raw type subtype title title_raw subtitle subtitle_raw short_title short_title_raw
        original_title original_title_raw container_title container_title_raw short_container_title
        short_container_title_raw issue_title issue_title_raw abstract abstract_raw description
        description_raw group_title language publisher publisher_location member_id prefix source
        volume issue page article_number edition_number part_number component_number
        special_numbering proceedings_subject version journal_issue published_date
        published_precision published_year issued_date issued_precision published_print_date
        published_print_precision published_online_date published_online_precision
        published_other_date published_other_precision posted_date posted_precision accepted_date
        accepted_precision approved_date approved_precision content_created_date
        content_created_precision content_updated_date content_updated_precision award_start_date
        award_start_precision issue_print_date issue_print_precision issue_online_date
        issue_online_precision free_to_read_start_date free_to_read_start_precision
        free_to_read_end_date free_to_read_end_precision created_at deposited_at reference_count
        resource_url update_policy crossmark_restriction content_domains alternative_ids archives
        degrees award standards_body standards_body_acronym is_partial
    """,
    "work_references": """
        doi position key cited_doi cited_doi_raw cited_doi_source arxiv_id year year_raw
        unstructured author article_title journal_title series_title volume_title volume issue
        first_page edition component type issn issn_raw issn_type isbn isbn_raw isbn_type
        standard_designator standards_body
    """,
    "work_funders": "doi position funder_doi funder_doi_raw ror_id ids name asserted_by",
    "work_awards": "doi funder_position position award",
    "work_assertions": """
        doi position name label value group_name group_label display_order url explanation_url
        category
    """,
    "work_history": """
        doi assertion_position position event event_date event_precision is_ambiguous
    """,
    "work_contributors": """
        doi kind position given family orcid orcid_raw orcid_authenticated name prefix suffix
        sequence roles role_vocabularies
    """,
    "work_affiliations": """
        doi kind contributor_position position name ror_id ids acronyms departments places
    """,
    "work_institutions": "doi position name ror_id ids acronyms departments places",
    "work_licenses": "doi position url content_version start_at delay_in_days",
    "work_links": "doi position url content_type content_version intended_application",
    "work_resources": "doi position url label",
    "work_updates": """
        doi direction position other_doi other_doi_raw type type_raw label source record_id
        updated_at
    """,
    "work_relations": "doi relation position related_id related_id_raw id_type asserted_by",
    "work_issns": "doi position issn issn_raw type",
    "work_isbns": "doi position isbn isbn_raw type",
    "work_subjects": "doi position subject",
    "work_aliases": "doi position alias alias_raw",
    "work_other_titles": "doi kind position title title_raw",
    "work_events": """
        doi name acronym number location theme sponsors start_date start_precision end_date
        end_precision
    """,
    "work_reviews": """
        doi type stage recommendation revision_round running_number competing_interest_statement
        language
    """,
    "work_clinical_trials": "doi position trial_number registry type",
    "work_projects": """
        doi position titles title_languages descriptions description_languages amount currency
        percentage start_date start_precision end_date end_precision planned_start_date
        planned_start_precision planned_end_date planned_end_precision
    """,
    "work_project_funding": """
        doi project_position position type scheme amount currency percentage funder_doi
        funder_doi_raw ror_id ids name asserted_by
    """,
    "work_investigators": """
        doi project_position kind position given family orcid orcid_raw orcid_authenticated
        affiliations countries ror_ids affiliation_ids
    """,
}
FIRST_COLUMNS = {table: names.split() for table, names in _NAMES.items()}
