"""How much disk and time a long load or a replay will need, said before any of it is used."""

import shutil
import tarfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.warehouse.history.journal_entry import JournalEntry

# Crossref's JSON is about this many times the size of the same gzipped, and of its tables.
_TEXT_PER_PACKED_BYTE = 6
_TEXT_PER_STORED_BYTE = 2.7
_PACKED_ENDINGS = (".gz", ".tgz", ".zst", ".zip")
# A load's peak, as a multiple of what it adds to the database.
_PEAK = 1.3
# Older works are smaller than those that the ratios come from, so only a wide gap is a refusal.
_LEAST_SHARE = 0.4
# About a minute's work.
LONG_LOAD_TEXT_BYTES = 3_000_000_000
_TEXT_BYTES_A_SECOND = LONG_LOAD_TEXT_BYTES / 60
_START_UP = timedelta(seconds=10)


def require_room(home: Home, files: Sequence[Path], *, copy: bool, is_slice: bool) -> None:
    packed = sum(
        file.stat().st_size / (1 if _is_packed(file) else _TEXT_PER_PACKED_BYTE) for file in files
    )
    text = packed * _TEXT_PER_PACKED_BYTE
    if text < LONG_LOAD_TEXT_BYTES:
        return
    raw = packed if copy else 0
    tables = 0 if is_slice else text / _TEXT_PER_STORED_BYTE * _PEAK
    # An earlier run may have done part of it, and an update may change little.
    held = _size(home.shards.parent) + _size(home.database)
    least: Counter[Path] = Counter()
    least[home.root] += round(max(0, raw - home.raw_size()))
    on_one_disk = home.database.parent.stat().st_dev == home.root.stat().st_dev
    least[home.root if on_one_disk else home.database.parent] += round(
        max(0, tables * _LEAST_SHARE - held)
    )
    needs = f"This load needs about {_gigabytes(raw + tables)} of disk"
    needs += ", and more for the works that match" if is_slice else ""
    for folder, wanted in least.items():
        if (free := shutil.disk_usage(folder).free) < wanted:
            raise CrossduckError(
                f"{needs}, and {folder} has {_gigabytes(free)} free. Nothing was loaded. Free some "
                "space, choose another --home, or load less with --no-copy or --where."
            )
    log.info("%s; %s is free.", needs, _gigabytes(shutil.disk_usage(home.root).free))


def lack_of_room_to_replay(home: Home, entries: Sequence[JournalEntry]) -> str | None:
    """Beside the warehouse, which tells the size best. Without one, the entries' files tell it."""
    if home.database.exists():
        tables, least_share = float(_size(home.database)), 1 / _PEAK
    else:
        whole = (entry for entry in entries if not entry.request.where)
        tables, least_share = sum(map(_text_size, whole)) / _TEXT_PER_STORED_BYTE, _LEAST_SHARE
    free = shutil.disk_usage(home.database.parent).free
    if free + _size(home.replay) >= tables * _PEAK * least_share:
        return None
    return (
        f"making the tables again needs about {_gigabytes(tables * _PEAK)} of disk, and "
        f"{home.database.parent} has {_gigabytes(free)} free"
    )


def time_to_replay(entries: Sequence[JournalEntry]) -> timedelta:
    """A load of files tells how long it took here. A sync's time was mostly the download's."""
    total = _START_UP
    for entry in entries:
        took = (entry.finished_at or entry.started_at) - entry.started_at
        by_size = timedelta(seconds=1 + _text_size(entry) / _TEXT_BYTES_A_SECOND)
        total += max(took, by_size) if entry.request.command == "load" else by_size
    return total


def _text_size(entry: JournalEntry) -> int:
    return sum(
        file.size * (_TEXT_PER_PACKED_BYTE if file.name.endswith((*_PACKED_ENDINGS, ".tar")) else 1)
        for file in entry.request.files
    )


def _is_packed(file: Path) -> bool:
    """A tar is judged by its first member of any size."""
    names = [file.name]
    if file.suffix == ".tar" and file.is_file():
        with suppress(tarfile.TarError), tarfile.open(file, "r:") as archive:
            names += islice((member.name for member in archive if member.size > 1 << 16), 1)
    return names[-1].endswith(_PACKED_ENDINGS)


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
