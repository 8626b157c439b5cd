"""How much memory this process may use, and the settings that fit into it."""

import errno
import resource
from functools import cache

from crossduck.core.errors import CrossduckError, gist

# What Python and the libraries take before any record, and what the default settings add.
_BASE_MEGABYTES = 900
_WORKING_MEGABYTES = 2700


def process_limit_megabytes() -> int | None:
    """What `ulimit -d` or `ulimit -v` allows."""
    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)}
    return min((limit >> 20 for limit in limits - {resource.RLIM_INFINITY}), default=None)


@cache
def _machine_megabytes() -> int:
    """DuckDB knows the limits of containers and Slurm jobs, and takes 80% by default."""
    import duckdb

    with duckdb.connect(config={"threads": 1}) as db:
        query = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
        return int(db.execute(query).fetchall()[0][0] / 0.8) >> 20


def allowed_megabytes() -> int:
    return min(filter(None, (process_limit_megabytes(), _machine_megabytes())))


def settings_within(megabytes: int) -> dict[str, int]:
    """Lower defaults for [load]; none when the usual ones fit."""
    share = max(megabytes - _BASE_MEGABYTES, 0) / _WORKING_MEGABYTES
    if share >= 1:
        return {}
    return {
        "workers": 2 if share > 0.4 else 1,
        "shard_megabytes": max(8, int(128 * share**2)),
        "database_megabytes": max(256, int(1024 * share)),
    }


def require_memory_to_load() -> None:
    """With less, a library may wait for ever for a thread that could not start."""
    if (process_limit_megabytes() or _BASE_MEGABYTES) < _BASE_MEGABYTES:
        raise CrossduckError(
            f"ulimit allows {process_limit_megabytes():,} MB of memory, and a load needs at least "
            f"{_BASE_MEGABYTES} MB, whatever its settings. Raise `ulimit -d` and `ulimit -v`."
        )


def explain_lack_of_memory(error: BaseException) -> CrossduckError | None:
    """Under a ulimit, whatever asked last fails in its own way: a thread, an import, a panic."""
    limit = process_limit_megabytes()
    is_tight = limit is not None and limit < _BASE_MEGABYTES + _WORKING_MEGABYTES
    number = error.errno if isinstance(error, OSError) else None
    is_memory_error = isinstance(error, MemoryError) or number == errno.ENOMEM
    if not is_memory_error and not (is_tight and number in (None, errno.EAGAIN)):
        return None
    what = "Out of memory" if is_memory_error else "Probably out of memory"
    under = f" under a ulimit of {limit:,} MB" if limit else ""
    return CrossduckError(
        f"{what}{under} ({gist(error) or type(error).__name__}). The warehouse is intact. Allow "
        "more, or lower load.workers, load.shard_megabytes and load.database_megabytes."
    )
