"""A home's own Prefect server: starting it and sharing it."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO
from urllib.parse import urlsplit

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import unwritable
from crossduck.core.messages import log
from crossduck.flows.runtime.child import child

_LOOPBACK, _UI_PORT = "127.0.0.1", 4200
_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # A busy machine is no reason to fail a request.
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    # Relative to the server's working folder: a home's path need not be fit for a URL.
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "2",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}


@contextmanager
def home_server(home: Home, *, with_ui: bool = False, port: int | None = None) -> Iterator[str]:
    """The API's address: that of a running `serve`, or of a server started for this block.

    It takes connections at once, and answers them when it is ready.
    """
    advertisement = home.prefect / "api-url"
    with ExitStack() as stack:
        lock, waiting = stack.enter_context(open_lock_file(home, "server.lock")), False
        while not try_lock(lock):
            if not with_ui and (url := _advertised(home)):
                yield url
                return
            if not waiting:
                log.info("Waiting for another crossduck command that is working in %s.", home.root)
            waiting = True
            time.sleep(0.2)
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        advertisement.unlink(missing_ok=True)  # What a killed `serve` left.
        with _listen(port, with_ui) as listener, (home.prefect / "server.log").open("wb") as output:
            # Without it, each response waits 40 ms for a delayed acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            origin = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
            server = child(
                f"{__package__}.server_process",
                listener.fileno(),
                with_ui,
                cwd=home.prefect,
                env=_environment(home, origin),
                stdout=output,
                stderr=output,
                pass_fds=(listener.fileno(), lock.fileno()),
            )
            stack.enter_context(server)
        if with_ui:
            write_atomically(advertisement, f"{origin}/api".encode())
            stack.callback(advertisement.unlink, missing_ok=True)
        yield f"{origin}/api"


def open_lock_file(home: Home, name: str) -> IO[bytes]:
    try:
        home.prefect.mkdir(parents=True, exist_ok=True)
        return (home.prefect / name).open("ab")
    except OSError as error:
        raise unwritable(home, error) from None


def try_lock(file: IO[bytes]) -> bool:
    """A plain flock, because a child that inherits the file must hold the lock until it ends."""
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _advertised(home: Home) -> str | None:
    with suppress(OSError, ValueError):
        url = (home.prefect / "api-url").read_text()
        socket.create_connection((_LOOPBACK, urlsplit(url).port), timeout=5).close()
        return url
    return None


def _listen(port: int | None, with_ui: bool) -> socket.socket:
    if with_ui and port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, _UI_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        raise CrossduckError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from None


def _environment(home: Home, origin: str) -> dict[str, str]:
    return {
        # The user's Prefect settings are meant for their own server and its database.
        **{name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")},
        **_SETTINGS,
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
        # As its own proxy it cannot fetch the UI's catalogues from GitHub, and uses its copies.
        "https_proxy": origin,
        "no_proxy": _LOOPBACK,
    }
