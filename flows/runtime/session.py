"""Making Prefect usable: a server found or started, quiet logs, no usage reporting."""

import gc
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import httpx

from crossduck.core.errors import CrossduckError, UsageError, explain_storage_failure, is_full_disk
from crossduck.core.home import Home
from crossduck.flows.runtime.locks import open_lock_file
from crossduck.flows.runtime.quiet import (
    client_environment,
    import_prefect,
    inside_run,
    logs_routed,
)
from crossduck.flows.runtime.server import Server, home_server

# The environment, the loggers and Prefect's sender of events belong to the whole process.
_turn = threading.Lock()
_entered = ContextVar("entered", default=False)


@contextmanager
def prefect_runtime(
    home: Home,
    warm_up: Callable[[], None] = lambda: None,
    *,
    with_ui: bool = False,
    port: int | None = None,
) -> Iterator[Server | None]:
    """Run flows inside this block. Enter it before taking the home's lock, never after.

    `warm_up` is called while the server starts: the place for slow imports. Yields the home's
    own server, or None when the user has named one or a flow is running already.
    """
    open_lock_file(home, "server.lock").close()  # An unwritable home fails before any wait.
    with ExitStack() as stack:
        with _collector_paused(stack):
            own, is_outermost = None, not (_entered.get() or inside_run())
            if is_outermost:
                stack.enter_context(_turn)
                stack.callback(_entered.reset, _entered.set(True))
                stack.enter_context(client_environment())
                own = stack.enter_context(_own_server(home, with_ui, port))
                stack.enter_context(logs_routed())
                stack.enter_context(_client_settings(home, own))
            warm_up()
        if is_outermost:
            from prefect.settings import get_current_settings

            # Importing polars makes system calls restart after Ctrl-C, so that no wait would end.
            signal.siginterrupt(signal.SIGINT, True)
            require_server(home, is_own=bool(own))
            stack.enter_context(_lost_server_explained(get_current_settings().api.url or ""))
        yield own


@contextmanager
def _own_server(home: Home, with_ui: bool, port: int | None) -> Iterator[Server | None]:
    """Only Prefect can tell whether the user names a server, and takes a second to import."""
    with ExitStack() as stack:
        is_likely = not (with_ui or "PREFECT_API_URL" in os.environ or "prefect" in sys.modules)
        early = stack.enter_context(home_server(home)) if is_likely else None
        import_prefect()
        from prefect.settings import get_current_settings

        if get_current_settings().api.url:
            stack.close()
            yield None
        else:
            yield early or stack.enter_context(home_server(home, with_ui=with_ui, port=port))


def require_server(home: Home, *, is_own: bool) -> None:
    """The home's own server gets no time limit: a failed start closes its socket."""
    from prefect import get_client, settings

    options = {"timeout": None if is_own else 15}
    try:
        with (
            settings.temporary_settings({settings.PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(sync_client=True, httpx_settings=options) as client,
        ):
            error = client.api_healthcheck()
    except (ValueError, httpx.InvalidURL) as refusal:
        raise UsageError(
            f"A proxy variable or PREFECT_API_URL is unusable ({without_credentials(refusal)}). "
            "Unset it, or begin it with http://, https:// or, for a proxy, socks5://."
        ) from None
    if error and is_own:
        raise CrossduckError(
            f"Prefect's server is not running; see {home.prefect / 'server.log'}. If that happens "
            f"again, delete {home.prefect}, which holds only the history of flow runs."
        )
    if error:
        reason = repr(error.response if isinstance(error, httpx.HTTPStatusError) else error)
        raise CrossduckError(
            without_credentials(
                f"Cannot use the Prefect server at {client.api_url} ({reason}). Start it, or unset "
                "PREFECT_API_URL in your environment or Prefect profile to use a temporary one."
            )
        )


def without_credentials(text: object) -> str:
    return re.sub(r"://[^/\s]*@", "://", str(text))


@contextmanager
def _collector_paused(run: ExitStack) -> Iterator[None]:
    """Large imports make many objects and next to no garbage. No scan of the run sees them."""
    with ExitStack() as stack:
        if gc.isenabled() and not gc.get_freeze_count():
            gc.disable()
            run.callback(gc.unfreeze)
            stack.callback(gc.enable)
            stack.callback(gc.freeze)
        yield


@contextmanager
def _client_settings(home: Home, own: Server | None) -> Iterator[None]:
    from prefect import settings

    wanted: dict[str, object] = {
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": False,
        "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": False,
        # Results are paths and counts that mean nothing to a later run.
        "PREFECT_RESULTS_PERSIST_BY_DEFAULT": False,
        "PREFECT_LOCAL_STORAGE_PATH": home.prefect / "storage",
    }
    if own:
        wanted |= {
            "PREFECT_HOME": home.prefect,
            **own.client_variables,
            "PREFECT_API_KEY": None,
            "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": False,
            "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": False,
        }
    with settings.temporary_settings({getattr(settings, name): wanted[name] for name in wanted}):
        drain_senders()  # The sender of events stays tied to the server that it first spoke to.
        try:
            yield
        finally:
            drain_senders()


def drain_senders() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for sender in (EventsWorker, APILogWorker):
        # Under a notebook's running event loop, the call would only return something to await.
        thread = threading.Thread(target=sender.drain_all, kwargs={"timeout": 10}, daemon=True)
        thread.start()
        thread.join()


@contextmanager
def _lost_server_explained(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        if error.request.url.netloc != httpx.URL(url).netloc:
            raise
        # The home's own server shares the home's disk, and cannot record a failure on a full one.
        cause: BaseException | None = error
        while cause and not is_full_disk(cause):
            cause = cause.__context__
        raise (cause and explain_storage_failure(cause)) or CrossduckError(
            f"The Prefect server at {without_credentials(url)} failed during the run "
            f"({type(error).__name__}). `crossduck status` shows what was loaded; "
            "running the command again is safe."
        ) from None
