"""Planning a load beside the warehouse, the same way for a new one and for one that is replayed."""

from collections.abc import Collection
from functools import partial

from crossduck.flows.tasks.handover import Sharded
from crossduck.flows.writing import attach, attachment_rows, derive_for
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.history.check_result import LoadFacts
from crossduck.warehouse.history.journal_entry import SELECTION, STILL_REMOVED
from crossduck.warehouse.merge import incoming, load_findings, loading
from crossduck.warehouse.merge.plan import plan_works
from crossduck.warehouse.merge.registries import plan_registries
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.where.in_loads import select_works


def plan_load(
    write: Write,
    sharded: Sharded,
    *,
    repeats: bool,
    replaceable: Collection[str],
    among: str | None = None,
) -> LoadFacts:
    """Fill in the write and its entry's counts. `among` is a relation of the only works to merge.

    What the entry has attached already is taken as decided.
    """
    db, entry, shards = write.db, write.entry, write.shards
    counts = incoming.gather(db, sharded.load.request.files, shards, repeats)
    if selection := _selection(write, sharded.condition_left):
        counts["records_filtered"] += loading.keep_selected(db, entry.request, selection)
    if removed := _still_removed(write):
        counts["works_still_removed"] = incoming.leave_out(db, f"doi IN (FROM {removed})")
    counts["records_kept"], repeated = load_findings.count_kept(db, shards)
    loading.plan_bookkeeping(write)
    if among:
        incoming.leave_out(db, f"doi NOT IN (SELECT doi FROM {among})")
    entry.counts = counts | plan_works(write, hasher_version(), repeats=repeats)
    entry.counts |= plan_registries(write, replaceable, repeats=repeats)
    return load_findings.load_facts(db, shards, counts, repeated)


def _selection(write: Write, condition: str | None) -> str | None:
    """Apply a condition that might not give the same answer twice, and keep the answer."""
    if file := write.entry.attachments.get(SELECTION):
        return attachment_rows(write.home, file)
    if condition is None:
        return None
    answer = write.home.scratch / "answer.parquet"
    select_works(write.db, write.shards, condition, answer, partial(derive_for, write))
    return attach(write, SELECTION, f"FROM {read_parquet([answer])} ORDER BY doi")


def _still_removed(write: Write) -> str | None:
    if file := write.entry.attachments.get(STILL_REMOVED):
        return attachment_rows(write.home, file)
    is_replay = write.entry.finished_at is not None
    found = None if is_replay else loading.still_removed(write.db, write.entry.request)
    return found and attach(write, STILL_REMOVED, f"FROM {found} ORDER BY doi")
