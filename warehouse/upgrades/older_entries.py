"""Journal entries are never rewritten, so those of older formats are completed as they are read."""

from typing import Any

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.queries import count
from crossduck.warehouse.upgrades.inferred_changes import inferred_changes

# A partial upgrade says in its message what it could not replay.
_REPLAYS = "SELECT count(*) FROM ops.loads WHERE command = 'upgrade' AND message IS NULL"


def completed(entry: dict[str, Any]) -> dict[str, Any]:
    counts = entry.get("counts", {})
    works = sum(number for name, number in counts.items() if name.startswith("works_"))
    if entry["format"] < 2 and counts.get("records_kept", 0) > works:
        entry["registries"] = ["funders", "retraction_watch"]
    if entry["format"] < 3:
        # Any file of ROR's replaced the table, and none of Retraction Watch's did.
        entry["replaced_registries"] = ["ror_records"]
    return entry


def refused_saved_layouts(entry_format: int) -> bool:
    """Format 1 loaded records that other tools had reshaped. Later ones quarantine them."""
    return entry_format > 1


def add_unjournalled_changes(db: duckdb.DuckDBPyConnection, formats: dict[int, int]) -> None:
    """After a replay. `formats` has each load's."""
    if last := max((load_id for load_id, format in formats.items() if format < 2), default=0):
        db.execute(f"INSERT INTO ops.changes BY NAME {inferred_changes(f'load_id <= {last}')}")


def require_overwritten_rows(
    db: duckdb.DuckDBPyConnection, entry_format: int, load_id: int, harvest: object
) -> None:
    """Format 1 kept nothing of what it overwrote in feeds and look-ups. A whole replay does."""
    if entry_format < 2 and harvest and not count(db, _REPLAYS):
        raise CrossduckError(
            f"Load {load_id} cannot be undone until the tables have been made again from raw/. "
            "Put back the files that `crossduck rebuild` names, and run it."
        )
