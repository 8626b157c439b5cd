"""A large load is built in a draft file, which takes the warehouse's name once the gate has passed.

As shards finish, the rows of their work tables move into the draft's, a batch to a commit.
Each row keeps its shard's number until the merge has settled which versions stay.
"""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import duckdb
from msgspec.structs import replace

from crossduck.core.home import Home
from crossduck.warehouse.merge.plan import REWRITTEN, whole_shards
from crossduck.warehouse.merge.shard_files import Shard, finished_shard, parquet_scan, save_result
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.schema.creation import column_definitions, create_warehouse
from crossduck.warehouse.storage.file_swap import on_its_disk, remove_database
from crossduck.warehouse.storage.publishing import SUCCESSOR
from crossduck.warehouse.storage.workspace import attached, readable
from crossduck.warehouse.tables import TABLES, WORK_TABLES, Table


def is_drafted(shards: Sequence[Shard]) -> bool:
    return any(shard.drafted for shard in shards)


def draft_path(home: Home) -> Path:
    return on_its_disk(home, home.shards.with_name("large-load.duckdb"))


def move_to_draft(
    db: duckdb.DuckDBPyConnection, home: Home, shards: Sequence[Shard], tables: Sequence[str]
) -> list[Shard]:
    """Give the shards as they are afterwards. A kill may come at any point."""
    # Joining row groups would write them twice.
    db.execute("SET max_vacuum_tasks = 0")
    with attached(db, draft_path(home), SUCCESSOR):
        db.execute("CREATE SCHEMA IF NOT EXISTS ops")
        db.execute("CREATE TABLE IF NOT EXISTS ops.drafted (shard BIGINT, table_name VARCHAR)")
        for table in tables:
            _create_table(db, TABLES[table])
        # DuckDB gives a batch of less than a row group to one thread, so tables go side by side.
        with ThreadPoolExecutor(single_value(db, "SELECT current_setting('threads')")) as pool:
            list(pool.map(partial(_move_table, db, shards), tables))
    return [_without(shard, tables) for shard in shards]


def _move_table(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], table: str) -> None:
    with db.cursor() as own:
        own.execute(f"USE {SUCCESSOR}; SET enable_progress_bar = false; BEGIN")
        held = set(own.execute("FROM ops.drafted WHERE table_name = ?", [table]).fetchall())
        if due := [s for s in shards if table in s.file_sizes and (s.number, table) not in held]:
            own.execute(f"INSERT INTO {table} BY NAME FROM {parquet_scan(due, table)}")
            numbers = [shard.number for shard in due]
            own.execute("INSERT INTO ops.drafted SELECT unnest(?::BIGINT[]), ?", [numbers, table])
        own.commit()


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
        _create_table(db, table)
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


def _create_table(db: duckdb.DuckDBPyConnection, table: Table) -> None:
    columns = f"{column_definitions(table)}, shard BIGINT"
    db.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({columns})")


def _without(shard: Shard, tables: Sequence[str]) -> Shard:
    if not (moved := [table for table in tables if table in shard.file_sizes]):
        return shard
    sizes = {name: size for name, size in shard.file_sizes.items() if name not in moved}
    lighter = replace(shard, file_sizes=sizes, drafted=[*shard.drafted, *moved])
    save_result(lighter)
    for table in moved:
        Path(shard.folder, f"{table}.parquet").unlink(missing_ok=True)
    return lighter
