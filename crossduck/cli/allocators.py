"""The process's memory allocators, which a command may tune and a library may not."""

import ctypes
import os
import platform
import sys

from crossduck.core.memory import process_limit_megabytes

# Allocators hand memory back within a second, and the next shard faults it all in again.
_ALLOCATORS = {
    "MIMALLOC_PURGE_DELAY": "5000",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000,muzzy_decay_ms:0,oversize_threshold:0,"
    f"narenas:{max(1, (os.cpu_count() or 1) // 2)}",
    **({"POLARS_THP": "1"} if sys.platform == "linux" else {}),
}
# The same for glibc, which has read its variables by now: M_TRIM_THRESHOLD, M_TOP_PAD and
# M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 128 << 20, -2: 64 << 20, -3: 32 << 20}
# A ulimit counts what is only reserved: a gigabyte by Arrow's allocator, buffers by OpenBLAS.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


def tune_allocators() -> None:
    """Before polars and Arrow are imported. The user's own variables are kept."""
    is_limited = process_limit_megabytes() is not None
    os.environ.update((_FRUGAL if is_limited else _ALLOCATORS) | os.environ)
    if not is_limited and platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
