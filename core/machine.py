"""What this process may use of the machine, and the defaults for [load] that fit into it."""

import os
import sys
from functools import cache
from typing import NamedTuple

from crossduck.core.memory import BASE_MEGABYTES, PAIR_MEGABYTES, process_limit_megabytes
from crossduck.core.settings import LoadSettings

# Part of a shard's work holds Python's lock, so more would only wait for each other.
_MOST_WORKERS = 8
_SHARD_MEGABYTES = 112
_DATABASE_MEGABYTES_FOR_A_CORE = 512
# A merge joins the DOIs of all works.
_DATABASE_BYTES_FOR_A_WORK = 200


class Machine(NamedTuple):
    cores: int
    # What the machine, a container, a Slurm job and ulimit allow.
    allowed_megabytes: int
    # Of the machine, when this process first asked.
    free_megabytes: int


class Resources(NamedTuple):
    workers: int
    shard_megabytes: float
    database_megabytes: int


@cache
def this_machine() -> Machine:
    import duckdb
    import psutil

    # DuckDB knows the cores and memory of containers and Slurm jobs, and takes 80% of the memory.
    with duckdb.connect() as db:
        ((cores, taken),) = db.execute(
            "SELECT current_setting('threads'), "
            "parse_formatted_bytes(current_setting('memory_limit'))"
        ).fetchall()
    if sys.platform == "linux":
        cores = min(cores, len(os.sched_getaffinity(0)))
    whole = int(taken / 0.8) >> 20
    allowed = min(whole, process_limit_megabytes() or whole)
    return Machine(cores, allowed, psutil.virtual_memory().available >> 20)


def resources(
    chosen: LoadSettings, works: int = 0, machine: Machine | None = None, *, is_reader: bool = False
) -> Resources:
    """What the user has chosen, else what fits. `works` is how many the database must handle."""
    cores, allowed, free = machine or this_machine()
    room = min(allowed, free)
    # Two cores may take all the room if they need it. More take at most half.
    share = _share(max(min(room, BASE_MEGABYTES + PAIR_MEGABYTES), room // 2))
    workers = min(cores, _MOST_WORKERS, max(int(2 * share), 2 if share > 0.4 else 1))
    for_two = 2 * _DATABASE_MEGABYTES_FOR_A_CORE
    unused = max(share - max(workers, 2) / 2, 0) * PAIR_MEGABYTES
    most = for_two * min(share, max(workers, 2) / 2) + unused
    wanted = max(
        for_two, cores * _DATABASE_MEGABYTES_FOR_A_CORE, works * _DATABASE_BYTES_FOR_A_WORK >> 20
    )
    if is_reader:
        # No shards run beside it, and with less DuckDB writes a wide table on one thread.
        wanted, most = 2 * wanted, max(most, share * PAIR_MEGABYTES * 0.8)
    # Not by what is free, which varies: a rerun reuses only shards of the same size.
    shard = max(8, int(_SHARD_MEGABYTES * min(_share(allowed), 1) ** 2))
    return Resources(
        chosen.workers or workers,
        chosen.shard_megabytes or shard,
        chosen.database_megabytes or max(256, round(min(wanted, most))),
    )


def _share(megabytes: int) -> float:
    """How many times what two cores need."""
    return max(megabytes - BASE_MEGABYTES, 0) / PAIR_MEGABYTES
