"""An export as Parquet that polars, pandas and DuckDB read alike."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from crossduck.core.durable import flush_to_disk
from crossduck.outputs.export.computed_views import read_from
from crossduck.outputs.export.job import ExportedFile, ExportJob
from crossduck.outputs.export.plan import Resource
from crossduck.outputs.export.request import PARTITION_KEY
from crossduck.warehouse.queries import count, memory_limit_bytes
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.tables import Table
from crossduck.warehouse.tables.declaration import TEXT
from crossduck.warehouse.views import VIEWS

# Without these hints pandas turns integers with a null into floats, and booleans into objects.
_PANDAS_TYPES = {
    "TINYINT": ("int8", "Int8"),
    "SMALLINT": ("int16", "Int16"),
    "INTEGER": ("int32", "Int32"),
    "BIGINT": ("int64", "Int64"),
    "UBIGINT": ("uint64", "UInt64"),
    "BOOLEAN": ("bool", "boolean"),
    "DATE": ("date", "date32[day][pyarrow]"),
}
# The only type into which pandas reads a partition key that is sometimes null.
_PANDAS_PARTITION_TYPE = ("int32", "int32[pyarrow]")
# Large row groups compress better, but each thread buffers one, and no column of it can spill.
_SMALL_GROUP_ROWS = 32_768
_LARGE_GROUP_ROWS = 122_880
_MOST_COLUMN_BYTES = 60 << 20
_BYTES_PER_CELL = 16
_VECTOR_ROWS = 2048
# A tenth faster than zstd's usual 3, for files that are a fifteenth larger.
_LEVEL = 2


def write_parquet(job: ExportJob) -> list[list[ExportedFile]]:
    def finish(written: dict[Path, int]) -> list[ExportedFile]:
        for path in written:
            flush_to_disk(path)
        return [job.describe(path, rows) for path, rows in sorted(written.items())]

    # While DuckDB writes the next.
    with ThreadPoolExecutor(1) as beside:
        return list(beside.map(finish, (write_resource(job, each) for each in job.resources())))


def write_resource(job: ExportJob, resource: Resource) -> dict[Path, int]:
    """The rows in each of its files."""
    group_rows = _SMALL_GROUP_ROWS
    if resource.is_whole and not resource.is_partitioned and _is_stored(job.db, resource.table):
        group_rows = _fit_row_groups(job.db, resource.table)
    options = (
        f"FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL {_LEVEL}, RETURN_STATS, "
        f"ROW_GROUP_SIZE {group_rows}, KV_METADATA {{pandas: {literal(_pandas_hints(resource))}}}"
    )
    if resource.is_partitioned:
        written = _write_partitions(job.db, resource, job.path_for(resource), options)
    else:
        path = job.path_for(resource, ".parquet")
        written = _copy(job.db, resource.sorted_query, path, options)
        if resource.is_whole and resource.table in VIEWS:
            read_from(job.db, resource.table, path)
    return written


def _is_stored(db: duckdb.DuckDBPyConnection, table: Table) -> bool:
    """Even a table is read through a view while its home awaits an upgrade."""
    query = """
        SELECT count(*) FROM duckdb_tables()
        WHERE database_name = current_database() AND schema_name = 'main' AND table_name = ?"""
    return count(db, query, table.name) > 0


def _fit_row_groups(db: duckdb.DuckDBPyConnection, table: Table) -> int:
    """Their rows, by a sample of the stored text. Memory sets only the threads, not the bytes."""
    texts = [identifier(column.name) for column in table.columns if column.type == TEXT]
    widths = ", ".join(f"avg(coalesce(strlen({name}), 0))" for name in texts)
    [(widest, whole)] = db.execute(f"""
        SELECT coalesce(max(list_max(widths)), 0), coalesce(max(list_sum(widths)), 0) FROM (
            SELECT [{widths}] AS widths FROM {table.name}
            WHERE rowid % {_SMALL_GROUP_ROWS} < 500 GROUP BY rowid // {_LARGE_GROUP_ROWS}
        )""").fetchall()
    vectors = max(int(_MOST_COLUMN_BYTES / (widest + 1)) // _VECTOR_ROWS, 1)
    rows = min(vectors * _VECTOR_ROWS, _LARGE_GROUP_ROWS)
    group_bytes = rows * (whole + _BYTES_PER_CELL * len(table.columns))
    memory = memory_limit_bytes(db)
    threads = min(count(db, "SELECT current_setting('threads')"), int(memory / group_bytes))
    db.execute(f"SET threads = {max(threads, 1)}")
    return rows


def _write_partitions(
    db: duckdb.DuckDBPyConnection, resource: Resource, folder: Path, options: str
) -> dict[Path, int]:
    query = resource.query
    written = _copy(db, resource.sorted_query, folder, f"{options}, PARTITION_BY ({PARTITION_KEY})")
    if not any(path.parent.name[-1].isdigit() for path in written):
        # Readers take the columns from a file and the key's type from a folder's name. When no
        # row has a year, an empty partition gives them both.
        empty = folder / f"{PARTITION_KEY}=2000" / "data_0.parquet"
        empty.parent.mkdir(parents=True)
        no_rows = f"SELECT * EXCLUDE ({PARTITION_KEY}) FROM ({query}) LIMIT 0"
        written |= _copy(db, no_rows, empty, options)
    return written


def _copy(db: duckdb.DuckDBPyConnection, query: str, path: Path, options: str) -> dict[Path, int]:
    statistics = db.execute(f"COPY ({query}) TO {literal(path)} ({options})").fetchall()
    return {Path(file): rows for file, rows, *_ in statistics}


def _pandas_hints(resource: Resource) -> str:
    types = {
        column.name: _PANDAS_TYPES[column.type]
        for column in resource.table.columns
        if column.type in _PANDAS_TYPES
    }
    if resource.is_partitioned:
        types[PARTITION_KEY] = _PANDAS_PARTITION_TYPE
    columns = [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": dtype,
            "metadata": None,
        }
        for name, (kind, dtype) in types.items()
    ]
    return json.dumps({"index_columns": [], "column_indexes": [], "columns": columns})
