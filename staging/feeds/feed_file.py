"""Adding feeds to crossduck.toml and taking them out, leaving the rest as the user wrote it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec
import tomlkit
from filelock import FileLock

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.settings import Feed, read_settings, read_settings_text
from crossduck.staging.feeds import feed_runs
from crossduck.staging.feeds.definition import chosen_feeds, slice_of


def add_feed(home: Home, name: str, feed: Feed) -> None:
    values = {key: value for key, value in msgspec.structs.asdict(feed).items() if value}
    _check(name, feed, values)
    with _editing(home):
        for other in read_settings(home).feeds:
            # Some file systems would give both the same run record.
            if other.casefold() == name.casefold():
                raise UsageError(
                    f"There is a feed called {other!r} already. "
                    f"Change it in {home.settings_file}, or remove it first."
                )
        _save(home, _with_feed(read_settings_text(home), name, values), name, values)
        feed_runs.note_added(home, name)


def remove_feed(home: Home, name: str) -> None:
    chosen_feeds(read_settings(home), [name])
    with _editing(home):
        text = read_settings_text(home)
        document = tomlkit.parse(text)
        feeds = document.get("feeds", {})
        # To tomlkit, the comments that lead into the next table are the end of this one.
        table = feeds.get(name)
        body = table.as_string() if isinstance(table, tomlkit.items.Table) else ""
        feeds.pop(name, None)
        _save(home, _with_closing_comments(text, tomlkit.dumps(document), body), name, None)
        feed_runs.note_removed(home, name)


def _with_feed(text: str, name: str, values: dict[str, str]) -> str:
    document = tomlkit.parse(text)
    if isinstance(feeds := document.get("feeds"), tomlkit.items.InlineTable):
        feeds[name] = values
        return tomlkit.dumps(document)
    # At the end, the new table cannot come between a comment or a key and what it belongs to.
    table = tomlkit.dumps({"feeds": {name: values}})
    return f"{text.rstrip()}\n\n{table}".lstrip()


def _with_closing_comments(before: str, after: str, removed: str) -> str:
    closing = re.search(r"^#.*\n?(?:[ \t]*(?:#.*)?\r?\n)*\Z", removed, re.MULTILINE)
    if closing is None or removed not in before:
        return after
    rest = before.rpartition(removed)[2]
    return after.removesuffix(rest) + closing[0] + rest if after.endswith(rest) else after


def _check(name: str, feed: Feed, values: dict[str, str]) -> None:
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}", name):
        raise UsageError(
            f"{name!r} cannot name a feed. Use up to 64 letters, digits, '_', '-' and '.', "
            "and start with a letter or digit."
        )
    for key, value in values.items():
        if re.search("[\x00-\x1f\x7f\ud800-\udfff]", value):
            raise UsageError(f"--{key} holds a line break or another unprintable. Take it out.")
    if slice_of(feed).span.start > datetime.now(UTC).timestamp() + 86_400:
        raise UsageError("The feed starts in the future, so it would stay empty. Correct the date.")


@contextmanager
def _editing(home: Home) -> Iterator[None]:
    """A lock of its own: a sync can hold the home's for days."""
    try:
        with FileLock(home.root / "work" / "settings.lock"):
            yield
    except OSError as error:
        raise CrossduckError(
            f"Cannot write {home.settings_file}: {error.strerror}. "
            "Make it writable, or choose another folder with --home."
        ) from None


def _save(home: Home, text: str, name: str, feed: dict[str, str] | None) -> None:
    """Write the file only if it says what it said before, but for the one feed."""
    wanted = _meaning(read_settings_text(home))
    wanted["feeds"].pop(name, None)
    wanted["feeds"] |= {name: feed} if feed else {}
    try:
        is_right = _meaning(text) == wanted
    except tomllib.TOMLDecodeError:
        is_right = False
    if not is_right:
        raise CrossduckError(
            f"Cannot edit {home.settings_file} as it is laid out. Edit it by hand."
        )
    path = home.settings_file.resolve()
    mode = path.stat().st_mode if path.exists() else None
    write_atomically(path, text.encode())
    if mode is not None:
        path.chmod(mode)


def _meaning(text: str) -> dict[str, Any]:
    return {"feeds": {}} | tomllib.loads(text)
