"""Which tables an edit touched, for works whose rows were written in format 1.

Those have no table_hashes, and their text was cleaned less. So the rows themselves are compared,
and a value that only the cleaning has changed counts as the same.
"""

from collections.abc import Callable

import duckdb
from duckdb.func import SPECIAL

from crossduck.warehouse.queries import count
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import TABLES, Column, Table
from crossduck.warehouse.tables.declaration import TEXT, TEXTS
from crossduck.warehouse.tables.first_columns import FIRST_COLUMNS

NO_EDITS = "SELECT NULL::VARCHAR AS doi, NULL::VARCHAR[] AS tables LIMIT 0"
# These are inferred from the assertions, by rules that have changed.
_TABLES = [TABLES[name] for name in FIRST_COLUMNS if name != "work_history"]
_INFERRED = "category"
_AMONG = "WHERE doi IN (FROM older_works)"


def note_rows(db: duckdb.DuckDBPyConnection, works: str) -> bool:
    """Before the change. Tells whether there are any."""
    if not count(db, f"CREATE OR REPLACE TEMP TABLE older_works AS SELECT doi FROM {works}"):
        return False
    for table in _TABLES:
        db.execute(f"CREATE OR REPLACE TEMP TABLE older_{table.name}_rows AS {_rows(table)}")
    return True


def edited_tables(db: duckdb.DuckDBPyConnection, clean: Callable[[str], str | None]) -> str:
    """After it: a query for doi and tables."""
    db.create_function("cleaned", clean, [TEXT], TEXT, null_handling=SPECIAL)
    db.execute("CREATE OR REPLACE TEMP TABLE older_edits (doi VARCHAR, name VARCHAR)")
    for table in _TABLES:
        compared = set(FIRST_COLUMNS[table.name]) - {*table.key, _INFERRED}
        same = " AND ".join(
            _is_same(table, column)
            for column in table.columns
            if column.name in compared and not column.name.endswith("_raw")
        )
        db.execute(
            f"""
            INSERT INTO older_edits SELECT DISTINCT doi, '{table.name}'
            FROM older_{table.name}_rows AS old
            FULL JOIN ({_rows(table)}) AS new USING ({", ".join(table.key)})
            WHERE old.doi IS NULL OR new.doi IS NULL OR NOT ({same});
            DROP TABLE older_{table.name}_rows
            """
        )
    db.remove_function("cleaned")
    return "SELECT doi, list_sort(list(name), 'ASC') AS tables FROM older_edits GROUP BY doi"


def _rows(table: Table) -> str:
    return f"FROM {table.name} {_AMONG}"


def _is_same(table: Table, column: Column) -> str:
    old, new = (f"{side}.{identifier(column.name)}" for side in ("old", "new"))
    if (raw := f"{column.name}_raw") in table.column_names:
        was, now = (
            rf"regexp_replace(coalesce({side}.{raw}, {value}::VARCHAR), '[\s\pZ]', '', 'g')"
            for side, value in (("old", old), ("new", new))
        )
        otherwise = f"{was} IS NOT DISTINCT FROM {now}"
    elif column.type == TEXT:
        # Format 1 trimmed the no-break space that is the second half of a garbled à.
        otherwise = " OR ".join(
            f"cleaned(concat({old}, {end})) IS NOT DISTINCT FROM {new}"
            for end in ("''", "chr(160)")
        )
    elif column.type == TEXTS:
        otherwise = f"list_transform({old}, lambda t: cleaned(coalesce(t, ''))) = {new}"
    else:
        otherwise = "false"
    return f"CASE WHEN {old} IS NOT DISTINCT FROM {new} THEN true ELSE ({otherwise}) IS true END"
