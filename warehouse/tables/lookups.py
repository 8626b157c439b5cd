"""What fetch has learnt about DOIs beside their records."""

from crossduck.warehouse.tables.declaration import INTEGER, TEXT, TIMESTAMP, Column, Table

LOOKUPS = Table(
    "ops.lookups",
    "The latest answer for each DOI that fetch found missing or redirected, and for each funder.",
    key=("kind", "doi"),
    parent=None,
    columns=(
        Column("kind", TEXT, "work or funder."),
        Column("doi", TEXT, "The DOI that was asked for."),
        Column("outcome", TEXT, "alias, not_in_crossref or, for a funder, loaded."),
        Column("resolved_doi", TEXT, "The DOI of the record that Crossref gave for it."),
        Column("checked_at", TIMESTAMP, "When it was asked. UTC."),
        Column("load_id", INTEGER, "The load that recorded it; joins to ops.loads."),
    ),
)
