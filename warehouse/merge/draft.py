"""A large load is built in a draft file, which takes the warehouse's name once the gate has passed.

A shard's large tables go straight into the draft's. The others wait in files until they make a
batch. Each row keeps its shard's number until the merge has settled which versions stay.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
from msgspec.structs import replace

from crossduck.core.home import Home
from crossduck.warehouse.merge.plan import REWRITTEN, whole_shards
from crossduck.warehouse.merge.shard_files import Shard, finished_shard, parquet_scan, save_result
from crossduck.warehouse.merge.table_hashes import TABLE_NAMES
from crossduck.warehouse.queries import count, memory_limit_bytes
from crossduck.warehouse.schema.creation import column_definitions, create_warehouse
from crossduck.warehouse.storage.file_swap import on_its_disk, remove_database
from crossduck.warehouse.storage.publishing import SUCCESSOR
from crossduck.warehouse.storage.workspace import attached, readable
from crossduck.warehouse.tables import WORK_TABLES

# DuckDB writes less than a row group through its log, and then again.
ROW_GROUP = 122_880
# A row group of works and two of references, as they are before they are compressed.
_ENOUGH_BYTES = 640_000_000


class _OpenDraft(NamedTuple):
    db: duckdb.DuckDBPyConnection
    batch_bytes: float
    # As many as the workspace has memory for.
    threads: int


# By home, those that this process is filling. A Dask worker has none.
_open: dict[Path, _OpenDraft] = {}


def is_drafted(shards: Sequence[Shard]) -> bool:
    return any(shard.drafted for shard in shards)


def draft_path(home: Home) -> Path:
    return on_its_disk(home, home.shards.with_name("large-load.duckdb"))


@contextmanager
def filling(db: duckdb.DuckDBPyConnection, home: Home, batch_bytes: float) -> Iterator[None]:
    """Any thread can add rows to the draft in this block. A kill may come at any point."""
    # Joining row groups would write them twice.
    db.execute("SET max_vacuum_tasks = 0")
    with attached(db, draft_path(home), SUCCESSOR):
        db.begin()
        db.execute("CREATE SCHEMA IF NOT EXISTS ops")
        db.execute("CREATE TABLE IF NOT EXISTS ops.drafted (shard BIGINT, table_name VARCHAR)")
        for table in WORK_TABLES:
            columns = f"{column_definitions(table)}, shard BIGINT"
            db.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({columns})")
        db.commit()
        threads = count(db, "SELECT current_setting('threads')")
        _open[home.root] = _OpenDraft(db, batch_bytes, threads)
        try:
            yield
        finally:
            del _open[home.root]


def leave_room_for_shards(db: duckdb.DuckDBPyConnection) -> None:
    """Each caller inserts on its own thread. DuckDB would keep all it wrote, up to its limit."""
    limit = memory_limit_bytes(db)
    db.execute(
        f"SET threads = 1; SET memory_limit = '{max(limit // 2, min(limit, _ENOUGH_BYTES))}B'"
    )


def is_being_filled(home: Home) -> bool:
    return home.root in _open


def takes(home: Home, table: str, rows: pa.Table) -> bool:
    """Whether a shard's rows make a batch by themselves, and so need not wait in a file."""
    if not is_being_filled(home) or table not in TABLE_NAMES:
        return False
    return len(rows) >= ROW_GROUP or rows.get_total_buffer_size() > _open[home.root].batch_bytes


def add_rows(home: Home, shard: int, table: str, rows: pa.Table) -> None:
    with _open[home.root].db.cursor() as own:
        own.register("given", rows)
        _insert(own, table, [shard], lambda _: "given")


def move_files(home: Home, shards: Sequence[Shard], tables: Sequence[str]) -> list[Shard]:
    """Give the shards as they are afterwards."""
    db, _, threads = _open[home.root]

    def move(table: str) -> None:
        having = {shard.number: shard for shard in shards if table in shard.file_sizes}
        with db.cursor() as own:
            _insert(
                own, table, [*having], lambda due: parquet_scan(map(having.__getitem__, due), table)
            )

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(move, tables))
    return [_without(shard, tables) for shard in shards]


def _insert(
    db: duckdb.DuckDBPyConnection,
    table: str,
    shards: Sequence[int],
    rows_of: Callable[[list[int]], str | None],
) -> None:
    """Only of those shards whose rows an earlier try has not left there."""
    db.execute(f"USE {SUCCESSOR}; SET enable_progress_bar = false; BEGIN")
    held = set(db.execute("FROM ops.drafted WHERE table_name = ?", [table]).fetchall())
    if due := [number for number in shards if (number, table) not in held]:
        db.execute(f"INSERT INTO {table} BY NAME FROM {rows_of(due)}")
        db.execute("INSERT INTO ops.drafted SELECT unnest(?::BIGINT[]), ?", [due, table])
    db.commit()


def is_backed(db: duckdb.DuckDBPyConnection, home: Home, shards: Sequence[Shard]) -> bool:
    """Whether the draft holds all that these shards say has moved there."""
    try:
        with beside_draft(db, home, shards):
            held = set(db.execute(f"FROM {SUCCESSOR}.ops.drafted").fetchall())
    except (duckdb.IOException, duckdb.CatalogException):
        return False
    return all((shard.number, table) in held for shard in shards for table in shard.drafted)


def beside_draft(
    db: duckdb.DuckDBPyConnection, home: Home, shards: Sequence[Shard]
) -> AbstractContextManager[None]:
    """Lets table_scan read these shards' rows."""
    return readable(db, draft_path(home), SUCCESSOR) if is_drafted(shards) else nullcontext()


def drafted_shards(home: Home) -> list[Shard]:
    found = map(finished_shard, home.shards.iterdir())
    return [shard for shard in found if shard and shard.drafted]


def discard_draft(home: Home) -> None:
    """With the shards that are nothing without it."""
    for shard in drafted_shards(home):
        shutil.rmtree(shard.folder)
    remove_database(draft_path(home))


def promote_draft(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], load_id: int) -> None:
    """In the draft: its tables lose the versions that lost, and become those of a warehouse."""
    whole = [shard.number for shard in whole_shards(db, shards)]
    for table in WORK_TABLES:
        db.execute(
            f"DELETE FROM {table.name} AS d WHERE shard NOT IN (SELECT unnest(?::BIGINT[])) "
            f"AND NOT EXISTS (FROM {REWRITTEN} AS w WHERE w.shard = d.shard AND w.doi = d.doi)",
            [whole],
        )
        db.execute(f"ALTER TABLE {table.name} DROP shard")
    # Unlike an update, this writes the column anew, in bounded memory.
    for column in ("first_load_id", "load_id"):
        db.execute(f"ALTER TABLE works ALTER {column} TYPE INTEGER USING {load_id}")
    db.execute("DROP TABLE ops.drafted")
    create_warehouse(db)
    db.execute(
        f"UPDATE works AS d SET first_load_id = w.first_load_id FROM {REWRITTEN} AS w "
        "WHERE w.doi = d.doi AND w.first_load_id IS NOT NULL"
    )


def _without(shard: Shard, tables: Sequence[str]) -> Shard:
    if not (moved := [table for table in tables if table in shard.file_sizes]):
        return shard
    sizes = {name: size for name, size in shard.file_sizes.items() if name not in moved}
    lighter = replace(shard, file_sizes=sizes, drafted=[*shard.drafted, *moved])
    save_result(lighter)
    for table in moved:
        Path(shard.folder, f"{table}.parquet").unlink(missing_ok=True)
    return lighter
