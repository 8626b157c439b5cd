"""What syncs and fetches record beside the works."""

from crossduck.warehouse.tables.declaration import DOI, INTEGER, TEXT, Column, Table

FEED_WORKS = Table(
    "feed_works",
    "Which feeds hold a work.",
    key=("doi", "feed"),
    columns=(
        DOI,
        Column("feed", TEXT, "The feed's name."),
        Column("last_seen_load_id", INTEGER, "The last load in which the feed listed the work."),
    ),
)

# Tables in ops that harvest.py fills inside a merge, and so a rebuild makes again.
HARVEST_OPS_TABLES: tuple[Table, ...] = ()
