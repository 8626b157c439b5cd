"""One Prefect deployment for each feed, and the runs that wait for them."""

import hashlib
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import State
from prefect.client.schemas.responses import DeploymentResponse, FlowRunResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import InvalidNameError, ObjectNotFound
from prefect.states import Cancelled

from crossduck.core.durable import write_atomically
from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import Feed, UnreadableFeed
from crossduck.flows.scheduling.cron import next_due, prefect_cron
from crossduck.flows.sync import sync_flow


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
    stored = _stored(client, tag)
    owned = {next(iter(each.parameters.get("feeds") or []), None): each for each in stored}
    registered = {}
    for name, feed in feeds.items():
        try:
            registered[_deploy(client, home, name, _cron(name, feed), tag, owned.get(name))] = name
        except (ValueError, InvalidNameError):
            log.warning("Feed %s is left out: Prefect refuses its name. Rename it.", name)
    for deployment in stored:
        if deployment.id not in registered:
            client.delete_deployment(deployment.id)
    if not feeds:
        log.info("There are no feeds yet. One added with `crossduck feed add` is taken up at once.")
    return registered


def gone(client: SyncPrefectClient, registered: dict[UUID, str], tag: str) -> list[str]:
    """The feeds whose deployment was deleted."""
    stored = {deployment.id for deployment in _stored(client, tag)}
    return [feed for deployment_id, feed in registered.items() if deployment_id not in stored]


def _stored(client: SyncPrefectClient, tag: str) -> list[DeploymentResponse]:
    tagged = filters.DeploymentFilter(tags=filters.DeploymentFilterTags(all_=[tag]))
    stored: list[DeploymentResponse] = []
    while page := client.read_deployments(deployment_filter=tagged, offset=len(stored)):
        stored += page
    return stored


def _cron(name: str, feed: Feed) -> str | None:
    if isinstance(feed, UnreadableFeed):
        log.warning("Every sync of feed %s will fail. %s", name, feed.fault)
    if not feed.cron:
        log.info("Feed %s has no schedule.", name)
        return None
    try:
        next_due(feed.cron, datetime.now(UTC))
    except UsageError as error:
        log.warning("Feed %s will not run until crossduck.toml is corrected: %s", name, error)
        return None
    log.info("Feed %s runs at '%s' (UTC).", name, feed.cron)
    return prefect_cron(feed.cron)


def _deploy(
    client: SyncPrefectClient,
    home: Home,
    feed: str,
    cron: str | None,
    tag: str,
    found: DeploymentResponse | None,
) -> UUID:
    revision = hashlib.sha256(repr((version("crossduck"), home, cron)).encode()).hexdigest()[:12]
    # Left alone, a deployment keeps its missed run.
    if found and found.version == revision and (found.schedules or not cron):
        return found.id
    name = feed
    with suppress(ObjectNotFound):  # The feed's own name must not overwrite another's deployment.
        client.read_deployment_by_name(f"{sync_flow.name}/{feed}")
        name = f"{feed}-{tag}"
    schedules = [CronSchedule(cron=cron, timezone="UTC")] if cron else []
    return client.create_deployment(
        client.create_flow(sync_flow),
        name=found.name if found else name,
        version=revision,
        description="Run by `crossduck serve`. Change the feed in crossduck.toml, not here.",
        schedules=[DeploymentScheduleCreate(schedule=each) for each in schedules],
        paused=bool(found and found.paused),
        parameters={"home": str(home.root), "feeds": [feed]},
        parameter_openapi_schema=sync_flow.parameters.model_dump_for_openapi(),
        entrypoint=f"{sync_flow.fn.__module__}.{sync_flow.fn.__name__}",
        tags=[tag],
    )


def next_run(client: SyncPrefectClient, deployment_ids: list[UUID]) -> FlowRunResponse | None:
    """The run to start now. Of a schedule's overdue runs the last does the work of all."""
    while deployment_ids:
        due = client.get_scheduled_flow_runs_for_deployments(deployment_ids, datetime.now(UTC))
        scheduled = [run for run in due if run.auto_scheduled]
        latest = {run.deployment_id: run for run in scheduled}
        if not (surplus := [run for run in scheduled if run is not latest[run.deployment_id]]):
            return due[0] if due else None
        for run in surplus:
            skipped: State[None] = Cancelled(name="Skipped", message="A later run covers it.")
            client.set_flow_run_state(run.id, skipped, force=True)
    return None
