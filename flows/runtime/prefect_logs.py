"""Prefect's logs stay off the terminal, and crossduck's own reach the Prefect UI."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from crossduck.core.messages import log

# The loggers of single runs lie below "prefect" and keep their handlers, which feed the UI.
_CHATTY = ("prefect", "prefect._internal", "EventsWorker", "APILogWorker", "websockets")


@contextmanager
def root_logger_kept() -> Iterator[None]:
    """Importing Prefect takes over the root logger. Confine its console to its own loggers."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        yield
    finally:
        for handler in root.handlers:
            if handler not in handlers:
                logging.getLogger("prefect").addHandler(handler)
        root.handlers = handlers
        root.setLevel(level)


@contextmanager
def logs_routed() -> Iterator[None]:
    from prefect.logging.handlers import APILogHandler
    from prefect.settings import get_current_settings

    to_ui = APILogHandler(logging.INFO)
    to_ui.addFilter(lambda _record: inside_run())
    # Any handler switches off Python's printing of warnings that nobody handles.
    added = [to_ui] if log.hasHandlers() or not logging.lastResort else [to_ui, logging.lastResort]
    with ExitStack() as stack:
        for handler in added:
            log.addHandler(handler)
            stack.callback(log.removeHandler, handler)
        if not get_current_settings().debug_mode:
            # Prefect prints each batch of logs that its server refuses, unless this is off.
            stack.callback(setattr, logging, "raiseExceptions", logging.raiseExceptions)
            logging.raiseExceptions = False
            for name in _CHATTY:
                stack.enter_context(_muted(logging.getLogger(name)))
        yield


def inside_run() -> bool:
    from prefect.context import FlowRunContext, TaskRunContext

    return bool(FlowRunContext.get() or TaskRunContext.get())


@contextmanager
def _muted(logger: logging.Logger) -> Iterator[None]:
    found = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        logger.handlers, logger.propagate = found
