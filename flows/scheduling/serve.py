"""`serve`: the home's Prefect server with its UI, and the feeds' schedules."""

import os
import stat
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NoReturn

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.core.settings_file import keep_secrets_private
from crossduck.flows.runtime.locks import open_lock_file, try_lock
from crossduck.flows.runtime.server import SIGN_IN_FILE, Server
from crossduck.flows.runtime.session import prefect_runtime, without_credentials


def serve(home: Home, port: int | None, announce: Callable[[str], None]) -> NoReturn:
    """Runs until it is interrupted. `announce` gets the UI's address once everything is up."""
    read_settings(home)  # A mistake in them should not have to wait for the server.
    keep_secrets_private(home)
    with open_lock_file(home, "serve.lock") as lock:
        if not try_lock(lock):
            raise CrossduckError(
                f"crossduck serve is already running for {home.root}. "
                "It takes up changed feeds by itself; to restart it, stop it first."
            )
        started = datetime.now(UTC)
        with prefect_runtime(home, with_ui=True, port=port) as own:
            from prefect.settings import get_current_settings

            from crossduck.flows.scheduling.runner import run_schedules

            if not own and port is not None:
                log.warning("--port has no effect: your Prefect settings name a server.")
            ui = _address(home, own) if own else without_credentials(get_current_settings().ui_url)
            run_schedules(home, started if own else None, lambda: announce(ui))


def _address(home: Home, server: Server) -> str:
    """The secret stays out of a log that others may read: a file, or a service manager's socket."""
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if sys.stdout.isatty() or stat.S_ISFIFO(mode):
        return server.sign_in_link
    return f"{server.origin} (to sign in, open {(home.prefect / SIGN_IN_FILE).as_uri()})"
