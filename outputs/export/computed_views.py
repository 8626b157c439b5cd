"""Computing each view once, though other views build on it and the ledger reads it again."""

from collections.abc import Collection
from pathlib import Path

import duckdb

from crossduck.outputs.export.plan import ChosenWorks
from crossduck.warehouse.sqltext import exact_path, literal
from crossduck.warehouse.tables import Table
from crossduck.warehouse.views import VIEWS


def read_from(db: duckdb.DuckDBPyConnection, view: Table, file: Path) -> None:
    """From now on. A temporary view hides the stored one, from other views too."""
    db.execute(f"CREATE OR REPLACE TEMP VIEW {view.name} AS FROM {parquet_rows(file)}")


def compute_views(
    db: duckdb.DuckDBPyConnection, tables: Collection[Table], everything: ChosenWorks, folder: Path
) -> None:
    for view in VIEWS:
        if view in tables:
            file = folder / f"{view.name}.parquet"
            db.execute(f"COPY ({everything.rows(view)}) TO {literal(file)} (PRESERVE_ORDER false)")
            read_from(db, view, file)


def parquet_rows(file: Path) -> str:
    return f"read_parquet({literal(exact_path(file))}, hive_partitioning = false)"
