"""Running the feeds' deployments, one run at a time, as a home has one writer anyway.

Prefect's own runner starts every overdue run, executes whatever entry point the server names,
and leaves its children and concurrency slots behind when it is killed.
"""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NoReturn
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed, Pending

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Feed, read_settings
from crossduck.flows.runtime.server import Server, python_module
from crossduck.flows.scheduling import deployments
from crossduck.flows.scheduling.scheduled_run import GRACE_SECONDS

_OWN_POLL_SECONDS = 1
_SHARED_POLL_SECONDS = 5


def run_schedules(home: Home, server: Server | None, on_ready: Callable[[], None]) -> NoReturn:
    """`server` is the home's own, or None for the one that the user configured."""
    tag = deployments.owner_tag(home, shared_server=server is None)
    pause = _OWN_POLL_SECONDS if server else _SHARED_POLL_SECONDS
    with get_client(sync_client=True) as client:
        feeds = read_settings(home).feeds
        registered = deployments.register(client, home, feeds, tag)
        deployments.close_abandoned_runs(client, None if server else list(registered))
        _describe(feeds)
        on_ready()
        settings_trouble, server_trouble = _Trouble(), _Trouble()
        while True:
            if server:
                server.require_alive()
            with server_trouble.reported(httpx.HTTPError, "Prefect's server does not answer"):
                with settings_trouble.reported(CrossduckError, "Keeping the earlier schedules"):
                    if (current := read_settings(home).feeds) != feeds:
                        registered = deployments.register(client, home, current, tag)
                        feeds = current
                        _describe(feeds)
                if server_trouble.last:
                    deployments.close_abandoned_runs(client, list(registered))
                if (run := deployments.next_due(client, list(registered))) and run.deployment_id:
                    with suppress(ObjectNotFound):  # Deleted in the UI meanwhile.
                        _run(client, home, registered[run.deployment_id], run.id, pause)
            time.sleep(pause)


class _Trouble:
    """A fault that passes by itself is told once, not at every poll."""

    last: str | None = None

    @contextmanager
    def reported(self, kind: type[Exception], heading: str) -> Iterator[None]:
        try:
            yield
        except kind as error:
            if self.last != repr(error):
                log.warning("%s: %s", heading, str(error).partition("\n")[0] or repr(error))
            self.last = repr(error)
        else:
            self.last = None


def _describe(feeds: dict[str, Feed]) -> None:
    for name, feed in feeds.items():
        when = f"runs at '{feed.cron}' (UTC)" if feed.cron else "has no schedule"
        log.info("Feed %s %s.", name, when)
    if not feeds:
        log.info("There are no feeds yet. One added with `crossduck feed add` is taken up at once.")


def _run(client: SyncPrefectClient, home: Home, feed: str, run_id: UUID, pause: float) -> None:
    if client.set_flow_run_state(run_id, Pending()).status != SetStateStatus.ACCEPT:
        return
    log.info("%s: sync started.", feed)
    # What to record if the child does not get to record an outcome itself.
    unfinished: State[Any] = Cancelled(message="crossduck serve was stopped.")
    try:
        with _child(home, feed, run_id) as child:
            while not _has_ended(child, pause):
                if _is_cancelled(client, run_id):
                    unfinished = Cancelled(message="Somebody asked for that through Prefect.")
                    break
            else:
                unfinished = Crashed(message=f"Its process ended with code {child.returncode}.")
    finally:
        with suppress(httpx.HTTPError):
            state = client.read_flow_run(run_id).state
            if state is None or not (state.is_completed() or state.is_failed()):
                state = unfinished
                client.set_flow_run_state(run_id, state, force=True)
            log.info("%s: %s", feed, _outcome(state))


def _outcome(state: State[Any]) -> str:
    if state.is_completed():
        return "sync completed."
    reason = re.sub(r"^Flow run encountered an exception: \w+: ", "", state.message or "")
    return f"sync {state.type.value.lower()}. {reason}"


@contextmanager
def _child(home: Home, feed: str, run_id: UUID) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        python_module("scheduling.scheduled_run", str(home.root), feed, str(run_id)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as child:
        assert child.stdin is not None
        relay = threading.Thread(target=_relay, args=(child.stdout, feed), daemon=True)
        relay.start()
        try:
            yield child
        finally:
            child.stdin.close()
            if not _has_ended(child, GRACE_SECONDS + 1):
                os.killpg(child.pid, signal.SIGKILL)
            relay.join(timeout=1)


def _relay(output: IO[bytes], feed: str) -> None:
    for line in output:
        text = line.decode(errors="replace").rstrip()
        log.info("%s: %s", feed, text.removeprefix(f"{feed}: "))


def _has_ended(child: subprocess.Popen[bytes], patience: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(patience)
    return child.returncode is not None


def _is_cancelled(client: SyncPrefectClient, run_id: UUID) -> bool:
    try:
        state = client.read_flow_run(run_id).state
    except httpx.HTTPError:  # The sync does not need the server to do its work.
        return False
    return state is not None and (state.is_cancelling() or state.is_cancelled())
