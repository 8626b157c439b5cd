"""Prefect's logs stay off the terminal, and crossduck's own reach the Prefect UI."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from crossduck.core.errors import UsageError
from crossduck.core.messages import log

# The loggers of single runs lie below "prefect" and keep their handlers, which feed the UI.
_CHATTY = ("prefect", "EventsWorker", "APILogWorker", "websockets")


@contextmanager
def client_environment() -> Iterator[None]:
    """No usage reports, and no proxy between us and a server on this machine."""
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    hosts = "*" if listed == "*" else ",".join(filter(None, [listed, "127.0.0.1", "localhost"]))
    wanted = {"DO_NOT_TRACK": "1", "GX_ANALYTICS_ENABLED": "false", "no_proxy": hosts}
    found = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted.keys() - found.keys():
            os.environ.pop(name, None)
        os.environ.update(found)


def import_prefect() -> None:
    """Importing it takes over the root logger and makes ~/.prefect. Take both back."""
    if "prefect.main" in sys.modules:
        return
    root, folder = logging.getLogger(), Path(os.path.expanduser("~/.prefect"))
    handlers, level, had_folder = root.handlers[:], root.level, os.path.exists(folder)
    try:
        with client_environment(), warnings.catch_warnings(action="ignore"):
            import prefect.main  # noqa: F401
    except ValueError as error:
        reason = " ".join(str(error).split())
        raise UsageError(f"Prefect rejects its settings: {reason}. Correct them.") from None
    logging.getLogger("prefect").handlers += [new for new in root.handlers if new not in handlers]
    root.handlers = handlers
    root.setLevel(level)
    if not had_folder:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def logs_routed() -> Iterator[None]:
    from prefect.logging.handlers import APILogHandler
    from prefect.settings import get_current_settings

    def swap(owner: object, name: str, value: object) -> None:
        stack.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    to_ui = APILogHandler(logging.INFO)
    to_ui.addFilter(lambda _record: inside_run())
    with ExitStack() as stack:
        # Any handler switches off Python's printing of warnings that nobody handles.
        printers = log.handlers if log.hasHandlers() else [logging.lastResort]
        swap(log, "handlers", [*printers, to_ui])
        if not get_current_settings().debug_mode:
            # Prefect prints each batch of logs that its server refuses, unless this is off.
            swap(logging, "raiseExceptions", False)
            for logger in map(logging.getLogger, _CHATTY):
                swap(logger, "handlers", [logging.NullHandler()])
                swap(logger, "propagate", False)
        yield


def inside_run() -> bool:
    if "prefect.context" not in sys.modules:
        return False
    from prefect.context import FlowRunContext, TaskRunContext

    return bool(FlowRunContext.get() or TaskRunContext.get())
