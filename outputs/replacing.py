"""Putting an output in its place whole, and never over a file of the user's own."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from crossduck.core.durable import flush_to_disk, write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log


@contextmanager
def replacing_file(home: Home, file: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `file` when the block ends without an error.

    A file that is already there must be one that was written this way, and be unchanged. The
    path's folder is free for temporary files.
    """
    file = file.resolve()
    receipt = Path("written", short_digest(str(file)))
    with writing_beside(file, str(file)) as folder:
        _own_checksum(home, file, receipt)
        unfinished = folder / file.name
        yield unfinished
        flush_to_disk(unfinished)
        # Again, for what was saved in the meantime.
        earlier = _own_checksum(home, file, receipt)
        if notes := writable_notes(home):
            # Both, since a kill can leave either file.
            write_atomically(notes / receipt, f"{checksum(unfinished)} {earlier}".encode())
        if earlier:
            shutil.copymode(file, unfinished)
        unfinished.replace(file)
        flush_to_disk(file.parent)


def _own_checksum(home: Home, file: Path, receipt: Path) -> str:
    if not file.exists():
        return ""
    receipts = [notes / receipt for notes in note_folders(home)]
    known = " ".join(path.read_text() for path in receipts if os.access(path, os.R_OK))
    if file.is_file() and (found := checksum(file)) in known:
        return found
    cause = "has been changed or saved since it was" if known else "was not"
    raise CrossduckError(
        f"{file} {cause} written from this home. Move it away, or choose another name."
    )


def note_folders(home: Home) -> list[Path]:
    """Where notes of earlier outputs are. The second is for one who may only read the home."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return [home.root / "exports", caches / "crossduck" / short_digest(str(home.root))]


def writable_notes(home: Home) -> Path | None:
    for folder in note_folders(home):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


@contextmanager
def writing_beside(target: Path, label: str) -> Iterator[Path]:
    """Yield an empty folder in a hidden one beside `target`, to one writer at a time.

    The hidden one is free for temporary files. It has a fixed name, so that the next writer
    clears what a killed one left.
    """
    hidden = target.with_name(f".{target.name}.crossduck-unfinished")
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
