"""Moving what a replay made, attached as `replayed`, into the warehouse. Users' objects stay."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from crossduck.warehouse.merge.merging import delete_works
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.storage.migrations import create_warehouse
from crossduck.warehouse.tables import TABLES, WORK_TABLES, ops

# Findings of blocked, undone and compacted loads are history that no replay makes again.
_FINDINGS = (ops.QUARANTINE.name, ops.UNKNOWN_FIELDS.name, ops.ODD_VALUES.name)


def adopt_all(
    db: duckdb.DuckDBPyConnection, replayed_ids: Sequence[int], keep: Sequence[str] = ()
) -> None:
    create_warehouse(db)
    for name in TABLES:
        if name in _FINDINGS:
            db.execute(f"DELETE FROM {name} WHERE load_id IN ?::INTEGER[]", [list(replayed_ids)])
        elif name == ops.REVERSALS.name:
            # What exports have been told stays told, even of a removal since undone.
            db.execute(f"INSERT INTO {name} FROM replayed.{name} EXCEPT FROM {name}")
            continue
        elif name in (ops.FORMAT.name, *keep):
            continue
        else:
            db.execute(f"DELETE FROM {name}")
        db.execute(f"INSERT INTO {name} BY NAME FROM replayed.{name}")


def adopt_works(db: duckdb.DuckDBPyConnection, dois: str, undone_id: int) -> None:
    """Replace only the works in the relation `dois`, which is all that the replay holds."""
    tables = [*(table.name for table in WORK_TABLES), ops.WORK_SOURCES.name]
    delete_works(db, f"(FROM {dois})", tables)
    db.execute(f"DELETE FROM ops.replaced WHERE load_id >= {undone_id} AND doi IN (FROM {dois})")
    for name in (*tables, ops.REPLACED.name):
        db.execute(f"INSERT INTO {name} BY NAME FROM replayed.{name}")


def adopt_registry(db: duckdb.DuckDBPyConnection, name: str) -> None:
    sources = f"ops.registry_sources WHERE table_name = '{name}'"
    db.execute(
        f"""
        DELETE FROM {name}; INSERT INTO {name} BY NAME FROM replayed.{name};
        DELETE FROM {sources}; INSERT INTO ops.registry_sources BY NAME FROM replayed.{sources};
        DELETE FROM ops.derived WHERE contains(registries, '{name}')
        """
    )


def write_reversals(
    db: duckdb.DuckDBPyConnection, dois: str | None, target: Path
) -> dict[str, int]:
    """List the works that adopt_works will take out or put back, and count them."""
    among = f"WHERE doi IN (FROM {dois})" if dois else ""
    db.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE reversed AS
        SELECT doi, CASE WHEN new.doi IS NULL THEN 'removed' ELSE 'restored' END AS event
        FROM (SELECT doi, first_load_id, load_id FROM works {among}) AS old
        FULL JOIN (SELECT doi, first_load_id, load_id FROM replayed.works) AS new USING (doi)
        WHERE old.load_id IS DISTINCT FROM new.load_id
            OR old.first_load_id IS DISTINCT FROM new.first_load_id
        """
    )
    write_parquet(db, "FROM reversed", target)
    found = dict(db.execute("SELECT event, count(*) FROM reversed GROUP BY ALL").fetchall())
    return {f"works_{event}": found.get(event, 0) for event in ("removed", "restored")}
