"""The views whose rows belong to one work."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOI,
    TEXT,
    TEXTS,
    Column,
    Table,
)

PUBLICATION_HISTORY = Table(
    "publication_history",
    "One row for each work that states a received, revised or accepted date. Few works do, and "
    "they come from few publishers, so give every median its denominator. Some journals restart "
    "the clock at resubmission. In a date, a missing month or day is 1.",
    key=("doi",),
    columns=(
        DOI,
        Column("received_date", DATE, "First receipt of the manuscript."),
        Column("revised_date", DATE, "The last revision."),
        Column("accepted_date", DATE, "Acceptance: from the assertions, else from works."),
        Column("first_published_date", DATE, "Earliest publication in works or the assertions."),
        Column(
            "days_to_accept",
            BIGINT,
            "From received to accepted; null unless both are exact days and in a possible order.",
        ),
        Column(
            "days_to_publish",
            BIGINT,
            "From accepted to first publication; null unless both are exact days and in a "
            "possible order.",
        ),
        Column("revisions", BIGINT, "How many revisions are dated; null when none is."),
        *(
            Column(f"{name}_precision", TEXT, f"What is known of {name}_date: year, month or day.")
            for name in ("received", "revised", "accepted", "first_published")
        ),
        Column(
            "has_ambiguous_date",
            BOOLEAN,
            "A date was left out because its day and month could be swapped.",
        ),
        Column(
            "has_impossible_interval",
            BOOLEAN,
            "Two of the dates are out of order, or review or production took over twenty years.",
        ),
    ),
)

RETRACTIONS = Table(
    "retractions",
    "The current status of each work, from update-to, updated-by, Retraction Watch and "
    "work_signals. Most rows are only corrections, so filter on status. The work need not be in "
    "works. No row is no proof of health: many notices are never deposited.",
    key=("doi",),
    parent=None,
    about="doi",
    columns=(
        Column("doi", TEXT, "The affected work."),
        Column(
            "status",
            TEXT,
            "The first that applies of retracted, withdrawn, concern, reinstated and corrected. "
            "A reinstatement lifts all earlier notices. A partial retraction is a correction.",
        ),
        Column("event_date", DATE, "Since when: the earliest date reported for that status."),
        Column("notice_doi", TEXT, "The notice of that status; doi itself if made in place."),
        Column(
            "sources",
            TEXTS,
            "The signals behind that status: publisher (an update link), retraction-watch, title "
            "(a label, or a notice's title that turned or retyped a link), status or assertion.",
        ),
        Column("all_notice_dois", TEXTS, "The work's notices of every status, lifted ones too."),
    ),
)
