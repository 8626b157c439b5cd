"""Adding named tables to crossduck.toml and taking them out, leaving the rest as it was written."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomlkit
from filelock import FileLock

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.settings import read_settings_text


def require_new_name(home: Home, noun: str, name: str, taken: Iterable[str]) -> None:
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}", name):
        raise UsageError(
            f"{name!r} cannot name a {noun}. Use up to 64 letters, digits, '_', '-' and '.', "
            "and start with a letter or digit."
        )
    for other in taken:
        # Some file systems would give both the same files.
        if other.casefold() == name.casefold():
            raise UsageError(
                f"There is a {noun} called {other!r} already. "
                f"Change it in {home.settings_file}, or remove it first."
            )


def path_for_name(folder: Path, name: str, suffix: str) -> Path:
    """A name that was typed into the settings may hold anything."""
    stem = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in name)
    return folder / f"{stem}.{suffix}"


@contextmanager
def editing(home: Home) -> Iterator[None]:
    """A lock of its own: a sync can hold the home's for days."""
    try:
        with FileLock(home.root / "work" / "settings.lock"):
            yield
    except OSError as error:
        raise CrossduckError(
            f"Cannot write {home.settings_file}: {error.strerror}. "
            "Make it writable, or choose another folder with --home."
        ) from None


def add_table(home: Home, section: str, name: str, values: dict[str, Any]) -> None:
    text = read_settings_text(home)
    document = tomlkit.parse(text)
    if isinstance(tables := document.get(section), tomlkit.items.InlineTable):
        tables[name] = values
        text = tomlkit.dumps(document)
    else:
        # At the end, the new table cannot come between a comment or a key and what it belongs to.
        text = f"{text.rstrip()}\n\n{tomlkit.dumps({section: {name: values}})}".lstrip()
    _save(home, text, section, name, values)


def remove_table(home: Home, section: str, name: str) -> None:
    text = read_settings_text(home)
    document = tomlkit.parse(text)
    tables = document.get(section, {})
    # To tomlkit, the comments that lead into the next table are the end of this one.
    table = tables.get(name)
    body = table.as_string() if isinstance(table, tomlkit.items.Table) else ""
    tables.pop(name, None)
    _save(home, _with_closing_comments(text, tomlkit.dumps(document), body), section, name, None)


def _with_closing_comments(before: str, after: str, removed: str) -> str:
    closing = re.search(r"^#.*\n?(?:[ \t]*(?:#.*)?\r?\n)*\Z", removed, re.MULTILINE)
    if closing is None or removed not in before:
        return after
    rest = before.rpartition(removed)[2]
    return after.removesuffix(rest) + closing[0] + rest if after.endswith(rest) else after


def _save(home: Home, text: str, section: str, name: str, values: dict[str, Any] | None) -> None:
    """Write the file only if it says what it said before, but for the one table."""
    wanted: dict[str, Any] = {section: {}} | tomllib.loads(read_settings_text(home))
    wanted[section].pop(name, None)
    wanted[section] |= {name: values} if values else {}
    try:
        is_right = {section: {}} | tomllib.loads(text) == wanted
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
