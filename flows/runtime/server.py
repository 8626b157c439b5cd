"""A home's own Prefect server: starting it and sharing it."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.flows.runtime.attendance import attending
from crossduck.flows.runtime.child import child
from crossduck.flows.runtime.doors import SIGN_IN_PATH, new_secret
from crossduck.flows.runtime.locks import open_lock_file, try_lock

SIGN_IN_FILE = "open-ui.html"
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


class Server(NamedTuple):
    api_url: str
    secret: str

    @property
    def origin(self) -> str:
        return self.api_url.removesuffix("/api")

    @property
    def sign_in_link(self) -> str:
        return f"{self.origin}{SIGN_IN_PATH}#{self.secret}"

    @property
    def client_variables(self) -> dict[str, str]:
        return {"PREFECT_API_URL": self.api_url, "PREFECT_API_AUTH_STRING": self.secret}


@contextmanager
def home_server(home: Home, *, with_ui: bool = False, port: int | None = None) -> Iterator[Server]:
    """That of a running `serve`, or one started for this block.

    It takes connections at once, and answers them when it is ready.
    """
    with ExitStack() as stack:
        lock, waiting = stack.enter_context(open_lock_file(home, "server.lock")), False
        while not try_lock(lock):
            if not with_ui and _is_served(home):
                yield stack.enter_context(_shared_server(home))
                return
            if not waiting:
                log.info("Waiting for another crossduck command that is working in %s.", home.root)
            waiting = True
            time.sleep(0.2)
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        (home.prefect / "api-url").unlink(missing_ok=True)  # What a killed `serve` left.
        with _listen(port, with_ui) as listener, (home.prefect / "server.log").open("wb") as output:
            # Without it, each response waits 40 ms for a delayed acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server = Server(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/api", new_secret())
            process = child(
                f"{__package__}.server_process",
                listener.fileno(),
                with_ui,
                cwd=home.prefect,
                env=_environment(home, server),
                stdout=output,
                stderr=output,
                pass_fds=(listener.fileno(), lock.fileno()),
            )
            stack.enter_context(process)
        if with_ui:
            stack.enter_context(_advertising(home, server))
        yield server


def _is_served(home: Home) -> bool:
    try:
        url = (home.prefect / "api-url").read_text()
        socket.create_connection((_LOOPBACK, urlsplit(url).port), timeout=5).close()
    except (OSError, ValueError):
        return False
    return True


@contextmanager
def _shared_server(home: Home) -> Iterator[Server]:
    try:
        server = Server(*((home.prefect / name).read_text() for name in ("api-url", "secret")))
    except OSError:
        server = None
    if server:
        with attending(home):
            yield server
    else:
        # Another user who may write the home still gets no secret.
        with TemporaryDirectory() as folder, home_server(Home(Path(folder))) as server:
            yield server


@contextmanager
def _advertising(home: Home, server: Server) -> Iterator[None]:
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={server.sign_in_link}">'
    # The address comes last, as it tells other commands that the secret is there.
    files = {"secret": server.secret, SIGN_IN_FILE: page, "api-url": server.api_url}
    with ExitStack() as stack:
        for name, text in files.items():
            write_atomically(
                home.prefect / name, text.encode(), None if name == "api-url" else 0o600
            )
            stack.callback((home.prefect / name).unlink, missing_ok=True)
        yield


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


def _environment(home: Home, server: Server) -> dict[str, str]:
    return {
        # The user's Prefect settings are meant for their own server and its database.
        **{name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")},
        **_SETTINGS,
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": server.origin,
        "PREFECT_SERVER_API_AUTH_STRING": server.secret,
        # As its own proxy it cannot fetch the UI's catalogues from GitHub, and uses its copies.
        "https_proxy": server.origin,
        "no_proxy": _LOOPBACK,
    }
