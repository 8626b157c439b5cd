"""One row a work."""

from crossduck.warehouse.tables.declaration import (
    BOOLEAN,
    DATE,
    INTEGER,
    TEXT,
    TEXTS,
    Column,
    Table,
    descriptions,
    moment,
    partial_date,
    with_raw,
)

# Column name, and the list in the record whose first entry it holds.
TITLE_KINDS = {
    "title": "title",
    "subtitle": "subtitle",
    "short_title": "short-title",
    "original_title": "original-title",
    "container_title": "container-title",
    "short_container_title": "short-container-title",
    "issue_title": "issue-title",
}
# Crossref documents both spellings.
STATUS_DATES = ("status.update", "status.updated")


def _title(name: str, what: str) -> tuple[Column, Column]:
    description = f"{what}, as plain text. Further ones are in work_other_titles."
    return with_raw(Column(name, TEXT, description, f"{TITLE_KINDS[name]}[]"))


WORKS = Table(
    "works",
    "One row for each DOI: the newest version of the work that has been loaded.",
    key=("doi",),
    parent=None,
    about="doi",
    columns=(
        *with_raw(Column("doi", TEXT, "The DOI in lower case, without a URL prefix.", "DOI")),
        Column("type", TEXT, "Crossref's work type, such as journal-article.", "type"),
        Column("subtype", TEXT, "Kind of posted content, such as preprint.", "subtype"),
        *_title("title", "The title"),
        *_title("subtitle", "The subtitle"),
        *_title("short_title", "The abbreviated title"),
        *_title("original_title", "The title in the original language"),
        *_title("container_title", "The journal, book or proceedings"),
        *_title("short_container_title", "The container's abbreviation"),
        *_title("issue_title", "The title of the issue"),
        *with_raw(
            Column("abstract", TEXT, "Plain text. It remains its owner's copyright.", "abstract")
        ),
        *with_raw(Column("description", TEXT, "A dataset's or part's summary.", "description")),
        Column("group_title", TEXT, "The group or subject of posted content.", "group-title"),
        Column("language", TEXT, "ISO 639 language code.", "language"),
        Column("publisher", TEXT, "The publisher's name.", "publisher"),
        Column("publisher_location", TEXT, "Place of publication.", "publisher-location"),
        Column("member_id", INTEGER, "The Crossref member that answers for the DOI.", "member"),
        Column("prefix", TEXT, "The current owner's prefix; it may not be the DOI's.", "prefix"),
        Column("source", TEXT, "Where Crossref has the record from.", "source"),
        Column("volume", TEXT, "Volume.", "volume"),
        Column("issue", TEXT, "Issue.", "issue"),
        Column("page", TEXT, "Page or page range.", "page"),
        Column("article_number", TEXT, "Article number.", "article-number"),
        Column("edition_number", TEXT, "A book's edition.", "edition-number"),
        Column("part_number", TEXT, "Number of the part in a set.", "part-number"),
        Column("component_number", TEXT, "A chapter's or section's number.", "component-number"),
        Column(
            "special_numbering",
            TEXT,
            "Label of a supplement or special issue.",
            "special_numbering special-numbering",
        ),
        Column("proceedings_subject", TEXT, "Subject of the proceedings.", "proceedings-subject"),
        Column("version", TEXT, "The version label of the work itself.", "version.version"),
        Column("journal_issue", TEXT, "The issue's own number.", "journal-issue.issue"),
        *partial_date("published", "Earliest publication: published, else issued.", "published"),
        Column("published_year", INTEGER, "The year of published_date."),
        *partial_date("issued", "Crossref's issued date.", "issued"),
        *partial_date("published_print", "Publication in print.", "published-print"),
        *partial_date("published_online", "Publication online.", "published-online"),
        *partial_date("published_other", "Publication in another medium.", "published-other"),
        *partial_date("posted", "When the content was posted.", "posted"),
        *partial_date("accepted", "Acceptance, as a field of the work.", "accepted"),
        *partial_date("approved", "Approval of a thesis or standard.", "approved"),
        *partial_date("content_created", "When the content was made.", "content-created"),
        *partial_date("content_updated", "When the content last changed.", "content-updated"),
        *partial_date("award_start", "Start of a grant.", "award-start"),
        *partial_date("issue_print", "The issue in print.", "journal-issue.published-print"),
        *partial_date("issue_online", "The issue online.", "journal-issue.published-online"),
        *partial_date("free_to_read_start", "Free to read from.", "free-to-read.start-date"),
        *partial_date("free_to_read_end", "Free to read until.", "free-to-read.end-date"),
        moment("created_at", "First deposit of the DOI; not its publication.", "created"),
        moment("deposited_at", "Latest deposit.", "deposited"),
        moment("indexed_at", "When Crossref last indexed it; the newest wins.", "indexed"),
        Column("indexed_version", TEXT, "Version of Crossref's indexer.", "indexed.version"),
        Column(
            "cited_by_count",
            INTEGER,
            "Crossref's count of citing works, from all of Crossref and not from this warehouse.",
            "is-referenced-by-count:integer cited-count:integer",
        ),
        Column(
            "reference_count",
            INTEGER,
            "Crossref's count of references. The list itself may be absent.",
            "reference-count:integer references-count:integer citing-count:integer",
        ),
        Column("resource_url", TEXT, "Where the DOI leads.", "resource.primary.URL"),
        Column("update_policy", TEXT, "Link to the Crossmark policy.", "update-policy"),
        Column(
            "crossmark_restriction",
            BOOLEAN,
            "Whether Crossmark applies only on content_domains.",
            "content-domain.crossmark-restriction:boolean",
        ),
        Column("content_domains", TEXTS, "Crossmark domains.", "content-domain.domain[]"),
        Column("alternative_ids", TEXTS, "The publisher's own ids.", "alternative-id[]"),
        Column("archives", TEXTS, "Archives that preserve the work.", "archive[]"),
        Column("degrees", TEXTS, "Degrees that a dissertation earned.", "degree[]"),
        Column("award", TEXT, "A grant's own award number.", "award"),
        Column("standards_body", TEXT, "The body behind a standard.", "standards-body.name"),
        Column("standards_body_acronym", TEXT, "That body's acronym.", "standards-body.acronym"),
        Column(
            "is_partial",
            BOOLEAN,
            "The record was cut down, as by select=: it lacks indexed, deposited, prefix or "
            "source. It never replaces a full record.",
        ),
        Column("first_load_id", INTEGER, "The load that first brought the work."),
        Column("load_id", INTEGER, "The last load that changed any of its values."),
        Column("version_language", TEXT, "Language of that label.", "version.language"),
        *descriptions("version", "What is new in the version.", "version.version-description"),
        Column("status_type", TEXT, "Of posted content: withdrawn or removed.", "status.type"),
        Column(
            "status_date",
            DATE,
            "When it got that status. A missing month or day is 1.",
            " ".join(
                f"{path}.{leaf}"
                for path in STATUS_DATES
                for leaf in ("date-parts[][]:integer", "timestamp:integer", "date-time")
            ),
        ),
        Column("status_precision", TEXT, "What is known of status_date: year, month or day."),
        *descriptions("status", "Why it has that status.", "status.status-description"),
    ),
)

# Paths that are known and kept in raw/ only.
REDUNDANT_PATHS = {
    "URL": "The DOI behind a resolver's address.",
    "score:number": "Relevance to the query that returned the record; nothing about the work.",
}
