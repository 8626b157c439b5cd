"""What a long load shows without a terminal."""

import logging
import time

from crossduck.cli import terminal


def test_without_a_terminal_progress_is_a_line_a_minute(capsys):
    display, start = terminal._Display(), time.time()
    for second in range(5, 200, 10):
        facts = {"progress": ("Reading", second, 200), "note": f"{second} works"}
        display.emit(logging.makeLogRecord(facts | {"created": start + second}))
    lines = ["Reading: 32%, 65 works", "Reading: 62%, 125 works", "Reading: 92%, 185 works"]
    assert capsys.readouterr().err.splitlines() == lines
