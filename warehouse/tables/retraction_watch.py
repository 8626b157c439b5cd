"""The Retraction Watch database."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DATE,
    INTEGER,
    TEXT,
    TEXTS,
    Column,
    Table,
    with_raw,
)

RETRACTION_WATCH = Table(
    "retraction_watch",
    "Rows of the Retraction Watch CSV. The affected work need not be in works.",
    key=("record_id",),
    parent=None,
    columns=(
        Column("record_id", BIGINT, "Retraction Watch's Record ID."),
        *with_raw(Column("doi", TEXT, "The affected work; null when it has no DOI.")),
        *with_raw(Column("notice_doi", TEXT, "The notice; null when it has no DOI.")),
        *with_raw(Column("nature", TEXT, "Spelt like work_updates.type, or reinstatement.")),
        Column("event_date", DATE, "Date of the notice."),
        Column("original_date", DATE, "When the affected work was published."),
        Column("pubmed_id", BIGINT, "The affected work's PubMed id."),
        Column("notice_pubmed_id", BIGINT, "The notice's PubMed id."),
        Column("title", TEXT, "The affected work's title."),
        Column("journal", TEXT, "Its journal."),
        Column("publisher", TEXT, "Its publisher."),
        Column("authors", TEXTS, "Its authors."),
        Column("institutions", TEXTS, "Their institutions."),
        Column("countries", TEXTS, "Their countries."),
        Column("subjects", TEXTS, "Retraction Watch's subjects."),
        Column("article_types", TEXTS, "Kinds of article."),
        Column("reasons", TEXTS, "Reasons for the notice."),
        Column("urls", TEXTS, "Retraction Watch's posts about it."),
        Column("is_paywalled", BOOLEAN, "Whether the notice is behind a paywall."),
        Column("notes", TEXT, "Retraction Watch's notes."),
        Column("load_id", INTEGER, "The last load that changed the row."),
    ),
)
