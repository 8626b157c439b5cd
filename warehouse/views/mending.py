"""The view that takes tails off typed DOIs, for citations and retractions."""

from crossduck.warehouse.tables.declaration import TEXT, Column, Table

MENDED_DOIS = Table(
    "mended_dois",
    "Typed DOIs whose tail, such as a full stop or /abstract, is dropped in citations and "
    "retractions: no loaded work has the DOI with it, and a work or a notice has it without. "
    "The rows can change as the warehouse grows.",
    key=("found_in", "written_doi"),
    parent=None,
    columns=(
        Column("found_in", TEXT, "references, or updates for update links and Retraction Watch."),
        Column("written_doi", TEXT, "The DOI as the tables have it."),
        Column("doi", TEXT, "The DOI that it is taken to mean."),
    ),
)
