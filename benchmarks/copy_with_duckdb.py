"""A plain COPY of tables to Parquet: python copy_with_duckdb.py DATABASE FOLDER NAME..."""

import sys

import duckdb

database, folder, *names = sys.argv[1:]
with duckdb.connect(database, read_only=True) as db:
    for name in names:
        db.sql(f"FROM {name}").write_parquet(f"{folder}/{name}.parquet", compression="zstd")
