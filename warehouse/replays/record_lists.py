"""A record list names exact raw records, with the load ids that their rows had.

Undo uses one to bring back replaced versions, and compaction to say what is in use.
"""

from collections.abc import Collection
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.plan import LOCATION
from crossduck.warehouse.merge.set_aside import HELD_WORKS
from crossduck.warehouse.patches.patch import Patch, stored
from crossduck.warehouse.queries import count, write_parquet
from crossduck.warehouse.tables import REGISTRY_TABLES
from crossduck.warehouse.tables.works import WORKS

COLUMNS = "table_name, record_key, raw_sha256, member, record_number, first_load_id, load_id"


def in_use() -> str:
    """A query for the record list of every row in the attached warehouse."""
    parts = [
        f"SELECT 'works' AS table_name, doi AS record_key, {LOCATION}, first_load_id, load_id "
        f"FROM {HELD_WORKS} JOIN ops.work_sources USING (doi)"
    ]
    parts += [
        f"SELECT table_name, record_key, {LOCATION}, NULL, load_id FROM {table.name} "
        f"JOIN ops.registry_sources ON table_name = '{table.name}' "
        f"AND record_key = {table.key[0]}::VARCHAR"
        for table in REGISTRY_TABLES.values()
    ]
    return " UNION ALL ".join(parts)


def as_before(load_id: int, dois: str) -> str:
    """The versions that these works had just before a load, where they have been replaced since."""
    return f"""
        SELECT 'works' AS table_name, doi AS record_key, {LOCATION}, first_load_id,
            previous_load_id AS load_id
        FROM ops.replaced AS r SEMI JOIN {dois} USING (doi)
        WHERE r.load_id >= {load_id} AND previous_load_id < {load_id}
    """


def open_record_list(db: duckdb.DuckDBPyConnection, query: str) -> None:
    """Sorted, so that finding one file's records does not read the others'."""
    db.execute(
        f"SET preserve_insertion_order = true; CREATE OR REPLACE TEMP TABLE record_list AS "
        f"SELECT {COLUMNS} FROM ({query}) ORDER BY raw_sha256; SET preserve_insertion_order = false"
    )


def write_places(db: duckdb.DuckDBPyConnection, listed: str, path: Path) -> None:
    """Where a record list's records lie, for the workers that read them."""
    places = "raw_sha256, coalesce(member, '') AS member, record_number"
    write_parquet(db, f"SELECT {places} FROM {listed} ORDER BY ALL", path)


def listed_files(
    db: duckdb.DuckDBPyConnection, listed: str, known: Collection[RawFile]
) -> list[RawFile]:
    """The files that hold a record list's records. A member is skipped only if always skipped."""
    needed = db.execute(f"SELECT DISTINCT raw_sha256 FROM {listed} ORDER BY ALL").fetchall()
    best_last = sorted(known, key=lambda file: (-len(file.skipped_members), file.copied))
    by_checksum = {file.sha256: file for file in best_last}
    return [by_checksum[sha256] for (sha256,) in needed]


class Picked:
    """The (member, number) pairs of one file's records, fetched a stretch at a time."""

    _STRETCH = 1 << 18

    def __init__(self, db: duckdb.DuckDBPyConnection, file: RawFile) -> None:
        self._db, self._sha256 = db, file.sha256
        self._stretch: tuple[str, int] | None = None
        self._numbers: set[int] = set()

    def __contains__(self, place: object) -> bool:
        assert isinstance(place, tuple)
        member, number = place
        if self._stretch != (stretch := (member, number // self._STRETCH)):
            first = stretch[1] * self._STRETCH
            rows = self._db.execute(
                "SELECT record_number FROM temp.record_list WHERE raw_sha256 = ? "
                "AND coalesce(member, '') = ? AND record_number BETWEEN ? AND ?",
                [self._sha256, member, first, first + self._STRETCH - 1],
            ).fetchall()
            self._stretch, self._numbers = stretch, {number for (number,) in rows}
        return number in self._numbers


def listed_load_ids(db: duckdb.DuckDBPyConnection, listed: str) -> list[Patch]:
    """For a load of a record list's records into an empty warehouse, once it is planned."""
    tables = {WORKS: "kept"} | {table: f"kept_{name}" for name, table in REGISTRY_TABLES.items()}
    patches, found = [], 0
    for table, kept in tables.items():
        (key,) = table.key
        columns = tuple(name for name in table.column_names if name.endswith("load_id"))
        rows = stored(
            db,
            f"SELECT k.{key}, l.{', l.'.join(columns)} FROM {kept} AS k JOIN {listed} AS l "
            f"ON l.table_name = '{table.name}' AND l.record_key = k.{key}::VARCHAR",
        )
        found += count(db, f"SELECT count(*) FROM {rows}") if rows else 0
        patches.append(Patch(table, table.key, updated=rows, updated_columns=columns))
    if missing := count(db, f"SELECT count(*) FROM {listed}") - found:
        raise CrossduckError(
            f"{missing:,} records are not where the journal says. No table changed."
        )
    return patches
