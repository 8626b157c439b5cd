"""The child process that runs a Prefect server on a socket that it inherits.

It prints one line when it is ready, and stops when its standard input yields a byte or ends,
which is also what the death of its parent looks like.
"""

import asyncio
import gc
import os
import signal
import socket
import sqlite3
import sys
import threading
import time
import zlib
from contextlib import closing
from pathlib import Path

_STOP_SECONDS = 10
_BUSY_ROUTES = {"/flows", "/flow_runs", "/logs", "/artifacts", "/events", "/admin"}
# Checking a longer history on every start would cost more than the rest of the start.
_CHECKED_BYTES = 64 << 20


def main(listener: int, with_ui: bool) -> None:
    # A service manager signals every process; the parent still needs us to record its last run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ready, stop = threading.Event(), threading.Event()
    threading.Thread(target=_watch_parent, args=(ready, stop), daemon=True).start()
    # Starting up makes many objects and next to no garbage.
    gc.disable()
    _prepare_database(Path("prefect.db"))
    asyncio.run(_serve(socket.socket(fileno=listener), with_ui, ready, stop))


def _watch_parent(ready: threading.Event, stop: threading.Event) -> None:
    os.read(0, 1)
    stop.set()
    if ready.is_set():
        time.sleep(_STOP_SECONDS)
    os._exit(0)


def _prepare_database(path: Path) -> None:
    """Migrate once for each version of Prefect. It holds only run history, so damage resets it."""
    import prefect

    wanted = zlib.crc32(prefect.__version__.encode()) >> 1
    found = _read_stamp(path)
    if found == wanted:
        return
    from prefect.server.database import provide_database_interface

    if found:
        _write_stamp(path, 0)
        try:
            asyncio.run(provide_database_interface().create_db())
        except Exception:  # Such as the history of a newer Prefect.
            os.execv(sys.executable, sys.orig_argv)
    else:
        for suffix in ("", "-wal", "-shm", "-journal"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        asyncio.run(provide_database_interface().create_db())
    _write_stamp(path, wanted)


def _read_stamp(path: Path) -> int:
    """0 for a database that is new, damaged, or was left in the middle of a migration."""
    try:
        with closing(sqlite3.connect(path)) as db:
            stamp: int = db.execute("PRAGMA user_version").fetchone()[0]
            if path.stat().st_size > _CHECKED_BYTES:
                return stamp
            return stamp if db.execute("PRAGMA quick_check").fetchone() == ("ok",) else 0
    except sqlite3.DatabaseError:
        return 0


def _write_stamp(path: Path, stamp: int) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {stamp}")


async def _serve(
    listener: socket.socket, with_ui: bool, ready: threading.Event, stop: threading.Event
) -> None:
    import uvicorn
    from prefect.server.api import collections
    from prefect.server.api import server as api

    # Without an address on GitHub for its catalogues, the server uses the copies that it ships.
    collections.KNOWN_VIEWS.update(dict.fromkeys(collections.KNOWN_VIEWS, ""))
    if not with_ui:
        # FastAPI prepares every router that it has to look through to find a route.
        api.API_ROUTERS = sorted(api.API_ROUTERS, key=lambda each: each.prefix not in _BUSY_ROUTES)  # type: ignore[assignment]
    app = api.create_app(ephemeral=not with_ui)
    config = uvicorn.Config(app, lifespan="off", log_config=None, access_log=False)
    server = uvicorn.Server(config)
    config.load()
    server.lifespan = config.lifespan_class(config)
    async with app.router.lifespan_context(app):
        await server.startup([listener])
        gc.freeze()
        gc.enable()
        ready.set()
        print("ready", flush=True)
        await asyncio.to_thread(stop.wait)
        await _deliver_queued_events()
    # Leaving the lifespan wrote everything down; unloading the modules would take a second more.
    os._exit(0)


async def _deliver_queued_events() -> None:
    """Task runs arrive as events, and those still in the server's queues would be lost."""
    from prefect.server.utilities.messaging.memory import Topic

    subscriptions = Topic.by_name("events")._subscriptions
    for _ in range(200):
        await asyncio.sleep(0.01)
        if all(subscription._queue.empty() for subscription in subscriptions):
            return


if __name__ == "__main__":
    main(int(sys.argv[1]), with_ui=sys.argv[2] == "ui")
