"""What the report's page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crossduck.outputs.report.charts import Rows, Spec, ranked_bars

NO_WORKS = "No work is loaded."
# How many rows a ranking shows.
TOP = 10


@dataclass(frozen=True)
class Figure:
    name: str
    value: int
    note: str


@dataclass(frozen=True)
class Panel:
    title: str
    # What is counted, and out of how many.
    note: str
    when_empty: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    chart: Spec | None = None
    is_wide: bool = False

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int) for row in self.rows)


def ranking(
    title: str, note: str, when_empty: str, columns: tuple[str, str, str], rows: Rows
) -> Panel:
    """`columns` names each row's label, detail and value."""
    table = [(row["label"], row["detail"], row["value"]) for row in rows]
    chart = ranked_bars(rows, columns) if rows else None
    return Panel(title, note, when_empty, columns, table, chart)


def share(part: int, whole: int) -> str:
    """Never rounds a few to none, or most to all."""
    if not whole:
        return "none"
    if 0 < part < whole and not 0.001 <= part / whole <= 0.999:
        return "under 0.1%" if 2 * part < whole else "over 99.9%"
    return f"{part / whole:.1%}"
