"""Taking works out."""

from crossduck.warehouse.harvests.overwriting import overwritten_rows
from crossduck.warehouse.merge.plan import replaced_versions
from crossduck.warehouse.merge.write import Write, versions
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import FEED_WORKS, WORK_TABLES
from crossduck.warehouse.tables.history import OVERWRITTEN
from crossduck.warehouse.tables.ops import REMOVALS, WORK_SOURCES


def plan_removal(write: Write, listed: str) -> int:
    """Of those works of the relation `listed` that the warehouse in use has. Give their number."""
    db, load_id = write.db, write.entry.load_id
    columns = "doi, first_load_id, indexed_at"
    removed = stored(db, f"SELECT {columns} FROM works SEMI JOIN {listed} USING (doi)")
    in_feeds = f"doi IN (SELECT doi FROM {listed})"
    write.patches += [
        Patch(OVERWRITTEN, added=stored(db, overwritten_rows(FEED_WORKS, load_id, in_feeds))),
        Patch(FEED_WORKS, dropped=listed),
    ]
    if not removed:
        return 0
    write.patches += [
        replaced_versions(db, removed, load_id),
        Patch(REMOVALS, added=f"(SELECT {load_id} AS load_id, doi, indexed_at FROM {removed})"),
        *(Patch(table, dropped=removed) for table in (*WORK_TABLES, WORK_SOURCES)),
    ]
    write.versions = versions(
        f"SELECT doi, first_load_id AS old_first_load_id, true AS is_rewritten FROM {removed}"
    )
    return count(db, f"SELECT count(*) FROM {removed}")
