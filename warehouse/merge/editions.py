"""Registries that are published whole: which file of a load may replace the table."""

from dataclasses import dataclass
from typing import Any

import duckdb

from crossduck.warehouse.history.recording import insert_rows
from crossduck.warehouse.queries import count, single_value
from crossduck.warehouse.tables import Table

# An edition holds this share of the keys of the one before.
_NEARLY_ALL = 0.99


@dataclass(frozen=True, order=True)
class _File:
    # Undated ones come first.
    edition: tuple[bool, Any]
    file_position: int
    member: str
    size: int
    # How many of its keys the rows that it was compared with have too.
    shared: int


def with_standing(db: duckdb.DuckDBPyConnection, table: Table, rows: str, *, repeats: bool) -> str:
    """A query for a load's `rows`, each with the standing of its file or archive member.

    whole: it has nearly all the held keys and is not older, so the keys that it lacks go.
    outdated: an earlier edition, which would bring back what has been taken back since.
    part: any other. It adds and replaces rows.
    """
    if not table.edition:
        return f"SELECT *, 'part' AS standing FROM {rows}"
    files = _files(db, table, rows, table.name)
    size = count(db, f"SELECT count(*) FROM {table.name}")
    newest = _dated(single_value(db, f"SELECT max({table.edition}) FROM {table.name}"))
    largest = max(file.size for file in files)
    whole = max(
        (
            file
            for file in files
            if file.shared >= _NEARLY_ALL * size
            and 2 * file.size > largest
            and not (size and _is_older(file, newest, repeats))
        ),
        default=None,
    )
    if whole:
        place = f"file_position = {whole.file_position} AND member = $1"
        files = _files(db, table, rows, f"(FROM {rows} WHERE {place})", whole.member)
    size, edition = (whole.size, whole.edition) if whole else (size, _held_edition(db, table))

    def standing(file: _File) -> str:
        if whole and (file.file_position, file.member) == (whole.file_position, whole.member):
            return "whole"
        is_edition = file.shared >= _NEARLY_ALL * file.size and 2 * file.size > size
        return "outdated" if is_edition and _is_older(file, edition, repeats) else "part"

    standings = f"standings_{table.name}"
    db.execute(
        f"CREATE OR REPLACE TEMP TABLE {standings} "
        "(file_position INTEGER, member VARCHAR, standing VARCHAR)"
    )
    judged = [
        {"file_position": file.file_position, "member": file.member, "standing": standing(file)}
        for file in files
    ]
    insert_rows(db, standings, judged)
    return f"FROM {rows} JOIN {standings} USING (file_position, member)"


def files_by_standing(db: duckdb.DuckDBPyConnection, table: Table) -> dict[str, int]:
    query = f"SELECT standing, count(*) FROM standings_{table.name} GROUP BY ALL"
    return dict(db.execute(query).fetchall()) if table.edition else {}


def _files(
    db: duckdb.DuckDBPyConnection, table: Table, rows: str, others: str, *parameters: object
) -> list[_File]:
    (key,) = table.key
    query = f"""
        SELECT max({table.edition}), file_position, member, count(DISTINCT {key}),
            count(DISTINCT {key}) FILTER ({key} IN (SELECT {key} FROM {others}))
        FROM {rows} GROUP BY ALL
    """
    found = db.execute(query, parameters).fetchall()
    return [_File(_dated(edition), *rest) for edition, *rest in found]


def _held_edition(db: duckdb.DuckDBPyConnection, table: Table) -> tuple[bool, Any]:
    """That of the file which gave most rows. A single later record does not move it."""
    query = f"""
        SELECT max({table.edition}) FROM {table.name} JOIN ops.registry_sources
            ON table_name = '{table.name}' AND record_key = {table.key[0]}::VARCHAR
        GROUP BY raw_sha256, member ORDER BY count(*) DESC, 1 DESC LIMIT 1
    """
    return _dated(next((edition for (edition,) in db.execute(query).fetchall()), None))


def _is_older(file: _File, edition: tuple[bool, Any], repeats: bool) -> bool:
    return file.edition < edition or (repeats and file.edition == edition)


def _dated(edition: Any) -> tuple[bool, Any]:
    return (False, 0) if edition is None else (True, edition)
