"""How the lower layers speak to the user without owning the terminal."""

import logging

log = logging.getLogger("crossduck")
progress_log = logging.getLogger("crossduck.progress")


def report_progress(label: str, done: float, total: float | None = None) -> None:
    """Move the bar called `label`. The command line draws it; elsewhere it is a debug record."""
    progress_log.debug("%s: %s of %s", label, done, total, extra={"progress": (label, done, total)})
