"""The views that sum up many works."""

from crossduck.warehouse.tables.declaration import BIGINT, DOUBLE, INTEGER, TEXT, Column, Table
from crossduck.warehouse.views.identities import JOURNAL_ID

# The measures of Crossref's Participation Reports, and what a work needs to count.
COVERAGE_MEASURES = {
    "references": "a reference list, or a reference count above 0",
    "abstracts": "an abstract",
    "orcids": "a contributor's ORCID iD",
    "affiliations": "a contributor's affiliation",
    "ror_ids": "a ROR id in an affiliation",
    "funder_ids": "a deposited funder DOI or ROR id",
    "awards": "an award number, be it a placeholder",
    "crossmark": "a Crossmark update policy",
    "text_mining_links": "a full-text link for text mining",
    "licenses": "a licence",
    "similarity_check_links": "a full-text link for Similarity Check",
}

METADATA_COVERAGE = Table(
    "metadata_coverage",
    "The eleven measures of Crossref's Participation Reports by member, type and year, for the "
    "full records in this warehouse. A slice chosen by funder or ORCID iD is biased on that "
    "measure. To combine rows, add the counts; do not average the shares.",
    key=("member_id", "type", "published_year"),
    key_has_nulls=True,
    parent=None,
    is_summary=True,
    columns=(
        Column("member_id", INTEGER, "The Crossref member."),
        Column("type", TEXT, "The work type."),
        Column("published_year", INTEGER, "The year of publication; null if impossible."),
        Column("publisher", TEXT, "The first in the alphabet of these works' publisher names."),
        Column("works", BIGINT, "How many works; the denominator of every share."),
        *(
            Column(f"with_{name}", BIGINT, f"Works with {what}.")
            for name, what in COVERAGE_MEASURES.items()
        ),
        *(
            Column(f"{name}_share", DOUBLE, f"with_{name} over works, from 0 to 1.")
            for name in COVERAGE_MEASURES
        ),
    ),
)

JOURNAL_METRICS = Table(
    "journal_metrics",
    "One row for each journal, over its articles in this warehouse from all years. The citation "
    "mean favours old articles and is no impact factor. A self-citation is seen only when the "
    "cited article is loaded, so the share is a lower bound until fetch --cited has run.",
    key=("journal_id",),
    parent=None,
    is_summary=True,
    columns=(
        JOURNAL_ID,
        Column("journal", TEXT, "Its title in the latest year."),
        Column("articles", BIGINT, "How many of its articles are loaded."),
        Column("first_year", INTEGER, "The year of the earliest."),
        Column("last_year", INTEGER, "The year of the latest."),
        Column("citation_mean", DOUBLE, "The mean of Crossref's plausible cited_by_count."),
        Column("articles_with_citation_count", BIGINT, "The denominator of citation_mean."),
        Column(
            "self_citation_share",
            DOUBLE,
            "self_citations over linked_references; null when resolved_references is 0.",
        ),
        Column("self_citations", BIGINT, "Its references to other articles of its own."),
        Column("linked_references", BIGINT, "Its rows in reference_links, repeats included."),
        Column("resolved_references", BIGINT, "Those that lead to a loaded journal article."),
        Column("median_days_to_accept", DOUBLE, "The median of days_to_accept."),
        Column("articles_with_days_to_accept", BIGINT, "The denominator of that median."),
        Column("citation_median", DOUBLE, "The median of the counts behind citation_mean."),
    ),
)
