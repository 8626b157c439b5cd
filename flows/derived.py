"""Refreshing the derived tables, with the transforms that some of them are made by."""

from crossduck.core.home import Home
from crossduck.core.settings import read_settings
from crossduck.transforms.matching.matcher import Matcher
from crossduck.warehouse.derived.refreshing import Transforms, refresh_derived, stale_tables
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.writing import workspace, writing

# By table, for each that is declared with needs_transform.
TRANSFORMS: Transforms = {"ops.name_matches": Matcher}


def bring_up_to_date(home: Home) -> dict[str, int]:
    """Give the rows of each table that was stale. Needs the home's lock."""
    with reading(home) as reader:
        if not stale_tables(reader):
            return {}
    settings = read_settings(home)
    with workspace(home, settings) as db, writing(db, home, settings):
        # The merge has decided whether to join row groups.
        db.execute("SET max_vacuum_tasks = 0")
        db.begin()
        rows = refresh_derived(db, TRANSFORMS)
        db.commit()
    return rows
