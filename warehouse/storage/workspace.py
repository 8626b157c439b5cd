"""A DuckDB to work in, and the database files that are attached to it."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from crossduck.core.errors import CrossduckError, disk_full, is_nearly_full
from crossduck.core.home import Home
from crossduck.core.machine import resources, this_machine
from crossduck.core.memory import explain_lack_of_memory
from crossduck.core.settings import Settings
from crossduck.warehouse.schema.creation import create_warehouse
from crossduck.warehouse.sqltext import literal
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.storage.file_holders import CATALOG
from crossduck.warehouse.storage.interrupts import interruptible
from crossduck.warehouse.tables import STORED_TABLES

# Analysts' R, DBeaver and command-line clients lag behind.
STORAGE_VERSION = "v1.4.0"
_MEGABYTES_PER_THREAD = 448
# What a work takes in a warehouse, and in the `versions` file of a shard.
_STORED_BYTES, _VERSION_BYTES = 3000, 200


def isolated_database() -> duckdb.DuckDBPyConnection:
    """For a user's SQL on small data: no downloads, and no Python variables as tables."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    return db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")


def database_megabytes(home: Home, settings: Settings, *, is_reader: bool = False) -> int:
    """By default it grows with the number of works that are held or on their way."""
    held = home.database.stat().st_size // _STORED_BYTES if home.database.exists() else 0
    coming = sum(path.stat().st_size for path in home.shards.glob("*/versions.parquet"))
    works = max(held, coming // _VERSION_BYTES)
    return resources(settings.load, works, is_reader=is_reader).database_megabytes


@contextmanager
def workspace(home: Home, settings: Settings) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty DuckDB under the memory limit, spilling into the home. Needs the home's lock."""
    megabytes = database_megabytes(home, settings)
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{megabytes}MB",
        "threads": max(1, min(this_machine().cores, megabytes // _MEGABYTES_PER_THREAD)),
        "temp_directory": str(home.scratch / uuid.uuid4().hex),
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
        "enable_external_file_cache": False,
        # Compress each row group as it fills, on the thread that filled it.
        "write_buffer_row_group_count": 1,
    }
    with duckdb.connect(config=config) as db, interruptible(db):
        db.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        try:
            yield db
        except duckdb.OutOfMemoryException as error:
            if is_nearly_full(home.root):
                raise disk_full(f"no room for temporary files in {home.root}") from None
            # Under a low ulimit, the system may have refused before DuckDB's own limit did.
            raise explain_lack_of_memory(error) or CrossduckError(
                f"The merge needs more than {megabytes} MB. No table changed. Raise "
                "load.database_megabytes in the settings, see that the disk has room, and run "
                "again."
            ) from None


@contextmanager
def attached(db: duckdb.DuckDBPyConnection, path: Path, name: str) -> Iterator[None]:
    """Make the file at `path` the default database. An open transaction is lost on the way out."""
    db.execute(f"ATTACH {literal(path)} AS {name} (STORAGE_VERSION '{STORAGE_VERSION}')")
    with in_use(db, name):
        yield


def create_database(db: duckdb.DuckDBPyConnection, path: Path) -> None:
    with attached(db, path, "fresh"):
        db.begin()
        create_warehouse(db)
        db.commit()


@contextmanager
def readable(db: duckdb.DuckDBPyConnection, path: Path, name: str) -> Iterator[None]:
    db.execute(f"ATTACH {literal(path)} AS {name} (TYPE duckdb, READ_ONLY)")
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            db.execute(f"DETACH {name}")


@contextmanager
def beside_warehouse(db: duckdb.DuckDBPyConnection, home: Home | None) -> Iterator[None]:
    """Make the warehouse, read-only, the default database; an empty one when there is none."""
    with ExitStack() as stack:
        if home and home.database.exists():
            # An open reader has waited for any writer, and keeps the next one out.
            stack.enter_context(reading(home))
            db.execute(f"ATTACH {literal(home.database)} AS {CATALOG} (TYPE duckdb, READ_ONLY)")
        else:
            db.execute(f"ATTACH ':memory:' AS {CATALOG}; CREATE SCHEMA {CATALOG}.ops")
            for table in STORED_TABLES:
                db.execute(f"CREATE VIEW {CATALOG}.{table.name} AS {table.no_rows}")
        with in_use(db, CATALOG):
            yield


@contextmanager
def in_use(db: duckdb.DuckDBPyConnection, name: str) -> Iterator[None]:
    """Make an attached database the default one, and detach it afterwards."""
    db.execute(f"USE {name}")
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):
            db.rollback()
        with suppress(duckdb.Error):
            db.execute(f"USE memory; DETACH {name}")
        raise
    db.execute(f"USE memory; DETACH {name}")
