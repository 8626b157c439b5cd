"""Whether a warehouse is what today's code would make of its raw/."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from crossduck.core.home import Home
from crossduck.warehouse.history.journal import standing_entries
from crossduck.warehouse.history.journal_entry import JournalEntry
from crossduck.warehouse.queries import count
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.tables.derived import DERIVED
from crossduck.warehouse.upgrades.stamps import read_stamp


@dataclass(frozen=True)
class Staleness:
    # Its rows were cleaned by older rules, or their digests made by another hash function.
    rows: bool = False
    derived_tables: bool = False
    # Tables, columns, views or descriptions.
    declarations: bool = False

    def __bool__(self) -> bool:
        return self.rows or self.derived_tables or self.declarations


def staleness_of(db: duckdb.DuckDBPyConnection, home: Home, hasher: int | None = None) -> Staleness:
    """`hasher` matters only to a command that compares digests."""
    stamp = read_stamp(db, home, CATALOG)
    codes = dict(db.execute("SELECT table_name, code FROM ops.derived").fetchall())
    other_digests = f"SELECT count(*) FROM (FROM ops.work_sources WHERE hasher <> {hasher} LIMIT 1)"
    has_rows = count(db, "SELECT count(*) FROM ops.loads WHERE status IN ('loaded', 'undone')") > 0
    return Staleness(
        rows=has_rows and (stamp.rules < RULES or bool(hasher and count(db, other_digests))),
        derived_tables=has_rows and any(codes.get(d.table.name) != d.code for d in DERIVED),
        declarations=not stamp.is_as_declared,
    )


def older_cleaning(db: duckdb.DuckDBPyConnection) -> tuple[int, int]:
    """How many works, and how many rows of registries, older rules have cleaned."""
    works, rows = (
        count(db, f"SELECT count(*) FROM ops.{name} WHERE rules IS DISTINCT FROM {RULES}")
        for name in ("work_sources", "registry_sources")
    )
    return works, rows


def is_upgrade_due(home: Home, entries: Sequence[JournalEntry], hasher: int) -> bool:
    """Whether a rebuild would make any row by other rules than those that it was made by."""
    if not home.database.exists():
        is_upgraded = any(
            e.request.command == "upgrade" and e.rules == RULES and not e.message for e in entries
        )
        return not is_upgraded and any(entry.rules < RULES for entry in standing_entries(entries))
    with reading(home) as db:
        stale = staleness_of(db, home, hasher)
        return stale.rows or stale.derived_tables or any(older_cleaning(db))


def note_upgrade(db: duckdb.DuckDBPyConnection, hasher: int) -> None:
    """Of one that left some rows as they were. Only a rebuild tries those again."""
    db.execute(f"UPDATE ops.format SET rules = {RULES}")
    db.execute(f"UPDATE ops.work_sources SET hasher = NULL WHERE hasher <> {hasher}")
