"""The child process that runs a Prefect server on a socket that it inherits.

Prefect's own temporary server outlives a killed command, and writes to its terminal.
"""

import asyncio
import gc
import multiprocessing.connection
import os
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import uvicorn

from crossduck.flows.runtime.child import end_with_parent
from crossduck.flows.runtime.doors import guarded
from crossduck.flows.runtime.empty_history import create_history

_DATABASE = Path("prefect.db")
# Checking a longer history on every start would cost more than the rest of the start.
_CHECKED_BYTES = 64 << 20


class _Server(uvicorn.Server):
    def handle_exit(self, *_: object) -> None:
        """A service manager signals every process, but the parent has a last run to record."""


async def main(listener: int, with_ui: bool) -> None:
    def app() -> object:
        made = guarded(create_app(ephemeral=not with_ui))
        gc.freeze()
        gc.enable()
        return made

    def stop() -> None:
        if not is_imported:
            os._exit(0)
        server.should_exit = True

    # Starting makes many lasting objects, which the collector would scan again and again.
    gc.disable()
    server = _Server(uvicorn.Config(app, factory=True, access_log=False))
    is_imported = False
    end_with_parent(stop)
    from prefect.server.api.server import create_app

    if not _DATABASE.exists():
        # The parent may yet find that the user names a server, and then no history is begun.
        multiprocessing.connection.wait([listener])
    is_imported = True
    await _prepare_database()
    await server.serve([socket.socket(fileno=listener)])
    os._exit(0)  # All is written down; unloading the modules would take a second more.


async def _prepare_database() -> None:
    """It holds only run history, so one that is damaged or cannot be migrated is begun anew."""
    from prefect.server.database import provide_database_interface

    existed = _DATABASE.exists()
    try:
        if not existed:
            create_history(_DATABASE)
        with closing(sqlite3.connect(_DATABASE)) as db:
            is_small = _DATABASE.stat().st_size <= _CHECKED_BYTES
            if is_small and db.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("damaged")
        await provide_database_interface().create_db()
    except Exception:
        if not existed:
            raise
        for file in Path().glob(f"{_DATABASE}*"):
            file.unlink()
        os.execv(sys.executable, sys.orig_argv)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), with_ui=sys.argv[2] == "True"))
