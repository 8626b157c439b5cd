"""The last two steps of every write: complete it beside the warehouse, then commit it."""

import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from crossduck.core.home import Home
from crossduck.core.results import LoadResult
from crossduck.core.settings import Settings
from crossduck.derived.making import add_derived
from crossduck.flows.watching import notify_without_flow
from crossduck.outputs.notify.watches import take_baselines
from crossduck.staging.raw_store import store_attachment, stored_path
from crossduck.warehouse.changes.noting import note_changes
from crossduck.warehouse.history.journal_entry import LoadRequest, RawFile
from crossduck.warehouse.history.recording import fingerprint, next_entry, recording, settle
from crossduck.warehouse.merge import draft
from crossduck.warehouse.merge.merging import carry_out, successor_of
from crossduck.warehouse.merge.shard_files import discard_shards, read_parquet
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import Patch
from crossduck.warehouse.patches.preview import Preview, previewing
from crossduck.warehouse.queries import single_value, write_parquet
from crossduck.warehouse.replays.past import JOURNALLED
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.storage.publishing import publishing
from crossduck.warehouse.storage.workspace import beside_warehouse, workspace
from crossduck.warehouse.tables.derived import DERIVED, Derived
from crossduck.warehouse.upgrades.migration import migrate
from crossduck.warehouse.upgrades.stamps import read_stamp


def planning(write: Write) -> AbstractContextManager[object]:
    """The warehouse and the write's own rows can be read. Other readers need not wait."""
    with ExitStack() as stack:
        stack.enter_context(beside_warehouse(write.db, write.home))
        stack.enter_context(draft.beside_draft(write.db, write.home, write.shards))
        return stack.pop_all()


def complete(write: Write, earlier_statuses: str | None = None) -> list[str]:
    """Add what follows from it: derived rows, and its changes. Name the derived tables touched."""
    own = [patch for patch in (*write.from_shards, *write.patches) if patch]
    with planning(write), previewing(write.db, own) as preview:
        derive_for(write, preview)
        derived = preview.patches[len(own) :]
        changes = note_changes(preview, write.entry.load_id, write.versions, earlier_statuses)
    attach_history(write, changes)
    write.patches = [*write.patches, *derived, *changes]
    return [each.table.name for each in DERIVED if preview.patches_of(each.table)]


def derive_for(write: Write, preview: Preview, wanted: Iterable[Derived] = DERIVED) -> None:
    entry, last = write.entry, "SELECT max(load_id) FROM ops.loads WHERE status = 'loaded'"
    key = [single_value(write.db, last), entry.request.command, fingerprint(entry.request)]
    key += [entry.undoes, entry.attachments]
    add_derived(preview, write.settings, write.home.derived_batches, repr(key), list(wanted))


def commit(write: Write) -> LoadResult:
    home, entry = write.home, write.entry
    with recording(write.db, home, write.settings, entry, successor_of(write)):
        carry_out(write)
    clear_up(write)
    return LoadResult(entry.load_id, entry.counts)


def clear_up(write: Write) -> None:
    home = write.home
    discard_shards(home, write.shards, harvested=write.entry.request.harvest is not None)
    if not draft.drafted_shards(home):
        draft.discard_draft(home)
    shutil.rmtree(home.derived_batches, ignore_errors=True)


def migrate_home(home: Home, settings: Settings) -> None:
    """Give the warehouse today's tables and views, if it lacks them. Needs the home's lock."""
    settle(home)
    with reading(home) as reader:
        stamp = read_stamp(reader, home, CATALOG)
    if not stamp.is_as_declared:
        with workspace(home, settings) as db, publishing(db, home, settings):
            migrate(db, stamp)


def remake_derived(home: Home, settings: Settings) -> None:
    """Those whose code has changed. It is an upgrade, so that copies and watches follow."""
    take_baselines(home, settings)
    with workspace(home, settings) as db:
        write = Write(db, home, settings, next_entry(home, LoadRequest("upgrade")), "upgrade")
        write.entry.message = "Derived tables only."
        complete(write)
        commit(write)
    notify_without_flow(home)


def attach_history(write: Write, patches: Iterable[Patch]) -> None:
    """No replay could work these rows out again once a load is undone or compacted."""
    for patch in (each for each in patches if each):
        attach(write, JOURNALLED[patch.table], f"FROM {patch.added}")


def attach(write: Write, role: str, query: str) -> str:
    """Keep a query's rows with the write's journal entry, and give them as a relation."""
    path = write.home.scratch / f"{role}.parquet"
    write_parquet(write.db, query, path)
    file = store_attachment(write.home, path)
    path.unlink()
    write.entry.attachments = write.entry.attachments | {role: file}
    return attachment_rows(write.home, file)


def attachment_rows(home: Home, file: RawFile) -> str:
    return read_parquet([stored_path(home, file)])
