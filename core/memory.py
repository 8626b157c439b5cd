"""Too little memory: refusing to start without it, and saying so when it runs out."""

import errno
import resource

from crossduck.core.errors import CrossduckError, gist

# What Python and the libraries take before any record, and what a load on two cores adds.
BASE_MEGABYTES = 900
PAIR_MEGABYTES = 2700


def process_limit_megabytes() -> int | None:
    """What `ulimit -d` or `ulimit -v` allows."""
    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)}
    return min((limit >> 20 for limit in limits - {resource.RLIM_INFINITY}), default=None)


def require_memory_to_load() -> None:
    """With less, a library may wait for ever for a thread that could not start."""
    if (process_limit_megabytes() or BASE_MEGABYTES) < BASE_MEGABYTES:
        raise CrossduckError(
            f"ulimit allows {process_limit_megabytes():,} MB of memory, and a load needs at least "
            f"{BASE_MEGABYTES} MB, whatever its settings. Raise `ulimit -d` and `ulimit -v`."
        )


def explain_lack_of_memory(error: BaseException) -> CrossduckError | None:
    """Under a ulimit, whatever asked last fails in its own way: a thread, an import, a panic."""
    limit = process_limit_megabytes()
    is_tight = limit is not None and limit < BASE_MEGABYTES + PAIR_MEGABYTES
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
