"""Whether a load can be taken back, and how much that takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.history.journal import standing_entries
from crossduck.warehouse.history.journal_entry import JournalEntry
from crossduck.warehouse.history.recording import fingerprint


def require_undoable(entries: Sequence[JournalEntry], load_id: int) -> JournalEntry:
    entry = next((entry for entry in entries if entry.load_id == load_id), None)
    if entry is None:
        raise CrossduckError(f"There is no load {load_id}. `crossduck status` lists the loads.")
    later = [other for other in entries if other.load_id > load_id]
    if entry.status != "loaded":
        reason = (
            f"it {'was blocked' if entry.status == 'blocked' else 'failed'} and changed nothing"
        )
    elif entry.request.command == "undo":
        reason = "it is an undo itself. Load the files again instead"
    elif entry.request.command == "upgrade":
        reason = "it is an upgrade, and this release cleans records in no other way"
    elif entry.request.command == "compact":
        reason = "it is a compaction, which changed no table and whose deletions are final"
    elif undo := next((other for other in later if other.undoes == load_id), None):
        reason = f"load {undo.load_id} has already undone it"
    elif compaction := next((e for e in later if e.request.command == "compact"), None):
        reason = (
            f"compaction {compaction.load_id} has since dropped the versions it replaced. "
            f'`crossduck remove --where "first_load_id = {load_id}"` drops the works it brought'
        )
    else:
        return entry
    raise CrossduckError(f"Load {load_id} cannot be undone: {reason}.")


@dataclass(frozen=True)
class Reach:
    """What taking back one load can change."""

    load_id: int
    # The works that the loads from load_id to this one brought or replaced.
    last_load_id: int
    registries: list[str]


def reach_of(entries: Sequence[JournalEntry], load_id: int) -> Reach:
    entry = entries[load_id - 1]
    # A later load of the same input stops being a repeat, and wins ties with those in between.
    repeats = (
        other.load_id
        for other in standing_entries(entries)
        if other.load_id > load_id and fingerprint(other.request) == fingerprint(entry.request)
    )
    last = next(repeats, load_id) if entry.request.files else load_id
    return Reach(load_id, last, entry.registries)
