"""References, funding, assertions and updates."""

from crossduck.warehouse.tables.declaration import (
    BOOLEAN,
    DATE,
    DOI,
    IDS,
    INTEGER,
    POSITION,
    TEXT,
    Column,
    Table,
    identifiers,
    moment,
    with_raw,
)

_UNSTRUCTURED = Column("unstructured", TEXT, "The reference as one string.", "unstructured")
_VALUE = Column("value", TEXT, "What is asserted; null on a heading.", "value")

REFERENCES = Table(
    "work_references",
    "Reference lists as deposited, repeats included. The citations view has the tidy pairs.",
    key=("doi", "position"),
    roots=("reference[]",),
    columns=(
        DOI,
        POSITION,
        Column("key", TEXT, "The publisher's label for the reference; it can repeat.", "key"),
        Column(
            "cited_doi",
            TEXT,
            "The cited DOI in lower case: deposited, else mined from the text, else from an "
            "arXiv id. A deposited value that is no DOI is kept here too.",
            "DOI",
        ),
        Column(
            "cited_doi_raw", TEXT, "The deposited DOI; null when cleaning changed nothing.", "DOI"
        ),
        Column(
            "cited_doi_source",
            TEXT,
            "Who made the link: publisher, crossref, text or arxiv. A deposited DOI that names "
            "nobody counts as the publisher's.",
            "doi-asserted-by",
        ),
        Column("arxiv_id", TEXT, "An arXiv id in the reference, without its version."),
        *with_raw(Column("year", INTEGER, "The cited year; null when there is none.", "year")),
        _UNSTRUCTURED,
        Column("author", TEXT, "First author.", "author"),
        Column("article_title", TEXT, "Title of the article or chapter.", "article-title"),
        Column("journal_title", TEXT, "Journal.", "journal-title"),
        Column("series_title", TEXT, "Series.", "series-title"),
        Column("volume_title", TEXT, "Title of the book or proceedings.", "volume-title"),
        Column("volume", TEXT, "Volume.", "volume"),
        Column("issue", TEXT, "Issue.", "issue"),
        Column("first_page", TEXT, "First page.", "first-page"),
        Column("edition", TEXT, "Edition.", "edition"),
        Column("component", TEXT, "Number of the cited chapter or part.", "component"),
        Column("type", TEXT, "Kind of the cited thing, such as dataset.", "type"),
        *with_raw(Column("issn", TEXT, "ISSN in the form 1234-567X.", "ISSN")),
        Column("issn_type", TEXT, "print or electronic.", "issn-type"),
        *with_raw(Column("isbn", TEXT, "ISBN without hyphens.", "ISBN")),
        Column("isbn_type", TEXT, "print or electronic.", "isbn-type"),
        Column("standard_designator", TEXT, "A cited standard's code.", "standard-designator"),
        Column("standards_body", TEXT, "The body behind a cited standard.", "standards-body"),
        with_raw(_UNSTRUCTURED)[1],
    ),
)

FUNDER_COLUMNS = (
    *with_raw(
        Column("funder_doi", TEXT, "Funder Registry DOI, such as 10.13039/100000001.", "DOI")
    ),
    *identifiers(),
    Column("name", TEXT, "The name that the work gives the funder.", "name"),
    Column("asserted_by", TEXT, "Who gave the id: publisher or crossref.", "doi-asserted-by"),
)

FUNDERS = Table(
    "work_funders",
    "Funders as deposited, repeats included. The funding view has the tidy rows.",
    key=("doi", "position"),
    roots=("funder[]",),
    columns=(
        DOI,
        POSITION,
        *FUNDER_COLUMNS,
        Column(
            "award_ids",
            IDS,
            "The identifiers of its awards as deposited, also of those without a number.",
            "award-info[].id[].id award-info[].id[].id-type award-info[].id[].asserted-by",
        ),
    ),
)

AWARDS = Table(
    "work_awards",
    "Award numbers as deposited, placeholders such as N/A included.",
    key=("doi", "funder_position", "position"),
    roots=("funder[]",),
    parent="work_funders",
    columns=(
        DOI,
        Column("funder_position", INTEGER, "The position of the funder in work_funders."),
        POSITION,
        Column(
            "award",
            TEXT,
            "The award number; unique only within a funder. Numbers that only award-info holds "
            "come last.",
            "award[] award-info[].award-number[]",
        ),
        Column("grant_doi", TEXT, "The award's own DOI; joins to works of the type grant."),
    ),
)

ASSERTIONS = Table(
    "work_assertions",
    "Crossmark assertions. About a tenth of works have any.",
    key=("doi", "position"),
    roots=("assertion[]",),
    columns=(
        DOI,
        POSITION,
        Column("name", TEXT, "The publisher's name for the assertion.", "name"),
        Column("label", TEXT, "The label shown to readers.", "label"),
        _VALUE,
        Column("group_name", TEXT, "Name of the group it belongs to.", "group.name"),
        Column("group_label", TEXT, "Label of that group.", "group.label"),
        Column("display_order", INTEGER, "Order within the group.", "order:integer"),
        Column("url", TEXT, "A link that goes with the value.", "URL"),
        Column("explanation_url", TEXT, "A link that explains it.", "explanation.URL"),
        Column(
            "category",
            TEXT,
            "Inferred from name and labels, or under a vague label from the value: history, "
            "conflict of interest, ethics, peer review, funding, data availability, copyright or "
            "other.",
        ),
        with_raw(_VALUE)[1],
    ),
)

HISTORY = Table(
    "work_history",
    "Dated editorial events read from assertions. The publication_history view sums them up.",
    key=("doi", "assertion_position", "position"),
    parent="work_assertions",
    columns=(
        DOI,
        Column("assertion_position", INTEGER, "The position of its row in work_assertions."),
        Column("position", INTEGER, "Place among the events of that assertion, from 1."),
        Column("event", TEXT, "received, revised, accepted or published."),
        Column("event_date", DATE, "Null when unreadable or ambiguous. A missing part is 1."),
        Column("event_precision", TEXT, "What is known of event_date: year, month or day."),
        Column("is_ambiguous", BOOLEAN, "Day and month could be swapped, and nothing settles it."),
    ),
)

UPDATES = Table(
    "work_updates",
    "Corrections, retractions and other updates, from the notice's side and from the work's.",
    key=("doi", "direction", "position"),
    roots=("update-to[]", "updated-by[]"),
    columns=(
        DOI,
        Column(
            "direction",
            TEXT,
            "update-to: this work is the notice. updated-by: this work is the one affected.",
        ),
        POSITION,
        *with_raw(Column("other_doi", TEXT, "The work at the other end.", "DOI")),
        *with_raw(Column("type", TEXT, "Normalised, such as expression_of_concern.", "type")),
        Column("label", TEXT, "The label shown to readers.", "label"),
        Column("source", TEXT, "publisher or retraction-watch.", "source"),
        Column("record_id", TEXT, "Retraction Watch's Record ID.", "record-id"),
        moment("updated_at", "When the update was made.", "updated"),
    ),
)

SIGNALS = Table(
    "work_signals",
    "What a record says of its own standing outside its update links. The retractions view weighs "
    "these rows.",
    key=("doi", "position"),
    columns=(
        DOI,
        Column("position", INTEGER, "Place among the work's signals, from 1."),
        Column("source", TEXT, "Where it was read: title, status or assertion."),
        Column("type", TEXT, "Spelt like work_updates.type."),
        Column(
            "is_notice",
            BOOLEAN,
            "True when the title is that of a notice, false when the work itself is affected, and "
            "null for a title such as 'Retracted: ...', which publishers give to both.",
        ),
        Column("event_date", DATE, "The date stated with it. A missing month or day is 1."),
        Column("notice_doi", TEXT, "The notice that an assertion names."),
        Column(
            "labelled_title",
            TEXT,
            "A title without its label or accents. Of a notice, that of the response it is about.",
        ),
        Column(
            "is_response",
            BOOLEAN,
            "labelled_title is that of a corrigendum, letter or reply: the label is its own, and "
            "not that of the work that it answers.",
        ),
    ),
)

DOI_TAILS = Table(
    "work_doi_tails",
    "Shorter readings of the DOIs in a work's references and update links that seem to end in a "
    "tail, such as a full stop or /abstract. The mended_dois view says which ones hold.",
    key=("doi", "position"),
    columns=(
        DOI,
        Column("position", INTEGER, "Place among the work's readings, from 1."),
        Column("found_in", TEXT, "references or updates."),
        Column("written_doi", TEXT, "The cited_doi or other_doi."),
        Column("shorter_doi", TEXT, "The same without one or more tails."),
    ),
)

RELATIONS = Table(
    "work_relations",
    "Typed links to other things, such as is-preprint-of and has-review.",
    key=("doi", "relation", "position"),
    roots=("relation.*[]",),
    columns=(
        DOI,
        Column("relation", TEXT, "The kind of link, as Crossref spells it."),
        POSITION,
        *with_raw(Column("related_id", TEXT, "The other end; a DOI is in lower case.", "id")),
        Column("id_type", TEXT, "Kind of related_id, such as doi or uri.", "id-type"),
        Column("asserted_by", TEXT, "subject (this work) or object (the other).", "asserted-by"),
    ),
)
