"""A home's own Prefect server: starting it, sharing it and stopping it. Imports no Prefect."""

import fcntl
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crossduck.core.durable import write_atomically
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import unwritable
from crossduck.core.messages import log

LOOPBACK = "127.0.0.1"
PREFERRED_PORT = 4200

_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    # Finding out that there is nothing to register would import every Prefect plug-in.
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # A busy machine is no reason to fail a request.
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    # Relative to the server's working folder: a home's path need not be fit for a URL.
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "2",
}
# Nobody watches a temporary server. It only has to write down runs, logs and artifacts.
_TEMPORARY_SETTINGS = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "30",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "false",
    "PREFECT_SERVER_EVENTS_STREAM_OUT_ENABLED": "false",
    "PREFECT_SERVER_LOGS_STREAM_OUT_ENABLED": "false",
    "PREFECT_SERVER_LOGS_STREAM_PUBLISHING_ENABLED": "false",
}


@dataclass(frozen=True)
class Server:
    home: Home
    api_url: str
    # None for the server of a running `serve`, which is only borrowed.
    process: subprocess.Popen[bytes] | None = None

    def wait_until_ready(self) -> None:
        """There is no time limit: a slow start is still a start, and a failed one ends the pipe."""
        if self.process and self.process.stdout and not self.process.stdout.readline():
            raise self._failure("did not start")

    def require_alive(self) -> None:
        if self.process and self.process.poll() is not None:
            raise self._failure("has stopped")

    def _failure(self, what: str) -> CrossduckError:
        return CrossduckError(
            f"Prefect's server {what}; see {self.home.prefect / 'server.log'}. If that happens "
            f"again, delete {self.home.prefect}, which holds only the history of flow runs."
        )


@contextmanager
def home_server(home: Home, *, with_ui: bool = False, port: int | None = None) -> Iterator[Server]:
    """Borrow the server that `serve` advertises, or else start one without waiting for it."""
    with ExitStack() as stack:
        lock = stack.enter_context(open_lock_file(home, "server.lock"))
        waiting = False
        while not try_lock(lock):
            if not with_ui and (url := _advertised_url(home)):
                yield Server(home, url)
                return
            if not waiting:
                log.info("Waiting for another crossduck command that is working in %s.", home.root)
                waiting = True
            time.sleep(0.2)
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        # Only the holder of the lock advertises, so this is what a killed one left.
        _advertisement(home).unlink(missing_ok=True)
        with _listen(port, PREFERRED_PORT if with_ui else 0) as listener:
            origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
            process = _spawn(home, listener, lock, origin, with_ui)
        stack.callback(_stop, process)
        yield Server(home, f"{origin}/api", process)


@contextmanager
def advertised(server: Server) -> Iterator[None]:
    """Let the home's other commands find the server."""
    write_atomically(_advertisement(server.home), server.api_url.encode())
    try:
        yield
    finally:
        _advertisement(server.home).unlink(missing_ok=True)


def open_lock_file(home: Home, name: str) -> IO[bytes]:
    try:
        home.prefect.mkdir(parents=True, exist_ok=True)
        return (home.prefect / name).open("ab")
    except OSError as error:
        raise unwritable(home, error) from None


def try_lock(file: IO[bytes]) -> bool:
    """A plain flock, because a child that inherits the file must hold the lock until it ends."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _advertisement(home: Home) -> Path:
    return home.prefect / "api-url"


def _advertised_url(home: Home) -> str | None:
    try:
        url = _advertisement(home).read_text()
        port = int(url.removeprefix(f"http://{LOOPBACK}:").removesuffix("/api"))
        socket.create_connection((LOOPBACK, port), timeout=5).close()
    except (OSError, ValueError):
        return None
    return url


def _listen(required_port: int | None, preferred_port: int) -> socket.socket:
    """Binding here gives the address at once, and nobody can take the port in between."""
    try:
        listener = socket.create_server(
            (LOOPBACK, preferred_port if required_port is None else required_port)
        )
    except OSError as error:
        if required_port is not None:
            raise CrossduckError(
                f"Cannot listen on port {required_port}: {os.strerror(error.errno or 0)}. "
                "Choose another with --port."
            ) from None
        listener = socket.create_server((LOOPBACK, 0))
    # Connections inherit it. Without it, each response waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _spawn(
    home: Home, listener: socket.socket, lock: IO[bytes], origin: str, with_ui: bool
) -> subprocess.Popen[bytes]:
    environment = {
        # The user's Prefect settings are meant for their own server and its database.
        **{name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")},
        **_SETTINGS,
        **({} if with_ui else _TEMPORARY_SETTINGS),
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
    }
    with (home.prefect / "server.log").open("wb") as server_log:
        return subprocess.Popen(
            python_module(
                "runtime.server_process", str(listener.fileno()), "ui" if with_ui else "api"
            ),
            cwd=home.prefect,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=server_log,
            pass_fds=(listener.fileno(), lock.fileno()),
            start_new_session=True,
        )


def python_module(name: str, *arguments: str) -> list[str]:
    """The command for a module of this package. -P keeps the working folder off the import path."""
    return [sys.executable, "-P", "-m", f"crossduck.flows.{name}", *arguments]


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        # A byte, since a forked copy of this process could keep the pipe from ending.
        with suppress(subprocess.TimeoutExpired):
            process.communicate(b"\n", timeout=15)
    finally:
        process.kill()
        process.wait()
