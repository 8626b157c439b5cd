"""Contributors' affiliations, linked to ROR."""

from crossduck.warehouse.tables.declaration import DOI, DOUBLE, INTEGER, TEXT, Column, Table

AFFILIATIONS = Table(
    "affiliations",
    "One row for each affiliation of a contributor or a grant's investigator and each organisation "
    "that it names; one row with a null ror_id when it names none. Matches need ROR's dump. Many "
    "publishers deposit no affiliations, so counts by institution or country are lower bounds. "
    "Count works with count(DISTINCT doi).",
    key=("doi", "project_position", "kind", "contributor_position", "position", "ror_id"),
    key_has_nulls=True,
    columns=(
        DOI,
        Column("kind", TEXT, "As in work_contributors or, for a grant, work_investigators."),
        Column("contributor_position", INTEGER, "The person's position in that table."),
        Column("position", INTEGER, "Place among the person's affiliations, from 1."),
        Column("affiliation", TEXT, "The text as deposited."),
        Column("ror_id", TEXT, "The organisation; joins to organizations."),
        Column("organization", TEXT, "ROR's name for it."),
        Column("country_code", TEXT, "The organisation's country, else the one the text states."),
        Column(
            "source",
            TEXT,
            "The first that applies of deposited, corrected (also when you say none) and matched, "
            "which is inferred from the text. Null when nothing was found.",
        ),
        Column("score", DOUBLE, "Strength of a match's evidence, up to 1. It is no probability."),
        Column("project_position", INTEGER, "For an investigator, the project in work_projects."),
    ),
)
