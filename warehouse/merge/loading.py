"""Planning a load, once: which of its records go on, and what they do to each table."""

from functools import partial

import duckdb
import msgspec

from crossduck.warehouse.harvests.feed_steps import apply_feed_step, brought_by, feed_step_of
from crossduck.warehouse.harvests.lookups import Lookups, lookup_patches
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.merge.load_findings import record_findings
from crossduck.warehouse.merge.set_aside import HELD_WORKS
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import stored
from crossduck.warehouse.queries import count


def keep_selected(db: duckdb.DuckDBPyConnection, request: LoadRequest, selection: str) -> int:
    """Count the works that a condition leaves out. A feed keeps current all that it has brought."""
    db.execute(f"UPDATE kept SET is_wanted = false WHERE doi NOT IN (SELECT doi FROM {selection})")
    followed = "false"
    if step := feed_step_of(request.harvest):
        followed = f"doi IN {brought_by(step.feed)} AND doi IN (SELECT doi FROM {HELD_WORKS})"
    return count(db, f"DELETE FROM kept WHERE NOT is_wanted AND NOT ({followed})")


def still_removed(db: duckdb.DuckDBPyConnection, request: LoadRequest) -> str | None:
    """A relation of the removed works that a plain sync has met again, and Crossref not changed."""
    step = feed_step_of(request.harvest)
    query = f"""
        SELECT doi FROM kept SEMI JOIN ops.removals AS r ON r.doi = kept.doi
            AND (kept.indexed_at > r.indexed_at) IS NOT true
        WHERE doi NOT IN (SELECT doi FROM {HELD_WORKS})
    """
    return stored(db, query) if step and step.is_plain else None


def plan_bookkeeping(write: Write) -> None:
    """What a load found, and what a sync or fetch records beside its works."""
    db, load_id, harvest = write.db, write.entry.load_id, write.entry.request.harvest
    write.finally_do.append(partial(record_findings, db, write.shards, load_id))
    if harvest is None:
        return
    db.execute("CREATE OR REPLACE TEMP TABLE harvested AS SELECT doi FROM kept WHERE is_wanted")
    if step := feed_step_of(harvest):
        write.finally_do.append(partial(apply_feed_step, db, load_id, step))
    if "lookups" in harvest:
        write.patches += lookup_patches(db, load_id, msgspec.convert(harvest["lookups"], Lookups))
