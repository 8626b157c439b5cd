"""What a load's records do to the registries."""

from collections import Counter
from collections.abc import Collection

import duckdb

from crossduck.warehouse.merge.editions import files_by_standing
from crossduck.warehouse.merge.write import Write
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.queries import count
from crossduck.warehouse.rules import RULES
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import REGISTRY_TABLES, Table
from crossduck.warehouse.tables.ops import REGISTRY_SOURCES


def plan_registries(write: Write, replaceable: Collection[str], *, repeats: bool) -> Counter[str]:
    """A later load's row replaces an earlier one's. Only the `replaceable` can lose rows."""
    db, entry = write.db, write.entry
    counts = Counter(registry_rows_changed=0)
    entry.registries = [name for name in REGISTRY_TABLES if _size(db, f"kept_{name}")]
    entry.replaced_registries = []
    for name in entry.registries:
        table, files = REGISTRY_TABLES[name], files_by_standing(db, REGISTRY_TABLES[name])
        (key,) = table.key
        lacking = None
        if "whole" in files and name in replaceable:
            entry.replaced_registries.append(name)
            listed = f"SELECT {key} FROM kept_{name} WHERE standing <> 'outdated'"
            lacking = stored(db, f"SELECT {key} FROM {name} EXCEPT {listed}")
        taken, changed = _taken_rows(db, table, repeats)
        added = changed and f"(SELECT *, {entry.load_id} AS load_id FROM {changed})"
        places = _sources(table, taken, _PLACE)
        write.patches += [
            Patch(table, table.key, lacking),
            Patch(table, table.key, changed, added),
            Patch(REGISTRY_SOURCES, REGISTRY_SOURCES.key, _sources(table, lacking)),
            # Even an unchanged row points to the newest file, so compaction can drop the older.
            Patch(REGISTRY_SOURCES, REGISTRY_SOURCES.key, places, places),
        ]
        counts["registry_rows_changed"] += _size(db, changed) + _size(db, lacking)
        counts += Counter(
            registry_rows_removed=_size(db, lacking),
            partial_editions=files.get("part", 0) * bool(_size(db, name)),
            outdated_editions=files.get("outdated", 0),
        )
    return Counter({"registry_rows_changed": 0, **counts})


_PLACE = f", raw_sha256, nullif(member, '') AS member, record_number, {RULES} AS rules"


def _taken_rows(
    db: duckdb.DuckDBPyConnection, table: Table, repeats: bool
) -> tuple[str | None, str | None]:
    """The kept rows that win, and those of them that differ from the held ones."""
    (key,) = table.key
    is_beaten = f"k.{table.edition} < h.{table.edition}" if table.edition else "false"
    # The same file again does win over rows that older rules made of it.
    has_todays_rules = f"""EXISTS (
        FROM ops.registry_sources
        WHERE table_name = '{table.name}' AND record_key = k.{key}::VARCHAR AND rules = {RULES}
    )"""
    taken = stored(
        db,
        f"""
        SELECT k.* FROM kept_{table.name} AS k LEFT JOIN {table.name} AS h USING ({key})
        WHERE standing = 'whole' OR standing = 'part'
            AND NOT coalesce({is_beaten}, false) AND NOT ({repeats} AND {has_todays_rules})
        """,
    )
    columns = ", ".join(identifier(name) for name in table.column_names if name != "load_id")
    differing = f"SELECT {columns} FROM {taken} EXCEPT SELECT {columns} FROM {table.name}"
    return taken, taken and stored(db, differing)


def _sources(table: Table, rows: str | None, more: str = "") -> str | None:
    keys = f"'{table.name}' AS table_name, {table.key[0]}::VARCHAR AS record_key"
    return rows and f"(SELECT {keys}{more} FROM {rows})"


def _size(db: duckdb.DuckDBPyConnection, rows: str | None) -> int:
    return count(db, f"SELECT count(*) FROM {rows}") if rows else 0
