"""Child processes that end with their parent, also when it is killed."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_GRACE_SECONDS = 10


@contextmanager
def child(module: str, *arguments: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module that calls `end_with_parent`. -P keeps the working folder off its path."""
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **options)
    try:
        yield process
    finally:
        # A byte, since a forked copy of this process could keep the pipe from ending.
        with suppress(subprocess.TimeoutExpired):
            process.communicate(b"\n", timeout=_GRACE_SECONDS + 5)
        process.kill()
        process.wait()


def end_with_parent(stop: Callable[[], None]) -> None:
    """Call `stop` when standard input yields a byte or ends, and insist a little later."""

    def watch() -> None:
        os.read(0, 1)
        stop()
        time.sleep(_GRACE_SECONDS)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
