"""The text of messages. It is plain, and gets a service's markup when it is sent."""

import re
import shlex
from collections.abc import Sequence
from urllib.parse import quote

from crossduck.core.home import Home
from crossduck.core.messages import printable
from crossduck.outputs.notify.message import Message

Cell = str | list[str | None] | None

MOST_ROWS = 20
_ROW_CHARACTERS, _CELL_CHARACTERS = 900, 200
_DOI = re.compile(r"10\.\d{4,9}(\.\d+)*/\S+")


def news_message(
    home: Home,
    watch: str,
    number: int,
    names: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    total: int,
) -> Message:
    """`rows` are the first of `total` new ones."""
    title = f"crossduck watch {_text(watch)}: {total:,} new row{'' if total == 1 else 's'}"
    command = _command(home, "watch", "show", watch, "--message", str(number), "--format", "csv")
    shown = [_row(names, row) for row in rows]
    # Some services drop the title.
    return Message(title, f"{title}.", rows=shown, total=total, command=command)


def failure_message(home: Home, feed: str, reason: str, *, is_blocked: bool) -> Message:
    title = f"crossduck feed {_text(feed)}: the sync {'was blocked' if is_blocked else 'failed'}"
    cause = _cut(printable(reason), 1200)
    next_step = (
        f"Once that is mended, wait for the next sync or run:\n{_command(home, 'sync', feed)}"
    )
    body = f"{title}.\n\n{cause}\n\n{next_step}\n\nThe next message comes when it works again."
    return Message(title, body, "failure", command=_command(home, "status"), feed=feed)


def recovery_message(feed: str, gaps: Sequence[str]) -> Message:
    title = f"crossduck feed {_text(feed)}: the sync has recovered"
    outcome = _cut(printable("\n".join(gaps)), 1200) or "The feed is up to date."
    return Message(title, f"{title}.\n\n{outcome}", "warning" if gaps else "success", feed=feed)


def _row(names: Sequence[str], row: Sequence[Cell]) -> str:
    lines, room = [], _ROW_CHARACTERS
    cells = [
        (name, [item for item in (cell if isinstance(cell, list) else [cell]) if item])
        for name, cell in zip(names, row, strict=True)
    ]
    # DOIs come first, so that a wide row loses other things, and no link is cut in two.
    for name, items in sorted(cells, key=lambda cell: not any(map(_DOI.fullmatch, cell[1]))):
        shown = []
        for item in items:
            if room > 0:
                shown.append(_link(item) if _DOI.fullmatch(item) else _text(item))
                room -= len(shown[-1]) + len(name) + 3
        if shown:
            lines.append(f"{_text(name)}: {' ; '.join(shown)}")
    return "\n".join(lines + (["..."] if room <= 0 else [])) or "(an empty row)"


def _link(doi: str) -> str:
    return f"https://doi.org/{quote(doi)}"


def _text(value: str) -> str:
    return _cut(printable(" ".join(value.split())), _CELL_CHARACTERS)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _command(home: Home, *words: str) -> str:
    return printable(shlex.join(["crossduck", "--home", str(home.root), *words]))
