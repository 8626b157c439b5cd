"""File writes that a crash leaves whole or absent."""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

_ABANDONED_SECONDS = 3600


def flush_to_disk(path: Path) -> None:
    """Works for folders too, where it makes a rename durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """With a `mode`, the data is at no moment open to more than that allows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for left in path.parent.glob(".crossduck-*.unfinished"):
        # A young one may be another process's. An old one is what a crash left.
        with suppress(OSError):
            if left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                left.unlink()
    unfinished = path.with_name(f".crossduck-{uuid.uuid4().hex}.unfinished")
    try:
        if mode is not None:
            unfinished.touch(0o600)
        unfinished.write_bytes(data)
        flush_to_disk(unfinished)
        if mode is not None:
            unfinished.chmod(mode)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    flush_to_disk(path.parent)
