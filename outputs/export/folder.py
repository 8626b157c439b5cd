"""Putting a new export in its folder's place in one step, at no cost to anybody's files."""

import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError
from crossduck.core.messages import log
from crossduck.outputs.export.job import checksum
from crossduck.outputs.export.manifest import MANIFEST, listed_checksums
from crossduck.outputs.export.workbook import WORKBOOK, is_as_exported

# File managers leave these behind when somebody only looks at a folder.
_VIEW_SETTINGS = {".DS_Store", "Thumbs.db"}
_WAY_OUT = "Move that away, or export to another folder."


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty draft, which becomes `folder` when the block ends without an error."""
    if folder == Path.cwd() or folder.is_mount():
        raise CrossduckError(
            f"An export replaces its folder in one step, which cannot be done to the current "
            f"folder or a mount point. Name a folder inside it, such as {folder / 'parquet'}."
        )
    with workshop(folder, str(folder)) as draft:
        _refuse_strangers(folder)
        yield draft
        for path in [*draft.rglob("*"), draft]:
            flush_to_disk(path)
        _refuse_changed(folder)
        # Again, for what arrived while the export was being written.
        _refuse_strangers(folder)
        _swap(draft, folder, draft.with_name("old"))
        flush_to_disk(folder.parent)


@contextmanager
def replacing_workbook(file: Path) -> Iterator[Path]:
    """Like `replacing`, but only the draft's workbook is kept, as `file`."""
    with workshop(file, str(file)) as draft:
        _refuse_other_workbook(file)
        yield draft
        flush_to_disk(draft / WORKBOOK)
        _refuse_other_workbook(file)
        if file.exists():
            shutil.copymode(file, draft / WORKBOOK)
        (draft / WORKBOOK).replace(file)
        flush_to_disk(file.parent)


@contextmanager
def workshop(target: Path, label: str) -> Iterator[Path]:
    """Yield an empty draft in a hidden folder beside `target`, to one export at a time.

    The draft's parent is free for temporary files. It has a fixed name, so that the next export
    clears what a killed one left.
    """
    hidden = target.with_name(f".{target.name}.crossduck-draft")
    target.parent.mkdir(parents=True, exist_ok=True)
    with _turn(target, label):
        try:
            _clear(hidden, target)
            (hidden / "new").mkdir(parents=True)
            yield hidden / "new"
        finally:
            _clear(hidden, target)


@contextmanager
def _turn(target: Path, label: str) -> Iterator[None]:
    path = target.with_name(f".{target.name}.crossduck-lock")
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another export to %s.", label)
        lock.acquire()
    try:
        yield
    finally:
        # Safe while it is held: filelock starts over when it has locked an unlinked file.
        path.unlink(missing_ok=True)
        lock.release()


def _clear(hidden: Path, target: Path) -> None:
    # Both are there only between the two renames of a swap.
    if (hidden / "old").exists() and (hidden / "new").exists() and not target.exists():
        (hidden / "old").rename(target)
    if hidden.exists():
        shutil.rmtree(hidden)


def _refuse_other_workbook(file: Path) -> None:
    if file.exists() and not is_as_exported(file):
        raise CrossduckError(
            f"{file} is not an earlier export, or has been saved since. Move it away, or export "
            "under another name."
        )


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


def _swap(draft: Path, folder: Path, retired: Path) -> None:
    if folder.exists():
        # Whoever could read the earlier export can read this one, and nobody else.
        shutil.copymode(folder, draft)
        with suppress(PermissionError):
            os.chown(draft, -1, folder.stat().st_gid)
        if _exchange(draft, folder):
            return
        folder.rename(retired)
    draft.rename(folder)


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
