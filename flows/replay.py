"""Making tables again from journal entries, in a database of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import duckdb

from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.messages import report_progress
from crossduck.core.settings import Settings
from crossduck.expectations import gate
from crossduck.expectations.results import is_acceptable
from crossduck.flows.sharding import make_shards
from crossduck.staging.files.cutting import Picks
from crossduck.staging.files.damage import explain_damage
from crossduck.staging.raw_store import stored_path
from crossduck.warehouse.history import record_lists
from crossduck.warehouse.history.check_result import LoadFacts
from crossduck.warehouse.history.journal_entry import Entry, RawFile
from crossduck.warehouse.merge import incoming, load_findings, merging
from crossduck.warehouse.merge.removal import remove_works
from crossduck.warehouse.merge.shard_files import Shard, read_parquet


@dataclass
class Replay:
    """Works on the database that is in use on `db`."""

    db: duckdb.DuckDBPyConnection
    home: Home
    settings: Settings
    # The loads whose input had been loaded before.
    repeated: set[int]
    # A relation of DOIs. When it is set, nothing but these works is made.
    only: str | None = None
    # Kept until the end, so that an interrupted replay can reuse them.
    shards: list[Shard] = field(default_factory=list)

    def run(self, entries: Sequence[Entry]) -> None:
        for done, entry in enumerate(entries):
            report_progress("Replaying the journal", done, len(entries))
            command = entry.request.command
            self.db.begin()
            if command == "compact":
                self._restore_compaction(entry)
            elif command == "remove":
                remove_works(self.db, self._attachment(entry, "selection"), entry.load_id)
            elif command == "undo":
                self.db.execute(
                    f"INSERT INTO ops.reversals SELECT {entry.load_id}, doi, event "
                    f"FROM {self._attachment(entry, 'reversals')}"
                )
            else:
                self._load(entry)
            self.db.commit()

    def restore_listed_records(self, files: Sequence[RawFile]) -> None:
        """Merge just the records of the open record list, into an empty warehouse."""
        shards = self._gather(files, None, partial(record_lists.Picked, self.db))
        merging.plan_merge(self.db, repeats=False)
        merging.merge_works(self.db, shards, 0)
        merging.merge_registries(self.db, 0, repeats=False)
        record_lists.restore_load_ids(self.db)

    def _restore_compaction(self, entry: Entry) -> None:
        record_lists.open_record_list(self.db, f"FROM {self._attachment(entry, 'ledger')}")
        self.restore_listed_records(entry.request.files)
        for table in entry.attachments.keys() - {"ledger"}:
            self.db.execute(f"INSERT INTO {table} BY NAME FROM {self._attachment(entry, table)}")

    def _load(self, entry: Entry) -> None:
        is_listed = "selection" in entry.attachments
        shards = self._gather(entry.request.files, None if is_listed else entry.request.where)
        read, journalled = sum(s.records_read for s in shards), entry.counts["records_read"]
        if read < journalled:
            raise CrossduckError(
                f"Load {entry.load_id} read {journalled:,} records, and its files now give "
                f"{read:,}. No table changed. Check that the limits in the settings are no lower."
            )
        if is_listed:
            incoming.narrow(self.db, self._attachment(entry, "selection"))
        if self.only:
            incoming.narrow(self.db, self.only)
        repeats = entry.load_id in self.repeated
        merging.plan_merge(self.db, repeats=repeats)
        if self.only:
            merging.merge_works(self.db, shards, entry.load_id)
        else:
            load_findings.record_findings(self.db, shards, entry.load_id)
            merging.merge_load(self.db, shards, entry, repeats=repeats)

    def _gather(
        self, files: Sequence[RawFile], where: str | None, picks: Picks | None = None
    ) -> list[Shard]:
        shards, unread = make_shards(self.home, self.settings, files, where, picks)
        if unread.damaged:
            raise CrossduckError(explain_damage(files, unread, "No table changed."))
        self.shards += shards
        counts = incoming.gather(self.db, files, shards)
        counts["records_kept"], repeated = load_findings.count_kept(self.db, shards)
        # The load passed its thresholds and the user's suites in its day. Integrity is for ever.
        facts = LoadFacts(**counts, repeated_dois=repeated)  # type: ignore[arg-type]
        checks = gate.combine(check for shard in shards for check in shard.checks)
        checks += gate.check_load(facts, self.settings.gate)
        if broken := [
            check for check in gate.blocking(checks) if not is_acceptable(check.check_name)
        ]:
            raise GateBlockedError(gate.explain_block(broken, None))
        return shards

    def _attachment(self, entry: Entry, role: str) -> str:
        return read_parquet([stored_path(self.home, entry.attachments[role])])
