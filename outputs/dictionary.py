"""Prints docs/data-dictionary.md from the declarations."""

import sys
from collections.abc import Iterator, Sequence

from crossduck.warehouse.tables import DATA_TABLES, DERIVED_TABLES, OPS_TABLES, Column, Table
from crossduck.warehouse.tables.works import REDUNDANT_PATHS
from crossduck.warehouse.views import MACROS, VIEWS, Macro

_INTRODUCTION = """\
# Data dictionary

Generated from the declarations in `warehouse/` by `make docs`. The descriptions are also DuckDB
comments and part of each export's manifest.

- `doi` is in lower case and joins to `works`. `position` counts from 1 in deposited order.
- Tables hold what was deposited, repeats included. Views hold the tidy answer.
- Unknown is null, never `''` or 0. Timestamps are UTC.
- A `_raw` column keeps the deposited value where cleaning changed it, and is otherwise null.
- A source is a path in Crossref's JSON, below the path that the table's rows come from. `[]` is
  each entry of a list and `*` is any key. A column without a source is derived.
"""
_SECTIONS: dict[str, Sequence[Table | Macro]] = {
    "Tables": (*DATA_TABLES, *DERIVED_TABLES),
    "Views": VIEWS,
    "Macros": MACROS,
    "Bookkeeping": OPS_TABLES,
}


def data_dictionary() -> str:
    lines = [_INTRODUCTION]
    for heading, tables in _SECTIONS.items():
        # GitHub drops the dot of ops.loads from the heading's anchor.
        links = ", ".join(f"[{table.name}](#{table.name.replace('.', '')})" for table in tables)
        lines += [f"**{heading}:** {links}", ""]
    for heading, tables in _SECTIONS.items():
        lines += [f"## {heading}", ""]
        for table in tables:
            lines += _macro_lines(table) if isinstance(table, Macro) else _table_lines(table)
    lines += ["## Paths without a column", "", "These are known, and kept in `raw/` only.", ""]
    lines += [_row("Path", "Why"), _row("---", "---")]
    lines += [_row(_paths(path), _prose(reason)) for path, reason in REDUNDANT_PATHS.items()]
    return "\n".join(lines) + "\n"


def _table_lines(table: Table) -> Iterator[str]:
    facts = [f"Key: {_code(*table.key)}."]
    if table.parent:
        facts.append(f"Each row belongs to a row of {_code(table.parent)}.")
    if any(table.roots):
        facts.append(f"Rows come from {_code(*table.roots)}.")
    yield from (f"### {table.name}", "", _prose(table.description), "", " ".join(facts), "")
    yield from _column_lines(table.columns)


def _macro_lines(macro: Macro) -> Iterator[str]:
    call = _code(f"{macro.name}({macro.parameters})")
    yield from (f"### {macro.name}", "", call, "", _prose(macro.description), "")
    if macro.columns:
        yield from _column_lines(macro.columns)


def _column_lines(columns: Sequence[Column]) -> Iterator[str]:
    width = 4 if any(column.source for column in columns) else 3
    yield _row(*["Column", "Type", "Description", "Source"][:width])
    yield _row(*["---"] * width)
    for column in columns:
        yield _row(*_cells(column)[:width])
    yield ""


def _cells(column: Column) -> list[str]:
    return [
        _code(column.name),
        _code(column.type),
        _prose(column.description),
        _paths(column.source),
    ]


def _paths(source: str) -> str:
    """Without the JSON types that the decoder reads from them."""
    return _code(*(path.partition(":")[0] for path in source.split()))


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _prose(text: str) -> str:
    return text.replace("<", "&lt;").replace("|", "\\|").replace("*", "\\*")


def _row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


if __name__ == "__main__":
    sys.stdout.buffer.write(data_dictionary().encode())
