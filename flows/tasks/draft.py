"""When the rows of finished shards move into the draft of a large load."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from prefect.client.schemas.objects import State

from crossduck.flows.tasks.handover import Load, Runs
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.tasks.timing import timed
from crossduck.warehouse.merge import draft
from crossduck.warehouse.merge.shard_files import Shard, finished_shard
from crossduck.warehouse.storage.workspace import workspace
from crossduck.warehouse.tables import WORK_TABLES

_BATCH_ROWS = 4 * draft.ROW_GROUP
# A batch may end in a checkpoint, which takes longer as the draft grows.
_BATCHES_AT_MOST = 200
# Shards are twice the size of what they become.
_OUTGROWN_AT = 2


class Drafting:
    """Follows one load's shards. A load that does not outgrow the warehouse gets no draft."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._shards: dict[int, Shard] = {}
        self._rows: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._batch_bytes = load.settings.load.draft_megabytes * 1_000_000
        self._is_begun = False
        # Shards work inside it, as the draft stays open for them.
        self.filling = ExitStack()
        _require_sound_draft(load)

    def add(self, shards: Sequence[Shard], runs: Runs, *, is_ending: bool = False) -> None:
        """`is_ending` moves all that waits, on the core that the last shards leave idle."""
        for given in (each for each in shards if each.number not in self._shards):
            # A shard that was made twice is, on disk, as the first time left it.
            shard = finished_shard(Path(given.folder)) or given
            self._shards[shard.number] = shard
            self._is_begun |= bool(shard.drafted)
            for name in {table.name for table in WORK_TABLES} & shard.file_sizes.keys():
                self._bytes[name] += shard.file_sizes[name]
                self._rows[name] += pq.read_metadata(Path(shard.folder, f"{name}.parquet")).num_rows
        home, most = self._load.home, self._batch_bytes
        if not self._is_begun and self._bytes.total() < max(
            most, _OUTGROWN_AT * _size(home.database)
        ):
            return
        if not draft.is_being_filled(home):
            draft.leave_room_for_shards(self._open())
        least = _size(draft.draft_path(home)) / _BATCHES_AT_MOST
        due = [
            name
            for name, size in self._bytes.items()
            if is_ending or (size > least and (size > most or self._rows[name] >= _BATCH_ROWS))
        ]
        if due:
            self._move(due, runs)

    def finish(self, shards: Sequence[Shard], runs: Runs) -> tuple[list[Shard], Runs]:
        """The shards as they are now, and what the gate follows."""
        if self._is_begun and self._bytes:
            with self.filling:
                self._open()
                runs = [self._move(list(self._bytes), runs)]
        return [self._shards[shard.number] for shard in shards], runs

    def _open(self) -> duckdb.DuckDBPyConnection:
        load = self._load
        if not self._is_begun:
            # None of its shards has turned up here, so it is another load's.
            draft.discard_draft(load.home)
            self._is_begun = True
        db = self.filling.enter_context(workspace(load.home, load.settings))
        self.filling.enter_context(draft.filling(db, load.home, self._batch_bytes))
        return db

    def _move(self, tables: list[str], runs: Runs) -> State[None]:
        load = self._load
        # The largest first, so that the threads finish together.
        tables = sorted(tables, key=self._bytes.pop, reverse=True)
        counts = {name: self._rows.pop(name) for name in tables}

        # A closure, because Prefect would walk through every entry of a task's arguments.
        @step("draft {label}", repeatable=True)
        @timed("merge")
        def move(label: str) -> None:
            moved = draft.move_files(load.home, list(self._shards.values()), tables)
            self._shards = {shard.number: shard for shard in moved}
            log_counts(counts)

        state = move(load.label, wait_for=runs, return_state=True)
        state.result()
        return state


def _require_sound_draft(load: Load) -> None:
    """A kill at the very end of a load, or a hand, can part shards from their draft."""
    if shards := draft.drafted_shards(load.home):
        with workspace(load.home, load.settings) as db:
            is_backed = draft.is_backed(db, load.home, shards)
        if not is_backed:
            draft.discard_draft(load.home)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
