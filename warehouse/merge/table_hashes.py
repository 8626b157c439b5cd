"""A work has one short digest for each table in which it has rows, kept in ops.work_sources.

They tell which tables an edit touched. Reading the old rows instead would unpack most of a large
warehouse for a few thousand scattered works.
"""

from crossduck.warehouse.tables import WORK_TABLES

# The low bits hold the table's place in WORK_TABLES, so a new table goes at the end of that list.
PLACES = 64
TABLE_NAMES = [table.name for table in WORK_TABLES]


def differing_tables(old: str, new: str) -> str:
    """SQL for the sorted names of the tables in which two lists of digests differ."""
    unshared = (
        f"list_filter({old} || {new}, "
        f"lambda h: NOT (list_contains({old}, h) AND list_contains({new}, h)))"
    )
    names = f"list_transform({unshared}, lambda h: {TABLE_NAMES}[h % {PLACES} + 1])"
    return f"list_sort(list_distinct({names}), 'ASC')"
