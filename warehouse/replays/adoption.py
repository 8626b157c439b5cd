"""Patches that move what a partial replay made, attached as `replayed`, into the warehouse."""

from collections.abc import Iterable

import duckdb

from crossduck.warehouse.harvests.overwriting import HARVEST_TABLES, roll_back
from crossduck.warehouse.merge.set_aside import HELD_WORKS
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import Patch, difference, stored
from crossduck.warehouse.queries import count
from crossduck.warehouse.replays.comparing import compare_works
from crossduck.warehouse.replays.undoable import Reach
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.tables import REGISTRY_TABLES, WORK_TABLES, Table, ops
from crossduck.warehouse.tables.derived import SET_ASIDE
from crossduck.warehouse.tables.history import OVERWRITTEN

REPLAYED = "replayed"


def affected_works(reach: Reach) -> str:
    """A query for the works that would be otherwise without a load."""
    undone, within = reach.load_id, f"BETWEEN {reach.load_id} AND {reach.last_load_id}"
    return f"""
        SELECT doi FROM {HELD_WORKS} WHERE first_load_id {within}
        UNION SELECT doi FROM ops.replaced WHERE load_id {within} OR first_load_id {within}
        -- A later sync may have taken a version only because this load made the work its feed's.
        UNION SELECT doi FROM ops.replaced WHERE load_id > {undone} AND doi IN (
            SELECT doi FROM feed_works WHERE last_seen_load_id = {undone}
            UNION ALL SELECT content ->> 'doi' FROM ops.overwritten
            WHERE previous_load_id = {undone} AND table_name = 'feed_works'
        )
    """


def copy_harvests_before(db: duckdb.DuckDBPyConnection, source: str, load_id: int) -> None:
    """Give the database in use the feeds and look-ups that `source` had just before a load."""
    for table in (*HARVEST_TABLES, OVERWRITTEN):
        since = f"WHERE load_id >= {load_id}" if table is OVERWRITTEN else ""
        rows = f"SELECT {table.column_list} FROM {source}.{table.name} {since}"
        db.execute(f"INSERT INTO {table.name} BY NAME {rows}")
    roll_back(db, load_id)


def adopt_works(write: Write, dois: str) -> None:
    """Replace the works in the relation `dois`, which are all that the replay holds."""
    held = f"(FROM {HELD_WORKS} SEMI JOIN {dois} USING (doi))"
    write.versions = compare_works(write.db, CATALOG, held, REPLAYED)
    write.patches += [
        Patch(SET_ASIDE, dropped=stored(write.db, f"SELECT doi FROM {held} WHERE is_set_aside")),
        *(
            Patch(table, dropped=dois, added=f"{REPLAYED}.{table.name}")
            for table in (*WORK_TABLES, ops.WORK_SOURCES)
        ),
    ]


def adopt_undo(write: Write, dois: str, reach: Reach) -> dict[str, int]:
    db, since = write.db, f"load_id >= {reach.load_id}"
    adopt_works(write, dois)
    write.patches += [
        *(_replacing(db, t, f"{since} AND doi IN {dois}") for t in (ops.REPLACED, ops.REMOVALS)),
        _replacing(db, OVERWRITTEN, since),
        *(_replacing(db, table) for table in HARVEST_TABLES),
        *adopt_registries(db, reach.registries),
    ]
    removed = count(db, f"SELECT count(*) FROM {write.versions} WHERE new_load_id IS NULL")
    restored = count(db, f"SELECT count(*) FROM {write.versions}") - removed
    return {"works_removed": removed, "works_restored": restored}


def adopt_registries(
    db: duckdb.DuckDBPyConnection, names: Iterable[str], *, only_replayed: bool = False
) -> list[Patch]:
    """With `only_replayed`, a row stays unless the replay has one with its key."""
    patches = []
    for table in map(REGISTRY_TABLES.__getitem__, names):
        (key,) = table.key
        rows = f"{key} IN (SELECT {key} FROM {REPLAYED}.{table.name})" if only_replayed else "true"
        keys = f"(SELECT {key}::VARCHAR FROM {REPLAYED}.{table.name})"
        sources = f"table_name = '{table.name}'" + f" AND record_key IN {keys}" * only_replayed
        patches += [_replacing(db, table, rows), _replacing(db, ops.REGISTRY_SOURCES, sources)]
    return patches


def _replacing(db: duckdb.DuckDBPyConnection, table: Table, where: str = "true") -> Patch:
    old, new = (f"(FROM {catalog}.{table.name} WHERE {where})" for catalog in (CATALOG, REPLAYED))
    return difference(db, table, old, new)
