"""Works that have become aliases keep their rows in ops.set_aside, and still meet new versions."""

from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.works import WORKS


def set_aside_rows(table: Table) -> str:
    """A relation of the rows that were in that table."""
    return f"({table.from_json} FROM ops.set_aside WHERE table_name = '{table.name}')"


def as_set_aside(table: Table, rows: str) -> str:
    return f"SELECT doi, '{table.name}' AS table_name, to_json(r)::VARCHAR AS content FROM {rows} r"


# Every work that has a version in the warehouse.
HELD_WORKS = f"""(
    SELECT {WORKS.column_list}, false AS is_set_aside FROM works
    UNION ALL SELECT *, true FROM {set_aside_rows(WORKS)}
)"""
