"""What each load changed, and what it overwrote."""

from crossduck.warehouse.tables.declaration import INTEGER, TEXT, TEXTS, Column, Table

CHANGES = Table(
    "ops.changes",
    "The stored rows of the view changes. Most new works are read from works.first_load_id.",
    key=("load_id", "doi", "change"),
    parent=None,
    columns=(
        Column("load_id", INTEGER, "The load, removal, undo or upgrade; joins to ops.loads."),
        Column("doi", TEXT, "The work. One whose status changed need not be in works."),
        Column(
            "change",
            TEXT,
            "new, metadata, citation_count (nothing else changed) or removed; or a new status: "
            "retracted, withdrawn, concern, corrected or reinstated.",
        ),
        Column("tables", TEXTS, "For metadata and citation_count: the tables that differ."),
        Column("citations_gained", INTEGER, "How far cited_by_count moved, if it did."),
        Column("previous_status", TEXT, "For a change of status: the one before, if any."),
        Column(
            "status",
            TEXT,
            "For a change of status: the one after. Null with reinstated means that the status "
            "went without a reinstatement, as when its notice was removed or undone.",
        ),
    ),
)

OVERWRITTEN = Table(
    "ops.overwritten",
    "Internal. The rows of feeds and look-ups that each load deleted, for undo.",
    key=("load_id", "table_name", "content"),
    parent=None,
    columns=(
        Column("load_id", INTEGER, "The load that deleted or replaced the row."),
        Column("table_name", TEXT, "Its table."),
        Column("previous_load_id", INTEGER, "The load that had written it."),
        Column("content", TEXT, "The row, as JSON."),
    ),
)
