"""One Prefect deployment for each feed, and the runs that wait for them."""

import hashlib
import uuid
from datetime import UTC, datetime
from importlib.metadata import version
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import State, StateType
from prefect.client.schemas.responses import DeploymentResponse, FlowRunResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from crossduck.core.durable import write_atomically
from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import Feed
from crossduck.flows.sync import sync_flow

_PAGE = 200
_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def owner_tag(home: Home, *, shared_server: bool) -> str:
    """Marks the deployments that this home may change. Other homes may have the same path."""
    if not shared_server:
        return "crossduck-serve"
    token = home.prefect / "serve-id"
    if not token.exists():
        write_atomically(token, uuid.uuid4().hex.encode())
    return "crossduck-" + hashlib.sha256(token.read_bytes() + bytes(home.root)).hexdigest()[:8]


def register(
    client: SyncPrefectClient, home: Home, feeds: dict[str, Feed], tag: str
) -> dict[UUID, str]:
    """Make the deployments match the feeds. Returns each deployment's feed."""
    schedules = {name: _schedules(name, feed) for name, feed in feeds.items()}
    owned = {}
    for deployment in _read_tagged(client, tag):
        name = next(iter(deployment.parameters.get("feeds") or []), None)
        if name in feeds and name not in owned:
            owned[name] = deployment
        else:
            client.delete_deployment(deployment.id)
    flow_id = client.create_flow(sync_flow)
    registered = {}
    for name, feed in feeds.items():
        revision = hashlib.sha256(repr((version("crossduck"), home, feed.cron)).encode())
        found = owned.get(name)
        # Left alone, a deployment stays paused if the user paused it, and keeps its missed run.
        if found and found.version == revision.hexdigest()[:12]:
            registered[found.id] = name
            continue
        deployment_id = client.create_deployment(
            flow_id,
            name=found.name if found else _free_name(client, name, tag),
            version=revision.hexdigest()[:12],
            description="Run by `crossduck serve`. Change the feed in crossduck.toml, not here.",
            schedules=schedules[name],
            paused=found.paused if found else False,
            parameters={"home": str(home.root), "feeds": [name]},
            parameter_openapi_schema=sync_flow.parameters.model_dump_for_openapi(),
            entrypoint=f"{sync_flow.fn.__module__}.{sync_flow.fn.__name__}",
            tags=[tag],
        )
        registered[deployment_id] = name
    return registered


def next_due(client: SyncPrefectClient, deployment_ids: list[UUID]) -> FlowRunResponse | None:
    """The run to start now. Of a schedule's overdue runs the last does the work of all."""
    while deployment_ids:
        due = client.get_scheduled_flow_runs_for_deployments(
            deployment_ids, scheduled_before=datetime.now(UTC), limit=_PAGE
        )
        latest = {run.deployment_id: run for run in due if run.auto_scheduled}
        surplus = [
            run for run in due if run.auto_scheduled and run is not latest[run.deployment_id]
        ]
        if not surplus:
            return due[0] if due else None
        for run in surplus:
            skipped: State[None] = Cancelled(
                name="Skipped", message="A later run of the feed covers it."
            )
            client.set_flow_run_state(run.id, skipped, force=True)
    return None


def close_abandoned_runs(client: SyncPrefectClient, deployment_ids: list[UUID] | None) -> None:
    """Runs of a killed process would look busy for ever. None means every run on the server."""
    wanted = filters.FlowRunFilter(
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_UNDER_WAY)),
        deployment_id=None
        if deployment_ids is None
        else filters.FlowRunFilterDeploymentId(any_=deployment_ids),
    )
    while deployment_ids != [] and (runs := client.read_flow_runs(flow_run_filter=wanted)):
        for run in runs:
            crashed: State[None] = Crashed(message="Its process ended before the run did.")
            client.set_flow_run_state(run.id, crashed, force=True)


def _schedules(name: str, feed: Feed) -> list[DeploymentScheduleCreate]:
    if not feed.cron:
        return []
    fields = feed.cron.split()
    # A sixth field gives seconds: first in a feed's schedule, last in Prefect's.
    cron = " ".join([*fields[1:], fields[0]] if len(fields) == 6 else fields)
    try:
        return [DeploymentScheduleCreate(schedule=CronSchedule(cron=cron, timezone="UTC"))]
    except ValueError:
        raise UsageError(
            f"Prefect cannot follow the schedule {feed.cron!r} of feed {name}. "
            "Correct its cron in crossduck.toml, as in '0 5 * * *'."
        ) from None


def _read_tagged(client: SyncPrefectClient, tag: str) -> list[DeploymentResponse]:
    tagged = filters.DeploymentFilter(tags=filters.DeploymentFilterTags(all_=[tag]))
    found: list[DeploymentResponse] = []
    while page := client.read_deployments(deployment_filter=tagged, limit=_PAGE, offset=len(found)):
        found += page
    return found


def _free_name(client: SyncPrefectClient, feed: str, tag: str) -> str:
    """The feed's own name, unless that would overwrite somebody else's deployment."""
    try:
        client.read_deployment_by_name(f"{sync_flow.name}/{feed}")
    except ObjectNotFound:
        return feed
    return f"{feed}-{tag}"
