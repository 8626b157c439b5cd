"""What works declare about conflicts, ethics, consent, funding and data."""

from crossduck.warehouse.tables.declaration import (
    BIGINT,
    BOOLEAN,
    DOI,
    DOUBLE,
    INTEGER,
    TEXT,
    Column,
    Table,
)

STATEMENTS = Table(
    "statements",
    "One row for each assertion that is a statement on conflicts of interest, ethics, consent, "
    "funding or data. Few publishers deposit any, so a work without a row may well have one in its "
    "text. statement_coverage has the denominators.",
    key=("doi", "position"),
    columns=(
        DOI,
        Column("position", INTEGER, "The assertion's; joins to work_assertions."),
        Column(
            "kind",
            TEXT,
            "Inferred from the heading: conflict, ethics, consent, funding or data. A heading "
            "that names both ethics and consent gives ethics.",
        ),
        Column("text", TEXT, "The statement."),
        Column(
            "has_nothing_to_declare",
            BOOLEAN,
            "Inferred from the text: it says that there is none, or that the matter does not "
            "apply, and declares nothing besides. Null when its wording is not understood.",
        ),
    ),
)

STATEMENT_COVERAGE = Table(
    "statement_coverage",
    "How many full records have each kind of statement, by member and work type. Where a member "
    "deposits none, the shares are unknown, and null.",
    key=("member_id", "type", "kind"),
    key_has_nulls=True,
    parent=None,
    is_summary=True,
    columns=(
        Column("member_id", INTEGER, "The Crossref member."),
        Column("type", TEXT, "The work type."),
        Column("kind", TEXT, "The kind of statement."),
        Column("publisher", TEXT, "The first in the alphabet of these works' publisher names."),
        Column("works", BIGINT, "How many works; the denominator of share."),
        Column("works_with_statement", BIGINT, "Those with a deposited statement of the kind."),
        Column("share", DOUBLE, "works_with_statement over works; null in place of 0."),
        Column(
            "works_understood",
            BIGINT,
            "Those whose statements are understood; the denominator of nothing_to_declare_share.",
        ),
        Column(
            "works_with_nothing_to_declare",
            BIGINT,
            "Those whose statements of the kind all say that there is nothing to declare.",
        ),
        Column("nothing_to_declare_share", DOUBLE, "Those over works_understood."),
    ),
)
