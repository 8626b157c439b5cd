"""An export as Parquet that polars, pandas and DuckDB read alike."""

import json
from pathlib import Path

import duckdb

from crossduck.outputs.export.job import ExportedFile, Job
from crossduck.outputs.export.plan import Resource
from crossduck.outputs.export.request import PARTITION_KEY
from crossduck.warehouse.sqltext import literal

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
# A row group is buffered whole. Works, with their abstracts, are some 20 times wider than links.
_ROW_GROUP_ROWS = 32_768


def write_parquet(job: Job) -> list[list[ExportedFile]]:
    return [write_resource(job, resource) for resource in job.resources()]


def write_resource(job: Job, resource: Resource) -> list[ExportedFile]:
    options = (
        f"FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {_ROW_GROUP_ROWS}, RETURN_STATS, "
        f"KV_METADATA {{pandas: {literal(_pandas_hints(resource))}}}"
    )
    if resource.is_partitioned:
        written = _write_partitions(job.db, resource, job.path_for(resource), options)
    else:
        written = _copy(job.db, resource.sorted_query, job.path_for(resource, ".parquet"), options)
    return [job.describe(path, rows) for path, rows in sorted(written.items())]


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
