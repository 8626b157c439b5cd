"""The warehouse as a write will leave it, seen before anything is written."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce

import duckdb

from crossduck.warehouse.patches.patch import Patch, patched
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.tables import STORED_TABLES, Table
from crossduck.warehouse.views import MACROS


class Preview:
    """While it lasts, the name of each stored table stands for its rows after the patches."""

    def __init__(self, db: duckdb.DuckDBPyConnection, blank: Collection[Table]) -> None:
        self.db = db
        self.catalog = identifier(single_value(db, "SELECT current_database()"))
        self.patches: list[Patch] = []
        self._blank = {table.name for table in blank}

    def add(self, patches: Iterable[Patch]) -> None:
        added = [patch for patch in patches if patch]
        self.patches += added
        self.show({patch.table.name: patch.table for patch in added}.values())

    def forget(self, table: Table) -> None:
        """Take back a table's patches, and show it as empty."""
        self.patches = [patch for patch in self.patches if patch.table is not table]
        self._blank.add(table.name)
        self.show([table])

    def recall(self, table: Table) -> None:
        """Take back a table's patches, and show it as it is stored."""
        self.forget(table)
        self._blank.remove(table.name)
        self.show([table])

    def patches_of(self, table: Table) -> list[Patch]:
        return [patch for patch in self.patches if patch.table is table]

    def before(self, table: Table) -> str:
        if table.name in self._blank:
            return f"({table.no_rows})"
        return f"(SELECT {table.column_list} FROM {self.catalog}.{table.name})"

    def arriving(self, table: Table) -> str:
        """The rows that the patches add. Unlike the whole table, they are cheap to read."""
        return f"({reduce(patched, self.patches_of(table), table.no_rows)})"

    def show(self, tables: Iterable[Table]) -> None:
        for table in tables:
            rows = reduce(patched, self.patches_of(table), f"FROM {self.before(table)}")
            self.db.execute(f"CREATE OR REPLACE VIEW preview.{table.name} AS {rows}")

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Names stand for the tables as they are stored."""
        self.db.execute(f"USE {self.catalog}")
        yield
        self.db.execute("USE preview")


@contextmanager
def previewing(
    db: duckdb.DuckDBPyConnection, patches: Iterable[Patch], blank: Collection[Table] = ()
) -> Iterator[Preview]:
    """Of the database that is in use. The tables in `blank` are taken to be empty before."""
    preview = Preview(db, blank)
    preview.patches = [patch for patch in patches if patch]
    db.execute("ATTACH ':memory:' AS preview; USE preview; CREATE SCHEMA ops")
    try:
        preview.show(STORED_TABLES)
        for macro in MACROS:
            db.execute(macro.sql)
        yield preview
    finally:
        db.execute(f"USE {preview.catalog}; DETACH preview")
