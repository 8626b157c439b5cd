"""One writing command at a time in a home. The operating system frees a dead holder's lock."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from crossduck.core.errors import CrossduckError, disk_full, is_full_disk
from crossduck.core.home import Home
from crossduck.core.messages import log


def unwritable(home: Home, error: OSError) -> CrossduckError:
    return CrossduckError(
        f"Cannot write to {home.root}: {error.strerror}. "
        "Make it a writable folder, or choose another with --home."
    )


@contextmanager
def home_lock(home: Home) -> Iterator[None]:
    """Wait for our turn. A thread that already has it may enter again."""
    lock = FileLock(home.lock_file, is_singleton=True)
    if lock.is_locked:
        yield
        return
    try:
        home.shards.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another crossduck command that is working in %s.", home.root)
            lock.acquire()
    except OSError as error:
        raise unwritable(home, error) from None
    try:
        shutil.rmtree(home.scratch, ignore_errors=True)
        home.scratch.mkdir(exist_ok=True)
        yield
    except Exception as error:
        # Asked here, before the temporary files go.
        if is_full_disk(error, home.root):
            raise disk_full(f"no room to write in {home.root}") from error
        raise
    finally:
        shutil.rmtree(home.scratch, ignore_errors=True)
        lock.release()
