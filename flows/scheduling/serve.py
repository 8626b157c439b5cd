"""`serve`: the home's Prefect server with its UI, and the feeds' schedules."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NoReturn

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.flows.runtime.server import open_lock_file, try_lock
from crossduck.flows.runtime.session import prefect_runtime, without_credentials


def serve(home: Home, port: int | None, announce: Callable[[str], None]) -> NoReturn:
    """Runs until it is interrupted. `announce` gets the UI's address once everything is up."""
    read_settings(home)  # A mistake in them should not have to wait for the server.
    with open_lock_file(home, "serve.lock") as lock:
        if not try_lock(lock):
            raise CrossduckError(
                f"crossduck serve is already running for {home.root}. "
                "It takes up changed feeds by itself; to restart it, stop it first."
            )
        started = datetime.now(UTC)
        with prefect_runtime(home, with_ui=True, port=port) as own_url:
            from prefect.settings import get_current_settings

            from crossduck.flows.scheduling.runner import run_schedules

            if not own_url and port is not None:
                log.warning("--port has no effect: your Prefect settings name a server.")
            ui = own_url.removesuffix("/api") if own_url else get_current_settings().ui_url
            run_schedules(
                home, started if own_url else None, lambda: announce(without_credentials(ui))
            )
