"""raw/journal/: one file for each row of ops.loads. None is ever rewritten."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from crossduck.core.durable import flush_to_disk, write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.warehouse.history.journal_entry import JournalEntry, RawFile
from crossduck.warehouse.upgrades.older_entries import completed
from crossduck.warehouse.upgrades.stamps import refuse_newer


class _Versioned(msgspec.Struct):
    format: int
    rules: int = 0


def entry_ids(home: Home, suffix: str = ".json") -> list[int]:
    return sorted(int(p.stem) for p in home.journal.glob(f"*{suffix}") if p.stem.isdecimal())


def pending_ids(home: Home) -> list[int]:
    """Entries written just before a commit whose outcome a crash left unknown."""
    return entry_ids(home, ".pending")


def read_entry(home: Home, load_id: int) -> JournalEntry:
    path = _path(home, load_id, ".json")
    try:
        data = (path if path.exists() else _path(home, load_id, ".pending")).read_bytes()
        fields = msgspec.json.decode(data)
        written = msgspec.convert(fields, _Versioned)
        refuse_newer(home, written.format, written.rules)
        return msgspec.convert(completed(fields), JournalEntry)
    except FileNotFoundError:
        raise CrossduckError(f"{path} is missing. Restore it from a backup.") from None
    except msgspec.DecodeError as error:
        raise CrossduckError(f"{path} is damaged: {error}. Restore it from a backup.") from None


def read_entries(home: Home) -> list[JournalEntry]:
    """All of them, a pending one included. Ids have no gaps, so a lost file is noticed."""
    last = max([0, *entry_ids(home), *pending_ids(home)])
    return [read_entry(home, load_id) for load_id in range(1, last + 1)]


def standing_entries(entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """Those that make the tables: from the last compaction on, neither blocked nor undone."""
    undone = {entry.undoes for entry in entries}
    done = [entry for entry in entries if entry.status == "loaded" and entry.load_id not in undone]
    compactions = [place for place, entry in enumerate(done) if entry.request.command == "compact"]
    return done[max(compactions, default=0) :]


def files_of(entries: Iterable[JournalEntry]) -> list[RawFile]:
    return [file for e in entries for file in (*e.request.files, *e.attachments.values())]


def write_pending(home: Home, entry: JournalEntry) -> None:
    # The raw files that the entry names must outlive a power cut if it does.
    for folder in {home.raw / file.sha256[:2] for file in files_of([entry]) if file.copied}:
        flush_to_disk(folder)
    text = msgspec.json.format(msgspec.json.encode(entry), indent=1)
    write_atomically(_path(home, entry.load_id, ".pending"), text + b"\n")
    flush_to_disk(home.raw)


def confirm(home: Home, load_id: int) -> None:
    _path(home, load_id, ".pending").replace(_path(home, load_id, ".json"))
    flush_to_disk(home.journal)


def discard_pending(home: Home, load_id: int) -> None:
    _path(home, load_id, ".pending").unlink(missing_ok=True)


def require_database(home: Home) -> None:
    """Starting an empty database beside a journal would hide everything loaded before."""
    if home.database.exists():
        return
    if any(read_entry(home, load_id).status == "loaded" for load_id in entry_ids(home)):
        raise CrossduckError(
            f"{home.database} is missing, but raw/ holds earlier loads. "
            "Run `crossduck rebuild` to make it again."
        )


def _path(home: Home, load_id: int, suffix: str) -> Path:
    return home.journal / f"{load_id:06d}{suffix}"
