"""Windows that are downloaded but not merged yet, noted on disk for a run that follows a crash."""

import shutil
import time
from pathlib import Path

import msgspec

from crossduck.core.durable import write_atomically
from crossduck.core.home import Home
from crossduck.staging.feeds.feed_runs import feed_path
from crossduck.staging.feeds.windows import Download
from crossduck.staging.raw_store import find_fault

# Pages that cannot be loaded must not be offered for ever: Crossref may have mended them.
_USABLE_SECONDS = 2 * 86_400


class _Note(msgspec.Struct):
    purpose: str
    download: Download


class PendingDownloads:
    """`purpose` tells the runs apart that may use each other's windows."""

    def __init__(self, home: Home, feed: str, purpose: str) -> None:
        self._home, self._purpose = home, purpose
        self._folder = feed_path(home, feed, "windows")

    def put(self, download: Download) -> None:
        if all(window.is_complete and window.is_settled for window in download.windows):
            note = msgspec.json.encode(_Note(self._purpose, download))
            write_atomically(self._path(download), note)

    def usable(self) -> list[Download]:
        """Clears away the others."""
        found = []
        for path in sorted(self._folder.glob("*.json")):
            if download := self._read(path):
                found.append(download)
            else:
                path.unlink()
        return found

    def discard(self, download: Download) -> None:
        self._path(download).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self, path: Path) -> Download | None:
        try:
            note = msgspec.json.decode(path.read_bytes(), type=_Note)
        except msgspec.DecodeError:
            return None
        is_fresh = time.time() - path.stat().st_mtime < _USABLE_SECONDS
        if note.purpose != self._purpose or not is_fresh:
            return None
        is_damaged = any(find_fault(self._home, file) for file in note.download.files)
        return None if is_damaged else note.download

    def _path(self, download: Download) -> Path:
        return self._folder / f"{download.span.start}-{download.span.end}.json"
