"""Closing the runs of killed processes, which would look busy for ever."""

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import State
from prefect.states import Crashed

from crossduck.core.home import Home
from crossduck.flows.runtime.attendance import time_of_the_killed

_UNDER_WAY = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
_CUT_SHORT = {"state": {"type": {"any_": ["CRASHED", "CANCELLED"]}}}


def close_flow_runs(client: SyncPrefectClient, **which: object) -> None:
    wanted = FlowRunFilter.model_validate(_UNDER_WAY | which)
    while runs := client.read_flow_runs(flow_run_filter=wanted):
        for run in runs:
            client.set_flow_run_state(run.id, _crashed(), force=True)


def close_task_runs(client: SyncPrefectClient, **of_which_flow_runs: object) -> None:
    """Apart from their flow runs, since the server learns of a task run seconds after it starts."""
    for run in client.read_task_runs(
        flow_run_filter=FlowRunFilter.model_validate(_CUT_SHORT | of_which_flow_runs),
        task_run_filter=TaskRunFilter.model_validate(_UNDER_WAY),
    ):
        client.set_task_run_state(run.id, _crashed(), force=True)


def close_runs_of_killed_commands(client: SyncPrefectClient, home: Home) -> None:
    with time_of_the_killed(home) as span:
        if span:
            started = {"after_": span[0], "before_": span[1]}
            close_flow_runs(client, expected_start_time=started, deployment_id={"is_null_": True})


def _crashed() -> State[None]:
    return Crashed(message="Its process ended before the run did.")
