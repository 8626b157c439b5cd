"""The views of references and citations."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOI,
    DOUBLE,
    INTEGER,
    TEXT,
    Column,
    Table,
)

_CITING_DOI = Column("citing_doi", TEXT, "The work whose reference list it is; joins to works.")
_CITED_DOI = Column("cited_doi", TEXT, "The cited work, which need not be in works.")

MENDED_DOIS = Table(
    "mended_dois",
    "Typed DOIs whose tail, such as a full stop or /abstract, is dropped in reference_links and "
    "retractions: no loaded work has the DOI with it, and a work or a notice has it without. "
    "The rows can change as the warehouse grows.",
    key=("found_in", "written_doi"),
    parent=None,
    is_summary=True,
    columns=(
        Column("found_in", TEXT, "references, or updates for update links and Retraction Watch."),
        Column("written_doi", TEXT, "The DOI as the tables have it."),
        Column("doi", TEXT, "The DOI that it is taken to mean."),
    ),
)

REFERENCE_LINKS = Table(
    "reference_links",
    "One row for each reference that names a work, repeats and the work itself included. A "
    "deposited or mined DOI is not checked to exist, and may be malformed.",
    key=("doi", "position"),
    columns=(
        DOI,
        Column("position", INTEGER, "The reference's position in work_references."),
        _CITED_DOI,
        Column(
            "source",
            TEXT,
            "Who made the link: publisher, crossref, text (a DOI in the text), arxiv (an arXiv id "
            "in the text) or matched (inferred from what the reference says).",
        ),
        Column("score", DOUBLE, "The weight of evidence for a matched link; null for the others."),
        Column(
            "written_doi",
            TEXT,
            "The reference's own cited_doi, where that has a tail or is an alias; else null.",
        ),
    ),
)

CITATIONS = Table(
    "citations",
    "One row for each citing and cited DOI in reference_links; a work does not cite itself. Only "
    "the reference lists in this warehouse count, so totals are not Crossref's cited_by_count.",
    key=("citing_doi", "cited_doi"),
    columns=(
        _CITING_DOI,
        _CITED_DOI,
        Column(
            "source",
            TEXT,
            "Who made the link: the first that applies of publisher, crossref, text, arxiv and "
            "matched.",
        ),
        Column("first_position", INTEGER, "Its first position in work_references."),
        Column("times_listed", BIGINT, "How many of the work's references lead to it."),
    ),
)

CITES_RETRACTED = Table(
    "cites_retracted",
    "Citations of works that are now retracted or withdrawn, except by their own notices. A "
    "citation may be critical, and a work published just after a retraction was written before.",
    key=("citing_doi", "cited_doi"),
    columns=(
        _CITING_DOI,
        _CITED_DOI,
        Column(
            "cited_after_retraction",
            BOOLEAN,
            "The citing work was published after event_date. Null when a date is missing or too "
            "coarse to tell.",
        ),
        Column("status", TEXT, "retracted or withdrawn."),
        Column("event_date", DATE, "When the cited work was retracted or withdrawn."),
        Column("citing_published_date", DATE, "The citing work's published_date."),
    ),
)

CITATION_METRICS = Table(
    "citation_metrics",
    "One row for each work: its citations, and its standing in its journal and year. Nothing here "
    "is normalised by field. The local counts and the cohort see only the loaded works.",
    key=("doi",),
    columns=(
        DOI,
        Column("cited_by_count", INTEGER, "Crossref's count; null when absent or impossible."),
        Column("local_citations", BIGINT, "Loaded works that cite it, as in citations."),
        Column(
            "local_citations_3y",
            BIGINT,
            "Those published at most three calendar years after it. Null when its year is unknown.",
        ),
        Column(
            "cohort_works",
            BIGINT,
            "Loaded articles of its journal and year that have a cited_by_count, itself included. "
            "Null when it is not such an article.",
        ),
        Column(
            "cohort_percentile",
            DOUBLE,
            "The share of its cohort with a lower cited_by_count, plus half the share with the "
            "same, from 0 to 100. Null in a cohort of fewer than 20.",
        ),
    ),
)
