"""Access, identifiers and the details that only some types of work have."""

from crossduck.warehouse.tables.declaration import (
    DOI,
    INTEGER,
    POSITION,
    TEXT,
    TEXTS,
    Column,
    Table,
    moment,
    partial_date,
    with_raw,
)

_CONTENT_VERSION = Column(
    "content_version",
    TEXT,
    "vor (version of record), am (accepted manuscript), tdm (text mining) or unspecified.",
    "content-version",
)

LICENSES = Table(
    "work_licenses",
    "Licences, each for one version of the content from one date.",
    key=("doi", "position"),
    roots=("license[]",),
    columns=(
        DOI,
        POSITION,
        Column("url", TEXT, "The licence's address as deposited.", "URL"),
        _CONTENT_VERSION,
        moment("start_at", "When the licence takes effect.", "start"),
        Column("delay_in_days", INTEGER, "Days from publication to then.", "delay-in-days:integer"),
    ),
)

LINKS = Table(
    "work_links",
    "Links to the full text.",
    key=("doi", "position"),
    roots=("link[]",),
    columns=(
        DOI,
        POSITION,
        Column("url", TEXT, "The address.", "URL"),
        Column("content_type", TEXT, "Media type, or unspecified.", "content-type"),
        _CONTENT_VERSION,
        Column(
            "intended_application",
            TEXT,
            "text-mining, similarity-checking, syndication or unspecified.",
            "intended-application",
        ),
    ),
)

RESOURCES = Table(
    "work_resources",
    "Further places that the DOI can lead to, beside works.resource_url.",
    key=("doi", "position"),
    roots=("resource.secondary[]",),
    columns=(
        DOI,
        POSITION,
        Column("url", TEXT, "The address.", "URL"),
        Column("label", TEXT, "Who hosts it.", "label"),
    ),
)


def _standard_numbers(name: str, form: str) -> Table:
    code = name.upper()
    return Table(
        f"work_{name}s",
        f"{code}s: those deposited with a type, then any that only the plain list holds.",
        key=("doi", "position"),
        columns=(
            DOI,
            POSITION,
            *with_raw(Column(name, TEXT, f"{code} {form}.", f"{name}-type[].value {code}[]")),
            Column("type", TEXT, "print or electronic.", f"{name}-type[].type"),
        ),
    )


ISSNS = _standard_numbers("issn", "in the form 1234-567X")
ISBNS = _standard_numbers("isbn", "without hyphens")

SUBJECTS = Table(
    "work_subjects",
    "The journal's subject areas. Newer records no longer carry them.",
    key=("doi", "position"),
    columns=(DOI, POSITION, Column("subject", TEXT, "The subject's name.", "subject[]")),
)

ALIASES = Table(
    "work_aliases",
    "Other DOIs that the record says lead to this work.",
    key=("doi", "position"),
    columns=(DOI, POSITION, *with_raw(Column("alias", TEXT, "The other DOI.", "aliases[]"))),
)

OTHER_TITLES = Table(
    "work_other_titles",
    "Titles beyond the first of each kind, which works holds: a translation, or a book's own "
    "title after its series.",
    key=("doi", "kind", "position"),
    columns=(
        DOI,
        Column("kind", TEXT, "The column of works that it continues, such as container_title."),
        POSITION,
        *with_raw(Column("title", TEXT, "The title as plain text.")),
    ),
)

EVENTS = Table(
    "work_events",
    "The conference at which a work was given.",
    key=("doi",),
    roots=("event",),
    columns=(
        DOI,
        Column("name", TEXT, "The conference's name.", "name"),
        Column("acronym", TEXT, "Its acronym.", "acronym"),
        Column("number", TEXT, "Its number in the series.", "number"),
        Column("location", TEXT, "Where it was held.", "location"),
        Column("theme", TEXT, "Its theme.", "theme"),
        Column("sponsors", TEXTS, "Its sponsors.", "sponsor[]"),
        *partial_date("start", "Its first day.", "start"),
        *partial_date("end", "Its last day.", "end"),
    ),
)

REVIEWS = Table(
    "work_reviews",
    "Details of works that are peer reviews. work_relations says what each one reviews.",
    key=("doi",),
    roots=("review",),
    columns=(
        DOI,
        Column("type", TEXT, "Such as referee-report or author-comment.", "type"),
        Column("stage", TEXT, "pre-publication or post-publication.", "stage"),
        Column("recommendation", TEXT, "Such as accept or major-revision.", "recommendation"),
        Column("revision_round", TEXT, "The round of revision.", "revision-round"),
        Column("running_number", TEXT, "The publisher's number for it.", "running-number"),
        Column(
            "competing_interest_statement",
            TEXT,
            "The reviewer's declaration.",
            "competing-interest-statement",
        ),
        Column("language", TEXT, "ISO 639 language code.", "language"),
    ),
)

CLINICAL_TRIALS = Table(
    "work_clinical_trials",
    "Registered clinical trials that the work reports on.",
    key=("doi", "position"),
    roots=("clinical-trial-number[]",),
    columns=(
        DOI,
        POSITION,
        Column("trial_number", TEXT, "Its number in the registry.", "clinical-trial-number"),
        Column("registry", TEXT, "The registry's DOI.", "registry"),
        Column("type", TEXT, "preResults, results or postResults.", "type"),
    ),
)
