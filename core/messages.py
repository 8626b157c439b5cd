"""How the lower layers speak to the user without owning the terminal."""

import logging
import re

log = logging.getLogger("crossduck")
progress_log = logging.getLogger("crossduck.progress")
# Control characters and bidirectional overrides could move the cursor or disguise text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def report_progress(label: str, done: float, total: float | None = None, note: str = "") -> None:
    """Move the bar called `label`. The command line draws it; elsewhere it is a debug record.

    Without a terminal, the command line prints a `note` once a minute.
    """
    extra = {"progress": (label, done, total), "note": note}
    progress_log.debug("%s: %s of %s", label, done, total, extra=extra)
