"""Making Prefect usable: a server found or started, quiet logs, no usage reporting."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from crossduck.core.home import Home
from crossduck.flows.runtime import prefect_client
from crossduck.flows.runtime.prefect_logs import inside_run, logs_routed
from crossduck.flows.runtime.server import Server, home_server, open_lock_file

_NO_USAGE_REPORTS = {"DO_NOT_TRACK": "1", "GX_ANALYTICS_ENABLED": "false"}

# The environment, the loggers and Prefect's sender of events belong to the whole process.
_turn = threading.Lock()
_thread = threading.local()


@contextmanager
def prefect_runtime(home: Home, warm_up: Callable[[], None] | None = None) -> Iterator[None]:
    """Run flows inside this block. Enter it before taking the home's lock, never after.

    `warm_up` is called while the server starts: the place for slow imports.
    """
    if getattr(_thread, "entered", False) or ("prefect.context" in sys.modules and inside_run()):
        if warm_up:
            warm_up()
        yield
        return
    with connected(home, warm_up):
        yield


@contextmanager
def connected(
    home: Home,
    warm_up: Callable[[], None] | None = None,
    *,
    with_ui: bool = False,
    port: int | None = None,
) -> Iterator[Server | None]:
    """Yields the home's own server, or None when the user has configured one."""
    with _turn, ExitStack() as stack:
        _thread.entered = True
        stack.callback(setattr, _thread, "entered", False)
        stack.enter_context(
            prefect_client.environment(_NO_USAGE_REPORTS | prefect_client.loopback_unproxied())
        )
        open_lock_file(home, "server.lock").close()  # An unwritable home fails before any wait.
        prefect_client.require_usable_proxies()
        with prefect_client.collector_paused():
            server, url = None, None
            if prefect_client.may_name_a_server():
                prefect_client.import_prefect(home)
                url = prefect_client.configured_url()
            if url is None:
                server = stack.enter_context(home_server(home, with_ui=with_ui, port=port))
            prefect_client.import_prefect(home)
            own_url = server.api_url if server else None
            stack.enter_context(logs_routed())
            stack.enter_context(prefect_client.client_settings(home, own_url))
            if url:
                prefect_client.require_reachable(url)
            if warm_up:
                warm_up()
        # Importing polars makes system calls restart after Ctrl-C, so that no wait could be broken.
        signal.siginterrupt(signal.SIGINT, True)
        if server:
            server.wait_until_ready()
        with prefect_client.lost_server_explained(home):
            yield server
