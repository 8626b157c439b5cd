"""Everything the warehouse knows about one DOI."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from crossduck.core.errors import CrossduckError
from crossduck.warehouse.queries import records
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import DATA_TABLES

Row = dict[str, Any]

_BY_ALIAS = """
    FROM works WHERE doi IN (
        SELECT doi FROM work_aliases WHERE alias = $1
        UNION ALL
        SELECT resolved_doi FROM ops.lookups WHERE kind = 'work' AND doi = $1
    ) ORDER BY indexed_at DESC, doi LIMIT 1"""
# Loads, sorted so that the first is the one which brought the raw file to this work.
_SOURCE = """
    SELECT loads.load_id, loads.command, date_trunc('second', loads.finished_at) AS loaded_at,
        files.name AS file, member, record_number, raw_sha256, files.is_copied
    FROM works JOIN ops.work_sources USING (doi)
    LEFT JOIN ops.raw_files files USING (raw_sha256)
    LEFT JOIN ops.loads loads ON loads.load_id = files.load_id
    WHERE doi = ?
    ORDER BY loads.status = 'loaded' DESC, loads.load_id >= works.load_id DESC, loads.load_id,
        files.position DESC
    LIMIT 1"""

_CHANGES = """
    SELECT * EXCLUDE (doi, status) REPLACE (
        date_trunc('second', loaded_at) AS loaded_at,
        if(change = 'reinstated' AND status IS NULL, 'status dropped', change) AS change
    )
    FROM changes WHERE doi = ? ORDER BY load_id DESC, status IS NULL, change"""


@dataclass(frozen=True)
class WorkRecord:
    work: Row
    # The alias that led to the work, if one did.
    asked_as: str | None
    retraction: Row | None
    # By table; only those with rows.
    children: dict[str, list[Row]]
    source: Row
    # Its rows of the view changes, the latest first.
    changes: list[Row]


def find_work(db: duckdb.DuckDBPyConnection, readings: Sequence[str]) -> WorkRecord:
    """The work that the first of these DOIs names, itself or as an alias."""
    for doi in readings:
        if works := records(db, "FROM works WHERE doi = ?", doi):
            return _record(db, works[0], None)
        if works := records(db, _BY_ALIAS, doi):
            return _record(db, works[0], doi)
    # A notice can be loaded without the work that it is about.
    notice = next(filter(None, (_retraction(db, doi) for doi in readings)), None)
    known = f", but a notice gives its status as {notice['status']}" if notice else ""
    raise CrossduckError(
        f"{readings[0]} is not in the warehouse{known}. Get it with crossduck fetch."
    )


def _record(db: duckdb.DuckDBPyConnection, work: Row, asked_as: str | None) -> WorkRecord:
    doi = work["doi"]
    children = {}
    for table in DATA_TABLES:
        order = ", ".join(map(identifier, table.key))
        query = f"SELECT * EXCLUDE (doi) FROM {table.name} WHERE doi = ? ORDER BY {order}"
        if table.parent and (rows := records(db, query, doi)):
            children[table.name] = rows
    source = next(iter(records(db, _SOURCE, doi)), {})
    return WorkRecord(
        work, asked_as, _retraction(db, doi), children, source, records(db, _CHANGES, doi)
    )


def _retraction(db: duckdb.DuckDBPyConnection, doi: str) -> Row | None:
    return next(
        iter(records(db, "SELECT * EXCLUDE (doi) FROM retractions WHERE doi = ?", doi)), None
    )
