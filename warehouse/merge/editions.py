"""Registries that are published whole: a newer edition replaces an older one, in any order."""

import duckdb

from crossduck.warehouse.queries import count
from crossduck.warehouse.tables import Table


def newest_edition(table: Table, rows: str) -> str:
    """A query for those of a load's `rows` that its newest file or archive member holds."""
    return f"""
        FROM {rows} SEMI JOIN (
            SELECT file_position, member FROM {rows} GROUP BY ALL
            ORDER BY max({table.edition}) DESC NULLS LAST, file_position DESC, member DESC LIMIT 1
        ) USING (file_position, member)
    """


def make_way(db: duckdb.DuckDBPyConnection, table: Table, kept: str, *, repeats: bool) -> int:
    """Empty `kept` if it is the older edition. Else delete the rows it lacks, and count them."""
    (key,) = table.key
    new, old = (
        f"(SELECT (count(*) > 0, max({table.edition}) IS NOT NULL, max({table.edition})) FROM {t})"
        for t in (kept, table.name)
    )
    if count(db, f"DELETE FROM {kept} WHERE {new} {'<=' if repeats else '<'} {old}"):
        return 0
    db.execute(f"DELETE FROM ops.registry_sources WHERE table_name = '{table.name}'")
    return count(db, f"DELETE FROM {table.name} WHERE {key} NOT IN (SELECT {key} FROM {kept})")
