"""What the steps of one load hand to each other. Prefect does not look inside a Struct."""

from datetime import datetime
from typing import Any

import msgspec
from prefect.client.schemas.objects import State

from crossduck.core.home import Home
from crossduck.core.settings import Settings
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.history.recording import now
from crossduck.warehouse.merge.shard_files import Shard

# Task runs, by their final states: the edges that lead to the next task.
Runs = list[State[Any]]


class Load(msgspec.Struct, frozen=True):
    home: Home
    settings: Settings
    request: LoadRequest
    # Names its tasks, as in `gate tcs`.
    label: str
    started_at: datetime = msgspec.field(default_factory=now)
    skip_damaged: bool = False


class Sharded(msgspec.Struct, frozen=True):
    # Without the damaged files that it went on without.
    load: Load
    shards: list[Shard]
    # A --where that the shards could not apply by themselves.
    condition_left: str | None
    runs: Runs
