"""Putting a new export in its folder's place in one step, at no cost to anybody's files."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError
from crossduck.outputs.export.manifest import MANIFEST, listed_checksums
from crossduck.outputs.replacing import checksum, writing_beside

# File managers leave these behind when somebody only looks at a folder.
_VIEW_SETTINGS = {".DS_Store", "Thumbs.db"}
_WAY_OUT = "Move that away, or export to another folder."


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes `folder` when the block ends without an error."""
    if folder == Path.cwd() or folder.is_mount():
        raise CrossduckError(
            f"An export replaces its folder in one step, which cannot be done to the current "
            f"folder or a mount point. Name a folder inside it, such as {folder / 'parquet'}."
        )
    with writing_beside(folder, str(folder)) as unfinished:
        _refuse_strangers(folder)
        yield unfinished
        for path in [*unfinished.rglob("*"), unfinished]:
            flush_to_disk(path)
        _refuse_changed(folder)
        # Again, for what arrived while the export was being written.
        _refuse_strangers(folder)
        _swap(unfinished, folder, unfinished.with_name("old"))
        flush_to_disk(folder.parent)


def _refuse_strangers(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise CrossduckError(f"{folder} is a file, and an export is a folder. {_WAY_OUT}")
    listed = listed_checksums(folder)
    files = set() if listed is None else {MANIFEST, *listed}
    folders = {str(parent) for file in files for parent in PurePosixPath(file).parents}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        is_ours = name in folders if path.is_dir() else name in files or path.name in _VIEW_SETTINGS
        if not is_ours or path.is_symlink():
            raise CrossduckError(
                f"{folder} holds {name}, which is not part of an earlier export. {_WAY_OUT}"
            )


def _refuse_changed(folder: Path) -> None:
    for name, expected in (listed_checksums(folder) or {}).items():
        if (folder / name).is_file() and checksum(folder / name) != expected:
            raise CrossduckError(f"{folder / name} has changed since it was exported. {_WAY_OUT}")


def _swap(unfinished: Path, folder: Path, retired: Path) -> None:
    if folder.exists():
        # Whoever could read the earlier export can read this one, and nobody else.
        shutil.copymode(folder, unfinished)
        with suppress(PermissionError):
            os.chown(unfinished, -1, folder.stat().st_gid)
        if _exchange(unfinished, folder):
            return
        folder.rename(retired)
    unfinished.rename(folder)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names atomically. False where the system or the file system cannot."""
    libc = ctypes.CDLL(None, use_errno=True)
    here, exchange = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if sys.platform == "darwin":
        failed = libc.renamex_np(bytes(first), bytes(second), exchange)
    elif hasattr(libc, "renameat2"):
        failed = libc.renameat2(here, bytes(first), here, bytes(second), exchange)
    else:
        return False
    code = ctypes.get_errno()
    if failed and code not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code))
    return not failed
