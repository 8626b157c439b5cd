"""A large load is built in a draft file, which takes the warehouse's name once the gate has passed.

As shards finish, the rows of their work tables move into the draft's tables draft_<name>, a batch
to a commit. Each row keeps its shard's number until the merge has settled which versions stay.
"""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import duckdb
from msgspec.structs import replace

from crossduck.core.home import Home
from crossduck.warehouse.merge.shard_files import (
    DRAFT,
    Shard,
    finished_shard,
    parquet_scan,
    save_result,
)
from crossduck.warehouse.queries import single_value
from crossduck.warehouse.sqltext import identifier, literal
from crossduck.warehouse.storage.schema import column_definitions, create_tables
from crossduck.warehouse.storage.writing import attached, on_its_disk, remove_database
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
    with attached(db, draft_path(home), DRAFT):
        db.execute("CREATE TABLE IF NOT EXISTS drafted (shard BIGINT, table_name VARCHAR)")
        for table in tables:
            _create_table(db, TABLES[table])
        # DuckDB gives a batch of less than a row group to one thread, so tables go side by side.
        with ThreadPoolExecutor(single_value(db, "SELECT current_setting('threads')")) as pool:
            list(pool.map(partial(_move_table, db, shards), tables))
    return [_without(shard, tables) for shard in shards]


def _move_table(db: duckdb.DuckDBPyConnection, shards: Sequence[Shard], table: str) -> None:
    with db.cursor() as own:
        own.execute(f"USE {DRAFT}; SET enable_progress_bar = false; BEGIN")
        held = set(own.execute("FROM drafted WHERE table_name = ?", [table]).fetchall())
        if due := [s for s in shards if table in s.file_sizes and (s.number, table) not in held]:
            own.execute(f"INSERT INTO draft_{table} BY NAME FROM {parquet_scan(due, table)}")
            numbers = [shard.number for shard in due]
            own.execute("INSERT INTO drafted SELECT unnest(?::BIGINT[]), ?", [numbers, table])
        own.commit()


def is_backed(db: duckdb.DuckDBPyConnection, home: Home, shards: Sequence[Shard]) -> bool:
    """Whether the draft holds all that these shards say has moved there."""
    try:
        attach_draft(db, home)
        held = set(db.execute(f"SELECT shard, table_name FROM {DRAFT}.drafted").fetchall())
    except (duckdb.IOException, duckdb.CatalogException):
        return False
    return all((shard.number, table) in held for shard in shards for table in shard.drafted)


def attach_draft(db: duckdb.DuckDBPyConnection, home: Home) -> None:
    db.execute(f"ATTACH {literal(draft_path(home))} AS {DRAFT} (TYPE duckdb, READ_ONLY)")


def drafted_shards(home: Home) -> list[Shard]:
    found = map(finished_shard, home.shards.iterdir())
    return [shard for shard in found if shard and shard.drafted]


def discard_draft(home: Home) -> None:
    """With the shards that are nothing without it."""
    for shard in drafted_shards(home):
        shutil.rmtree(shard.folder)
    remove_database(draft_path(home))


def promote_tables(
    db: duckdb.DuckDBPyConnection, wanted: str, whole: list[int], load_id: int
) -> None:
    """In the draft, beside a copy of the warehouse: each draft table takes its table's place.

    `wanted` is a relation of the works to keep, and `whole` the shards of which it has every work.
    """
    for table in WORK_TABLES:
        name, draft = table.name, f"draft_{table.name}"
        _create_table(db, table)
        db.execute(
            f"DELETE FROM {draft} AS d WHERE shard NOT IN (SELECT unnest(?::BIGINT[])) AND NOT "
            f"EXISTS (FROM {wanted} AS w WHERE w.shard = d.shard AND w.doi = d.doi)",
            [whole],
        )
        db.execute(f"ALTER TABLE {draft} DROP shard")
        if table.parent is None:
            # Unlike an update, this writes the column anew, in bounded memory.
            for column in ("first_load_id", "load_id"):
                db.execute(f"ALTER TABLE {draft} ALTER {column} TYPE INTEGER USING {load_id}")
            db.execute(
                f"UPDATE {draft} AS d SET first_load_id = w.first_load_id FROM {wanted} AS w "
                "WHERE w.doi = d.doi AND w.first_load_id IS NOT NULL"
            )
        # What a user has added to the table stays.
        for column, kind, *_ in db.execute(f"DESCRIBE {name}").fetchall():
            if column not in table.column_names:
                db.execute(f"ALTER TABLE {draft} ADD {identifier(column)} {kind}")
        indexes = db.execute(_INDEXES, [name]).fetchall()
        db.execute(f"INSERT INTO {draft} BY NAME FROM {name}; DROP TABLE {name}")
        db.execute(f"ALTER TABLE {draft} RENAME TO {name}")
        for (statement,) in indexes:
            db.execute(statement)
    db.execute("DROP TABLE drafted")
    create_tables(db)


_INDEXES = """
    SELECT sql FROM duckdb_indexes()
    WHERE database_name = current_database() AND schema_name = 'main' AND table_name = ?
"""


def _create_table(db: duckdb.DuckDBPyConnection, table: Table) -> None:
    columns = f"{column_definitions(table)}, shard BIGINT"
    db.execute(f"CREATE TABLE IF NOT EXISTS draft_{table.name} ({columns})")


def _without(shard: Shard, tables: Sequence[str]) -> Shard:
    if not (moved := [table for table in tables if table in shard.file_sizes]):
        return shard
    sizes = {name: size for name, size in shard.file_sizes.items() if name not in moved}
    lighter = replace(shard, file_sizes=sizes, drafted=[*shard.drafted, *moved])
    save_result(lighter)
    for table in moved:
        Path(shard.folder, f"{table}.parquet").unlink(missing_ok=True)
    return lighter
