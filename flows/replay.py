"""Making tables again from journal entries, in a database of their own."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import duckdb
import msgspec

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.messages import report_progress
from crossduck.core.settings import Settings
from crossduck.expectations import gate
from crossduck.expectations.results import is_acceptable
from crossduck.flows.changes import noting_changes
from crossduck.flows.tasks.handover import Load, Runs, Sharded
from crossduck.flows.tasks.sharding import make_shards
from crossduck.flows.tasks.step import log_counts, step
from crossduck.staging.files.byte_streams import NO_LIMITS
from crossduck.staging.files.damage import explain_damage
from crossduck.staging.raw_store import stored_path
from crossduck.staging.shards.plan import reading_for
from crossduck.warehouse.changes import journalled
from crossduck.warehouse.changes.noting import compare_versions
from crossduck.warehouse.history import record_lists
from crossduck.warehouse.history.check_result import LoadFacts
from crossduck.warehouse.history.journal_entry import RECORD_LIST, Entry, LoadRequest, RawFile
from crossduck.warehouse.history.undoable import Reach
from crossduck.warehouse.merge import incoming, load_findings, merging
from crossduck.warehouse.merge.removal import remove_works
from crossduck.warehouse.merge.shard_files import Shard, read_parquet
from crossduck.warehouse.queries import count

# Temporary tables of an undo: the works it may change, and those that each later harvest brought.
AFFECTED = "temp.affected"
HARVESTED = "temp.harvested"


class Replay(msgspec.Struct):
    """Works on the database that is in use on `db`."""

    db: duckdb.DuckDBPyConnection
    home: Home
    settings: Settings
    # The loads whose input had been loaded before.
    repeated: set[int]
    # The task run that the next step follows.
    last: Runs
    # For an undo: nothing is made but its registries, and the works in AFFECTED.
    reach: Reach | None = None
    # Kept until the end, so that an interrupted replay can reuse them.
    shards: list[Shard] = []

    def run(self, entries: Sequence[Entry]) -> None:
        for done, entry in enumerate(entries):
            report_progress("Replaying the journal", done, len(entries))
            label = f"{entry.request.command} {entry.load_id}"
            if entry.request.command == "compact":
                listed = self._attachment(entry, RECORD_LIST)
                record_lists.open_record_list(self.db, f"FROM {listed}")
                self.restore_listed_records(label, entry.request.files)
                self._merge(label, partial(self._restore_snapshots, entry))
            elif entry.request.command == "remove":
                self._merge(label, partial(self._remove, entry))
            elif entry.request.command == "undo":
                listed = self._attachment(entry, "reversals")
                insert = (
                    f"INSERT INTO ops.reversals SELECT {entry.load_id}, doi, event FROM {listed}"
                )
                self._merge(label, partial(self.db.execute, insert))
            else:
                where = None if "selection" in entry.attachments else entry.request.where
                shards = self._judged_shards(label, entry.request.files, where, entry.format)
                self._merge(label, partial(self._load, entry, shards))

    def restore_listed_records(self, label: str, files: Sequence[RawFile]) -> None:
        """Merge just the records of the open record list, into an empty warehouse."""
        picks = self.home.scratch / "picks.parquet"
        record_lists.write_places(self.db, picks)
        shards = self._judged_shards(label, files, picks=str(picks))

        def restore() -> None:
            merging.plan_merge(self.db, repeats=False)
            merging.merge_works(self.db, shards, 0)
            merging.merge_registries(self.db, 0, repeats=False)
            record_lists.restore_load_ids(self.db)

        self._merge(label, restore)

    def _merge(self, label: str, change: Callable[[], object]) -> None:
        self.last = [_merge(self, label, change, wait_for=self.last, return_state=True)]
        self.last[0].result()

    def _restore_snapshots(self, entry: Entry) -> None:
        for table in entry.attachments.keys() - {RECORD_LIST, journalled.WHOLE}:
            self.db.execute(f"INSERT INTO {table} BY NAME FROM {self._attachment(entry, table)}")

    def _remove(self, entry: Entry) -> None:
        listed = self._attachment(entry, "selection")
        with self._noting_if_unjournalled(entry, compare_versions(self.db, listed, None)):
            remove_works(self.db, listed, entry.load_id)

    def _noting_if_unjournalled(
        self, entry: Entry, versions: str | None = None
    ) -> AbstractContextManager[None]:
        is_due = journalled.predates_changes(entry) and not self.reach
        return noting_changes(self.db, entry.load_id, versions) if is_due else nullcontext()

    def _load(self, entry: Entry, shards: list[Shard]) -> None:
        read, expected = sum(s.records_read for s in shards), entry.counts["records_read"]
        if read < expected:
            raise CrossduckError(
                f"Load {entry.load_id} read {expected:,} records, and its files now give "
                f"{read:,}. No table changed."
            )
        if "selection" in entry.attachments:
            incoming.narrow(self.db, self._attachment(entry, "selection"))
        repeats = entry.load_id in self.repeated
        if self.reach:
            self._load_within(self.reach, entry, shards, repeats)
            return
        merging.plan_merge(self.db, repeats=repeats)
        load_findings.record_findings(self.db, shards, entry.load_id)
        with self._noting_if_unjournalled(entry):
            merging.merge_load(self.db, shards, entry, repeats=repeats)

    def _load_within(self, reach: Reach, entry: Entry, shards: list[Shard], repeats: bool) -> None:
        if reach.registries:
            merging.merge_registries(self.db, entry.load_id, repeats=repeats)
        if entry.load_id < reach.load_id:
            return
        if reach.has_harvest and entry.request.harvest is not None:
            self.db.execute(f"INSERT INTO {HARVESTED} SELECT {entry.load_id}, doi FROM kept")
        incoming.narrow(self.db, AFFECTED)
        merging.plan_merge(self.db, repeats=repeats)
        merging.merge_works(self.db, shards, entry.load_id)

    def _judged_shards(
        self,
        label: str,
        files: Sequence[RawFile],
        where: str | None = None,
        home_format: int = 1,
        picks: str | None = None,
    ) -> list[Shard]:
        load = Load(self.home, self.settings, LoadRequest("replay", list(files)), label)
        reading = msgspec.structs.replace(
            reading_for(self.settings, where),
            limits=NO_LIMITS,
            picks=picks,
            # Format 1 loaded them, and what was loaded can be made again.
            refuses_saved_layouts=home_format > 1,
        )
        shards, unread, runs = make_shards(load, reading, self.last)
        if unread.damaged:
            raise CrossduckError(explain_damage(files, unread, "No table changed."))
        self.shards += shards
        sharded = Sharded(load, shards, None, runs)
        self.last = [_gate(self, sharded, wait_for=runs, return_state=True)]
        self.last[0].result()
        return shards

    def _attachment(self, entry: Entry, role: str) -> str:
        return read_parquet([stored_path(self.home, entry.attachments[role])])


@step("gate {sharded.load.label}")
def _gate(replay: Replay, sharded: Sharded) -> None:
    """The load passed its thresholds and the user's suites in its day. Integrity is for ever."""
    counts = incoming.gather(replay.db, sharded.load.request.files, sharded.shards)
    counts["records_kept"], repeated = load_findings.count_kept(replay.db, sharded.shards)
    facts = LoadFacts(**counts, repeated_dois=repeated)  # type: ignore[arg-type]
    checks = gate.combine(check for shard in sharded.shards for check in shard.checks)
    checks += gate.check_load(facts, replay.settings.gate)
    log_counts(counts)
    if broken := [check for check in gate.blocking(checks) if not is_acceptable(check.check_name)]:
        raise GateBlockedError(gate.explain_block(broken, None))


@step("merge {label}")
def _merge(replay: Replay, label: str, change: Callable[[], object]) -> None:
    replay.db.begin()
    change()
    replay.db.commit()
    log_counts({"works so far": count(replay.db, "SELECT count(*) FROM works")})
