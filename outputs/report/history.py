"""The history of loads and checks, which only the report of the whole warehouse has."""

from typing import Any, NamedTuple

import duckdb

from crossduck.core.messages import counted
from crossduck.warehouse.queries import single_value

_RECENT_LOADS = 20
_LOAD_COLUMNS = {
    "Load": "load_id",
    "Started (UTC)": "strftime(started_at, '%Y-%m-%d %H:%M')",
    "Command": "command",
    "Status": "status",
    "Records read": "records_read",
    "New works": "works_new",
    "Changed": "works_changed",
    "Citation count only": "works_citation_count_only",
    "Removed": "coalesce(works_removed, 0)",
    "Quarantined": "records_quarantined",
    "Checks failed": "(SELECT count(*) FROM ops.checks WHERE load_id = l.load_id AND NOT passed)",
}
_FAILED_CHECKS = """
    SELECT
        check_name,
        arg_max(level || CASE WHEN accepted THEN ', accepted' ELSE '' END, load_id),
        arg_max(description, load_id),
        count(*),
        max(load_id),
        arg_max_null(rows_failed, load_id),
        arg_max_null(rows_checked, load_id),
        arg_max_null(example_dois[1], load_id)
    FROM ops.checks WHERE NOT passed
    GROUP BY check_name ORDER BY max(load_id) DESC, 6 DESC, check_name"""


class History(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[tuple[Any, ...]]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int) for row in self.rows)


def loads(db: duckdb.DuckDBPyConnection) -> History:
    rows = db.execute(
        f"SELECT {', '.join(_LOAD_COLUMNS.values())} FROM ops.loads l "
        f"ORDER BY load_id DESC LIMIT {_RECENT_LOADS}"
    ).fetchall()
    total = single_value(db, "SELECT count(*) FROM ops.loads")
    stopped = single_value(
        db, "SELECT count(*) FROM ops.loads WHERE status IN ('blocked', 'failed')"
    )
    note = f"{counted(total, 'load')}, of which {stopped:,} blocked or failed and changed no data."
    if total > len(rows):
        note += f" These are the last {len(rows)}; ops.loads has them all."
    return History("Loads", note, list(_LOAD_COLUMNS), rows)


def failed_checks(db: duckdb.DuckDBPyConnection) -> History:
    checks = single_value(db, "SELECT count(DISTINCT check_name) FROM ops.checks")
    rows = db.execute(_FAILED_CHECKS).fetchall()
    return History(
        "Checks that have failed",
        f"{len(rows):,} of {counted(checks, 'check')} failed at least once. Rows that fail a "
        "check of level warn are still loaded. Row counts are from the last load that failed it.",
        ["Check", "Status", "Expects", "Loads", "Last load", "Rows failed", "Of", "Example"],
        rows,
    )
