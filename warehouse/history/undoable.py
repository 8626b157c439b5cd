"""Whether a load can be taken back, and how much that takes."""

from collections.abc import Sequence

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.history.journal_entry import Entry
from crossduck.warehouse.history.recording import fingerprint


def require_undoable(entries: Sequence[Entry], load_id: int) -> Entry:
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


def touched_only_works(entries: Sequence[Entry], load_id: int) -> bool:
    """If so, replaying the works it touched is enough. Feeds and registries need everything."""
    entry = entries[load_id - 1]
    if entry.request.command == "remove":
        return not any("feed" in (other.request.harvest or {}) for other in entries[:load_id])
    works = sum(number for name, number in entry.counts.items() if name.startswith("works_"))
    # A later load of the same input would stop being a repeat, and win ties on other works.
    is_repeated = fingerprint(entry.request) in (fingerprint(e.request) for e in entries[load_id:])
    return (
        entry.request.harvest is None and works == entry.counts["records_kept"] and not is_repeated
    )
