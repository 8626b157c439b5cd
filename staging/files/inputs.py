"""From the paths that a user names to the files that a load reads."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Limits
from crossduck.staging.files.reader import why_stray
from crossduck.staging.files.recognise import TOOL_FOLDERS
from crossduck.staging.raw_store import is_attachment

# A path, with the reason for skipping it if it is a stray.
_Judged = tuple[Path, str | None]


def check_paths_exist(paths: Sequence[str]) -> None:
    for path in paths:
        if path != "-":
            _status(_absolute(path))


def find_inputs(
    paths: Sequence[str], home: Home, limits: Limits
) -> tuple[list[Path], list[tuple[str, str]]]:
    """The files to read, sorted, and the strays found in folders with the reason for each."""
    check_paths_exist(paths)
    files: set[Path] = set()
    strays: dict[str, str] = {}
    for path in map(_absolute, paths):
        mode = _status(path).st_mode
        if stat.S_ISDIR(mode):
            found = list(_walk(path, home, limits, set()))
            if all(reason for _, reason in found):
                raise CrossduckError(_no_data(path, found))
            files.update(file for file, reason in found if not reason)
            strays.update((str(file), reason) for file, reason in found if reason)
        # A pipe can be read only once, so it gets no look ahead.
        elif stat.S_ISREG(mode) and (reason := why_stray(path, limits)):
            raise CrossduckError(f"{path} is {reason}. Name a file of Crossref data instead.")
        else:
            files.add(path)
    return _without_repeats(sorted(files, key=str)), sorted(strays.items())


def _walk(folder: Path, home: Home, limits: Limits, seen: set[Path]) -> Iterator[_Judged]:
    real = folder.resolve()
    if real in seen:
        return
    seen.add(real)
    try:
        entries = sorted(folder.iterdir())
        own_parts = _own_parts(real, home)
    except OSError as error:
        raise CrossduckError(_unreadable(folder, error)) from None
    for path in entries:
        if path.name in own_parts:
            yield path, "part of a crossduck home folder"
            continue
        mode = _status(path).st_mode
        if stat.S_ISREG(mode):
            yield path, why_stray(path, limits)
        elif not stat.S_ISDIR(mode):
            yield path, "a pipe, socket or device, not a file"
        elif path.name in TOOL_FOLDERS:
            yield path, "left by a tool or an operating system"
        elif path.resolve() == home.root:
            yield path, "the home folder of this warehouse"
        else:
            yield from _walk(path, home, limits, seen)


def _own_parts(folder: Path, home: Home) -> set[str]:
    """Names in this folder that crossduck wrote. Another home's raw files are fair input."""
    if (above := Home(folder.parent)).raw == folder and above.journal.is_dir():
        return {above.journal.name}
    if (above := Home(folder.parent.parent)).raw == folder.parent and above.journal.is_dir():
        return {path.name for path in folder.iterdir() if is_attachment(path)}
    here = Home(folder)
    if here != home:
        names = {path.name for path in folder.iterdir()} if here.journal.is_dir() else set()
        return names - {here.raw.name}
    parts = [here.database, here.reports, here.expectations, here.prefect, here.shards.parent]
    return {part.name for part in parts} | {here.raw.name, "feeds", "notify"}


def _without_repeats(files: list[Path]) -> list[Path]:
    """Links can give one file several names."""
    first_names: dict[str, Path] = {}
    for file in files:
        first_names.setdefault(os.path.realpath(file), file)
    return list(first_names.values())


def _absolute(path: str) -> Path:
    if not path:
        raise CrossduckError("An empty path was given. Name a file or folder.")
    given = Path(path if os.path.lexists(path) else os.path.expanduser(path)).absolute()
    # ".." after a link leads elsewhere than it seems to.
    return given.parent.resolve() / given.name if ".." in given.parts[:-1] else given


def _status(path: Path) -> os.stat_result:
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError):
        if path.is_symlink():
            raise CrossduckError(f"{path} is a link to nothing. Mend or remove it.") from None
        raise CrossduckError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise CrossduckError(_unreadable(path, error)) from None


def _unreadable(path: Path, error: OSError) -> str:
    return f"{path} cannot be read ({error.strerror}). Check the path and its permissions."


def _no_data(folder: Path, strays: list[_Judged]) -> str:
    example = f" ({strays[0][0].name} is {strays[0][1]})" if strays else ""
    return f"{folder} holds no Crossref data{example}. Name a folder of Crossref JSON files."
