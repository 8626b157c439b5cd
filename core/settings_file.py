"""Adding named tables to crossduck.toml and taking them out, leaving the rest as it was written."""

import re
import stat
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomlkit
from filelock import FileLock

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings_text

# An address for messages may have its secret anywhere. Others have it as a password.
_PASSWORD = re.compile(r"://[^/\s]*:[^/\s]*@")
_OWNER_ONLY = 0o600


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
    document = _parsed(home, text)
    if isinstance(tables := document.get(section), tomlkit.items.InlineTable):
        tables[name] = values
        text = tomlkit.dumps(document)
    else:
        # At the end, the new table cannot come between a comment or a key and what it belongs to.
        text = f"{text.rstrip()}\n\n{tomlkit.dumps({section: {name: values}})}".lstrip()
    _save(home, text, section, name, values)


def remove_table(home: Home, section: str, name: str) -> None:
    text = read_settings_text(home)
    document = _parsed(home, text)
    tables = document.get(section, {})
    # To tomlkit, the comments that lead into the next table are the end of this one.
    table = tables.get(name)
    body = table.as_string() if isinstance(table, tomlkit.items.Table) else ""
    tables.pop(name, None)
    _save(home, _with_closing_comments(text, tomlkit.dumps(document), body), section, name, None)


def keep_secrets_private(home: Home) -> None:
    """For a file that got its secret by hand. Only its owner can change its mode."""
    with suppress(OSError):
        mode = stat.S_IMODE(home.settings_file.stat().st_mode)
        if mode & stat.S_IROTH and _holds_secret(read_settings_text(home)):
            home.settings_file.chmod(mode & _OWNER_ONLY)
            log.info("%s holds a secret, so now only its owner can read it.", home.settings_file)


def _holds_secret(text: str) -> bool:
    values = tomllib.loads(text)
    tables = [values, *values.get("watches", {}).values()]
    return bool(_PASSWORD.search(text)) or any("://" in str(each.get("notify")) for each in tables)


def _parsed(home: Home, text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except (tomlkit.exceptions.TOMLKitError, RecursionError):
        raise _not_editable(home) from None


def _not_editable(home: Home) -> CrossduckError:
    return CrossduckError(f"Cannot edit {home.settings_file} as it is laid out. Edit it by hand.")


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
        raise _not_editable(home)
    path = home.settings_file.resolve()
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    # A mode that already shuts out all but a group was chosen by the user.
    if _holds_secret(text) and (mode is None or mode & stat.S_IROTH):
        mode = _OWNER_ONLY
    write_atomically(path, text.encode(), mode)
