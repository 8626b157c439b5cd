"""`serve`: the home's Prefect server with its UI, and the feeds' schedules."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import NoReturn

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.flows.runtime.prefect_client import ui_url
from crossduck.flows.runtime.server import advertised, open_lock_file, try_lock
from crossduck.flows.runtime.session import connected


def serve(home: Home, port: int | None, announce: Callable[[str], None]) -> NoReturn:
    """Runs until it is interrupted. `announce` gets the UI's address once everything is up."""
    read_settings(home)  # A mistake in them should not have to wait for the server.
    with ExitStack() as stack:
        if not try_lock(stack.enter_context(open_lock_file(home, "serve.lock"))):
            raise CrossduckError(
                f"crossduck serve is already running for {home.root}. "
                "It takes up changed feeds by itself; to restart it, stop it first."
            )
        server = stack.enter_context(connected(home, with_ui=True, port=port))
        if server is None and port is not None:
            log.warning("--port has no effect: your Prefect settings name a server.")

        def on_ready() -> None:
            if server:
                stack.enter_context(advertised(server))
            announce(server.api_url.removesuffix("/api") if server else ui_url())

        # Prefect is imported only now, so that its server had a head start.
        from crossduck.flows.scheduling.schedule_runner import run_schedules

        run_schedules(home, server, on_ready)
