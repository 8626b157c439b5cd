"""Running the feeds' deployments, one run at a time, as a home has one writer anyway.

Prefect's own runner starts every overdue run, trusts the server with a run's parameters, and
leaves its children behind when it is killed.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import NoReturn
from uuid import UUID

import httpx
from prefect import State, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed, Pending

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.flows.runtime.child import child
from crossduck.flows.runtime.session import require_server
from crossduck.flows.scheduling import abandoned
from crossduck.flows.scheduling.deployments import (
    gone,
    next_run,
    owner_tag,
    register,
)
from crossduck.outputs.notify.feed_alerts import report_failure

_POLLS_BETWEEN_REPAIRS = 4


def run_schedules(home: Home, own_since: datetime | None, on_ready: Callable[[], None]) -> NoReturn:
    """`own_since` is when the home's own server started; None with one that the user named."""
    tag, pause = owner_tag(home, shared_server=not own_since), 1 if own_since else 5
    with get_client(sync_client=True) as client:
        feeds, trouble = read_settings(home).feeds, None
        registered = register(client, home, feeds, tag)
        if own_since:
            abandoned.close_flow_runs(client, expected_start_time={"before_": own_since})
        on_ready()
        poll = 0
        while True:
            try:
                if (current := read_settings(home).feeds) != feeds:
                    registered, feeds = register(client, home, current, tag), current
                abandoned.close_runs_of_killed_commands(client, home)
                if poll % _POLLS_BETWEEN_REPAIRS == 0:
                    if lost := gone(client, registered, tag):
                        log.warning("Restoring the deleted deployment of %s.", ", ".join(lost))
                        registered = register(client, home, feeds, tag)
                    _close_abandoned(client, list(registered), is_own_server=bool(own_since))
                if (run := next_run(client, list(registered))) and run.deployment_id:
                    with suppress(ObjectNotFound):  # Deleted in the UI meanwhile.
                        _run(client, home, registered[run.deployment_id], run.id, pause)
                trouble = None
            except (CrossduckError, httpx.HTTPError) as error:
                if own_since:
                    require_server(home, is_own=True)
                if trouble != repr(error):  # Told once, not at every poll.
                    source = "Prefect's server: " if isinstance(error, httpx.HTTPError) else ""
                    log.warning("Syncs wait until this is mended. %s%s", source, error)
                trouble = repr(error)
            time.sleep(pause)
            poll += 1


def _close_abandoned(
    client: SyncPrefectClient, deployments: list[UUID], *, is_own_server: bool
) -> None:
    """Between syncs, no run of these deployments is under way."""
    ours = {"deployment_id": {"any_": deployments}}
    if deployments:
        abandoned.close_flow_runs(client, **ours)
    if is_own_server:
        abandoned.close_task_runs(client)
    elif deployments:
        abandoned.close_task_runs(client, **ours)


def _run(client: SyncPrefectClient, home: Home, feed: str, run_id: UUID, pause: float) -> None:
    if client.set_flow_run_state(run_id, Pending()).status != SetStateStatus.ACCEPT:
        return
    log.info("%s: sync started.", feed)
    # What to record if the child does not get to record an outcome itself.
    outcome: State[None] = Cancelled(message="It was cancelled, or crossduck serve was stopped.")
    try:
        with child(f"{__package__}.scheduled_run", home.root, feed, run_id) as process:
            while process.poll() is None and not _is_cancelled(client, run_id):
                with suppress(httpx.HTTPError):
                    abandoned.close_runs_of_killed_commands(client, home)
                time.sleep(pause)
            if process.returncode is not None:
                outcome = Crashed(message=f"Its process ended with code {process.returncode}.")
    finally:
        with suppress(httpx.HTTPError):
            state = client.read_flow_run(run_id).state
            if not (state and (state.is_completed() or state.is_failed())):
                client.set_flow_run_state(run_id, outcome, force=True)
                log.info("%s: sync %s. %s", feed, outcome.type.value.lower(), outcome.message)
                if outcome.is_crashed():
                    report_failure(home, [feed], f"{outcome.message} See the output of `serve`.")


def _is_cancelled(client: SyncPrefectClient, run_id: UUID) -> bool:
    with suppress(httpx.HTTPError):  # The sync does not need the server to do its work.
        state = client.read_flow_run(run_id).state
        return bool(state and (state.is_cancelling() or state.is_cancelled()))
    return False
