"""The view of what each load changed."""

from crossduck.warehouse.tables import history
from crossduck.warehouse.tables.declaration import TIMESTAMP, Column, Table

_LOAD_ID, *_DETAILS = history.CHANGES.columns

CHANGES = Table(
    "changes",
    "What each load, removal and undo changed: one row for each work and kind of change. It is "
    "history, so the rows of an undone load stay, and the undo has rows of its own.",
    key=history.CHANGES.key,
    parent=None,
    about="doi",
    columns=(_LOAD_ID, Column("loaded_at", TIMESTAMP, "When that load finished. UTC."), *_DETAILS),
)
