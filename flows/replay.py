"""Sending journal entries down the path of a load again, into a second home."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy

import duckdb
import msgspec
from msgspec.structs import replace

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log, report_progress
from crossduck.core.settings import Settings
from crossduck.expectations import gate
from crossduck.expectations.results import is_acceptable
from crossduck.flows.tasks.draft import Drafting
from crossduck.flows.tasks.handover import Load, Runs, Sharded
from crossduck.flows.tasks.planning import plan_load
from crossduck.flows.tasks.sharding import make_shards, shard_condition
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.writing import attachment_rows, clear_up, planning
from crossduck.staging.files.damage import explain_damage
from crossduck.staging.limits import NO_LIMITS
from crossduck.staging.raw_store import require_intact
from crossduck.staging.shards.plan import reading_for
from crossduck.warehouse.history.journal_entry import (
    CORRECTED,
    RECORD_LIST,
    SELECTION,
    JournalEntry,
    LoadRequest,
    RawFile,
)
from crossduck.warehouse.history.recording import insert_entries
from crossduck.warehouse.merge import draft
from crossduck.warehouse.merge.merging import carry_out, successor_of
from crossduck.warehouse.merge.removal import plan_removal
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import Patch
from crossduck.warehouse.replays import record_lists
from crossduck.warehouse.replays.comparing import mark_corrected
from crossduck.warehouse.replays.past import JOURNALLED
from crossduck.warehouse.storage.access import peek_last_load
from crossduck.warehouse.storage.publishing import filled_up_to, finish_succession, publishing
from crossduck.warehouse.storage.workspace import workspace
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.upgrades.older_entries import refused_saved_layouts


class Replay(msgspec.Struct):
    """It sets no work aside and derives nothing. Both follow from the tables, and come last."""

    home: Home
    settings: Settings
    # The loads whose input had been loaded before.
    repeated: set[int]
    # The task run that the next step follows.
    last: Runs = []

    def stage(self, files: list[RawFile]) -> None:
        self.last = [_stage(self.home, files, return_state=True)]
        self.last[0].result()

    def run(self, entries: Sequence[JournalEntry], among: str | None = None) -> None:
        """Goes on after the last that the second home has. `among` has the only works to merge."""
        done = self._last_merged()
        if skipped := sum(entry.load_id <= done for entry in entries):
            log.info("Reused %d of %d loads from an earlier run.", skipped, len(entries))
        for place, entry in enumerate(entries[skipped:], skipped):
            report_progress("Replaying the journal", place, len(entries))
            self._replay(entry, among)

    def restore(self, entry: JournalEntry, listed: str, files: list[RawFile], *more: Patch) -> None:
        """Load just the records of a record list, into a warehouse that has none."""
        picks = self.home.scratch / "picks.parquet"
        with duckdb.connect() as db:
            record_lists.write_places(db, listed, picks)
        with self._loading(entry, LoadRequest("replay", files), str(picks)) as write:
            write.patches += [*record_lists.listed_load_ids(write.db, listed), *more]
            write.finally_do = []

    def _replay(self, entry: JournalEntry, among: str | None) -> None:
        command, attached = entry.request.command, entry.attachments
        rows = {role: attachment_rows(self.home, file) for role, file in attached.items()}
        if command == "compact":
            kept = [TABLES[name] for name in rows.keys() & TABLES.keys()]
            snapshots = (Patch(t, added=rows[t.name]) for t in kept if t not in JOURNALLED)
            self.restore(entry, rows[RECORD_LIST], entry.request.files, *snapshots)
        elif command == "remove":
            self._change(entry, lambda write: plan_removal(write, rows[SELECTION]))
        elif CORRECTED in rows:
            self._change(
                entry,
                lambda write: write.patches.extend(
                    mark_corrected(write.db, rows[CORRECTED], entry.load_id)
                ),
            )
        elif command not in ("undo", "upgrade"):
            where = None if SELECTION in rows else entry.request.where
            with self._loading(entry, replace(entry.request, where=where), among=among):
                pass

    @contextmanager
    def _loading(
        self,
        entry: JournalEntry,
        request: LoadRequest,
        picks: str | None = None,
        among: str | None = None,
    ) -> Iterator[Write]:
        load = Load(self.home, self.settings, request, _label(entry))
        refuses = picks is None and refused_saved_layouts(entry.format)
        sharded = _shard_again(load, picks, self.last, refuses)
        with workspace(self.home, self.settings) as db:
            # The plan fills in a copy, so that ops.loads tells what happened in its day.
            write = Write(db, self.home, self.settings, copy(entry), load.label, sharded.shards)
            if picks:
                write.entry.request, write.entry.attachments = request, {}
            repeats = picks is None and entry.load_id in self.repeated
            judged = _gate(write, sharded, repeats, among, wait_for=sharded.runs, return_state=True)
            judged.result()
            self.last = [judged]
            yield write
            self._merge(write, entry)

    def _change(self, entry: JournalEntry, plan: Callable[[Write], object]) -> None:
        with workspace(self.home, self.settings) as db:
            write = Write(db, self.home, self.settings, copy(entry), _label(entry))
            with planning(write):
                plan(write)
            self._merge(write, entry)

    def _merge(self, write: Write, entry: JournalEntry) -> None:
        self.last = [_merge(write, entry, wait_for=self.last, return_state=True)]
        self.last[0].result()

    def _last_merged(self) -> int:
        with workspace(self.home, self.settings) as db:
            if filled_up_to(db, self.home, draft.draft_path(self.home)):
                finish_succession(db, self.home, draft.draft_path(self.home))
        return peek_last_load(self.home)


def _shard_again(load: Load, picks: str | None, after: Runs, refuses: bool) -> Sharded:
    """No limit applies to what has been loaded before, and only the refusals of its day."""
    request, drafting = load.request, Drafting(load)
    by_shard = shard_condition(request)
    reading = replace(
        reading_for(load.settings, by_shard),
        limits=NO_LIMITS,
        picks=picks,
        refuses_saved_layouts=refuses,
    )
    shards, unread, runs = make_shards(load, reading, after, drafting)
    if unread.damaged:
        raise CrossduckError(explain_damage(request.files, unread, "No table changed."))
    shards, runs = drafting.finish(shards, runs)
    return Sharded(load, shards, None if by_shard else request.where, runs)


@step("stage raw files", repeatable=True)
def _stage(home: Home, files: list[RawFile]) -> None:
    """They are in raw/ already, or where --no-copy left them."""
    next_step = "No table changed. Put the files back as they were, and run again."
    require_intact(home, files, next_step)
    log_counts({"files": len(files), "bytes": sum(file.size for file in files)})


@step("gate {write.label}")
def _gate(write: Write, sharded: Sharded, repeats: bool, among: str | None) -> None:
    """The load passed its thresholds and the user's suites in its day. Integrity is for ever."""
    entry, expected = write.entry, write.entry.counts.get("records_read", 0)
    with planning(write):
        replaceable = entry.replaced_registries
        facts = plan_load(write, sharded, repeats=repeats, replaceable=replaceable, among=among)
    log_counts(entry.counts)
    if facts.records_read < expected:
        raise CrossduckError(
            f"Load {entry.load_id} read {expected:,} records, and its files now give "
            f"{facts.records_read:,}. No table changed."
        )
    checks = gate.combine(check for shard in sharded.shards for check in shard.checks)
    checks += gate.check_load(facts, write.settings.gate)
    if broken := [check for check in gate.blocking(checks) if not is_acceptable(check.check_name)]:
        raise CrossduckError(gate.explain_block(broken, None))


@step("merge {write.label}")
def _merge(write: Write, entry: JournalEntry) -> None:
    with publishing(write.db, write.home, write.settings, successor_of(write)):
        carry_out(write)
        insert_entries(write.db, [entry])
    clear_up(write)
    log_counts({"load": entry.load_id})


def _label(entry: JournalEntry) -> str:
    return f"{entry.request.command} {entry.load_id}"
