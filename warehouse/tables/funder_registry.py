"""The Funder Registry."""

from crossduck.warehouse.tables.declaration import INTEGER, TEXT, TEXTS, Column, Table

FUNDER_PREFIX = "10.13039/"

FUNDER_REGISTRY = Table(
    "funders",
    "Funder Registry entries, filled by fetch --funders.",
    key=("funder_doi",),
    parent=None,
    noun="registry funder",
    columns=(
        Column("funder_doi", TEXT, "The funder's DOI; joins to work_funders and funding."),
        Column("name", TEXT, "The registry's name for it."),
        Column("alt_names", TEXTS, "Other names and acronyms."),
        Column("location", TEXT, "Its country."),
        Column("parent_dois", TEXTS, "The funders directly above it."),
        Column("ancestor_dois", TEXTS, "All funders above it, nearest first; null at the top."),
        Column("descendant_dois", TEXTS, "All funders below it."),
        Column("replaces", TEXTS, "Funder DOIs that it took over from."),
        Column("replaced_by", TEXTS, "Funder DOIs that took over from it."),
        Column("load_id", INTEGER, "The last load that changed the row."),
    ),
)
