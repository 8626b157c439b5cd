"""Running a watch's query, and finding the rows that it did not give the last time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from msgspec.structs import replace

from crossduck.core.durable import flush_to_disk
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.outputs.notify.watch_state import (
    WatchState,
    news_file,
    read_state,
    save_state,
    watch_folder,
)
from crossduck.outputs.notify.wording import MOST_ROWS, news_message
from crossduck.warehouse.history.journal import require_database
from crossduck.warehouse.merge.shard_files import read_parquet
from crossduck.warehouse.queries import write_parquet
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.storage.snapshot import snapshot
from crossduck.warehouse.storage.workspace import create_database, isolated_database
from crossduck.warehouse.user_query import checked_query, distinct_names


def has_baseline(home: Home, name: str, query: str, state: WatchState) -> bool:
    """A query that is changed because it broke is still the same watch, with news to catch up."""
    is_same = state.query == query or state.query_problem is not None
    return is_same and (watch_folder(home, name) / str(state.seen)).exists()


def look(home: Home, name: str, query: str) -> int:
    """Put a message of the new rows in the outbox, and count them. A first look finds none."""
    state, folder = read_state(home, name), watch_folder(home, name)
    seen = folder / str(state.seen)
    # The two take turns, so that the last result stands until the state names the next.
    result = folder / ("seen-b.parquet" if state.seen == "seen-a.parquet" else "seen-a.parquet")
    folder.mkdir(parents=True, exist_ok=True)
    with _warehouse(home) as db:
        _write_result(db, query, result)
        new = 0
        if has_baseline(home, name, query, state):
            new = _note_news(db, home, name, state, result, seen)
    now = datetime.now(UTC)
    state = replace(state, query=query, seen=result.name, checked_at=now, query_problem=None)
    save_state(home, name, state)
    seen.unlink(missing_ok=True)
    return new


@contextmanager
def _warehouse(home: Home) -> Iterator[duckdb.DuckDBPyConnection]:
    """Before the first load, an empty one stands in."""
    require_database(home)
    with TemporaryDirectory() as folder:
        if not home.database.exists():
            home = Home(Path(folder))
            with isolated_database() as db:
                create_database(db, home.database)
        with snapshot(home, capped=True) as db:
            yield db


def _write_result(db: duckdb.DuckDBPyConnection, query: str, target: Path) -> None:
    """As text, which every type has, and which compares the same in every version."""
    statements = db.extract_statements(query.encode(errors="replace").decode())
    if any(each.type.name in ("CALL", "PRAGMA", "EXPLAIN") for each in statements):
        raise CrossduckError("A watch is a query that gives rows. Give a SELECT.")
    checked = checked_query(db, query)
    columns = ", ".join(
        f"#{place}::VARCHAR{'[]' if kind.endswith('[]') else ''} AS {identifier(name)}"
        for place, (name, kind) in enumerate(
            zip(distinct_names(checked.names), checked.types, strict=True), 1
        )
    )
    write_parquet(db, f"SELECT {columns} FROM {checked.source}", target)
    flush_to_disk(target)


def _note_news(
    db: duckdb.DuckDBPyConnection,
    home: Home,
    name: str,
    state: WatchState,
    result: Path,
    seen: Path,
) -> int:
    names, earlier = (db.sql(f"FROM {read_parquet([file])}").columns for file in (result, seen))
    # A column that an upgrade adds to `SELECT *` makes no row new.
    same = " AND ".join(
        f"new.{column}::VARCHAR IS NOT DISTINCT FROM old.{column}::VARCHAR"
        for column in map(identifier, filter(earlier.__contains__, names))
    )
    if not same:
        return 0
    columns, place = ", ".join(map(identifier, names)), identifier("_".join([*names, "place"]))
    news = news_file(home, name, state.messages + 1)
    total = write_parquet(
        db,
        f"""
        SELECT {columns}
        FROM (SELECT *, row_number() OVER () AS {place} FROM {read_parquet([result])}) AS new
        ANTI JOIN {read_parquet([seen])} AS old ON {same}
        GROUP BY ALL ORDER BY min({place})
        """,
        news,
    )
    if not total:
        news.unlink()
        return 0
    flush_to_disk(news)
    rows = db.execute(f"FROM {read_parquet([news])} LIMIT {MOST_ROWS}").fetchall()
    state.messages += 1
    state.outbox.append(news_message(home, name, state.messages, names, rows, total))
    return total
