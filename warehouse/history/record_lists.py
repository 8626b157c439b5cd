"""A record list names exact raw records, with the load ids that their rows had.

Undo uses one to bring back replaced versions, and compaction to say what is in use.
"""

from collections.abc import Collection
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.merge.merging import LOCATION
from crossduck.warehouse.queries import count, write_parquet
from crossduck.warehouse.tables import REGISTRY_TABLES

COLUMNS = "table_name, record_key, raw_sha256, member, record_number, first_load_id, load_id"


def in_use() -> str:
    """A query for the record list of every row in the attached warehouse."""
    parts = [
        f"SELECT 'works' AS table_name, doi AS record_key, {LOCATION}, first_load_id, load_id "
        "FROM works JOIN ops.work_sources USING (doi)"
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


def write_places(db: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Where the open list's records lie, for the workers that read them."""
    places = "raw_sha256, coalesce(member, '') AS member, record_number"
    write_parquet(db, f"SELECT {places} FROM temp.record_list ORDER BY ALL", path)


def listed_files(db: duckdb.DuckDBPyConnection, known: Collection[RawFile]) -> list[RawFile]:
    """The files that hold the record list's records. A member is skipped only if always skipped."""
    needed = {
        sha for (sha,) in db.execute("SELECT DISTINCT raw_sha256 FROM record_list").fetchall()
    }
    best_last = sorted(known, key=lambda file: (-len(file.skipped_members), file.copied))
    by_checksum = {file.sha256: file for file in best_last}
    return [by_checksum[sha] for sha in sorted(needed)]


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


def restore_load_ids(db: duckdb.DuckDBPyConnection) -> None:
    """After the record list's records have been merged into an empty warehouse."""
    restored = count(
        db,
        "UPDATE works SET first_load_id = l.first_load_id, load_id = l.load_id "
        "FROM record_list AS l WHERE l.table_name = 'works' AND l.record_key = works.doi",
    )
    for table in REGISTRY_TABLES.values():
        restored += count(
            db,
            f"UPDATE {table.name} SET load_id = l.load_id FROM record_list AS l "
            f"WHERE l.table_name = '{table.name}' AND l.record_key = {table.key[0]}::VARCHAR",
        )
    if missing := count(db, "SELECT count(*) FROM record_list") - restored:
        raise CrossduckError(
            f"{missing:,} records are not where the journal says. No table changed."
        )
