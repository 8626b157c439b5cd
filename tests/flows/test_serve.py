import logging
import signal
import stat
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import httpx
import psutil
import pytest

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Feed
from crossduck.flows.runtime.server import home_server
from crossduck.flows.runtime.session import prefect_runtime
from tests.support.common import cli_command, query, run_cli, work
from tests.support.prefect_fixture import assert_all_end, bare_environment
from tests.support.standin_index import stamp

# The first of six fields is seconds.
FEED = '[feeds.often]\nfilter = "type:journal-article"\ncron = "*/3 * * * * *"\n'
BAD_FEED = '[feeds.bad]\nfilter = "member:1"\ncron = "0 0 LW * *"\n'
BAD_FEED += '[feeds.misspelt]\nfiltre = "member:1"\nsince = 2026\n'
STUCK = """
import sys, time
from crossduck.core.home import Home
from crossduck.flows.runtime.session import prefect_runtime
with prefect_runtime(Home.locate(sys.argv[1])):
    from prefect import flow, task
    wait = task(lambda: time.sleep(600), task_run_name="stuck")
    flow(lambda: wait(), flow_run_name="stuck")()
"""


@contextmanager
def serving(home, folder):
    """Yields the process and a client of its UI's address."""
    with (
        (folder / "serve.log").open("w") as messages,
        subprocess.Popen(
            cli_command(home, "serve", "--port", "0"),
            env=bare_environment(folder),
            stdout=subprocess.PIPE,
            stderr=messages,
            text=True,
        ) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line.startswith("Prefect UI: http://127.0.0.1:"), line
            link = httpx.URL(line.split()[-1])
            origin, owner = link.join("/"), tuple(link.fragment.split(":"))
            with httpx.Client(base_url=origin, auth=owner, trust_env=False, timeout=60) as ui:
                assert "localStorage" in ui.get(link, auth=None).text
                yield process, ui
        finally:
            process.kill()


def runs(ui, state, kind="flow_runs", **which):
    wanted = {kind: {"state": {"type": {"any_": [state]}}, **which}}
    return ui.post(f"/api/{kind}/filter", json=wanted).json()


def eventually(look, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(CrossduckError):
            if found := look():
                return found
        time.sleep(0.5)
    pytest.fail(f"Not seen in {seconds} seconds")


def a_killed_command_is_not_left_running(home, ui, folder):
    def in_state(state):
        named = {"name": {"any_": ["stuck"]}}
        return all(runs(ui, state, kind, **named) for kind in ("flow_runs", "task_runs"))

    command = [sys.executable, "-c", STUCK, home.root]
    with subprocess.Popen(command, env=bare_environment(folder)) as process:
        try:
            eventually(lambda: in_state("RUNNING"))
        finally:
            process.kill()
    eventually(lambda: in_state("CRASHED"))


@pytest.mark.slow
def test_schedules_fire_survive_a_kill_and_stop_cleanly(home, standin, tmp_path):
    home.root.mkdir()
    home.settings_file.write_text(BAD_FEED + FEED)
    standin.add(work("10.5555/new", type="journal-article", indexed=stamp(standin.now())))
    standin.fail("stall")

    with serving(home, tmp_path) as (process, ui):
        assert "<title>Prefect" in ui.get("/", follow_redirects=True).text
        with home_server(home) as found:
            assert found.api_url == str(ui.base_url.join("/api"))
        holders = [
            path
            for path in home.prefect.glob("*")
            if path.is_file() and found.secret.encode() in path.read_bytes()
        ]
        assert {stat.S_IMODE(path.stat().st_mode) for path in holders} == {0o600}
        foreign = {"Origin": "https://example.org"}
        assert (
            ui.post(
                "/api/deployments/bulk_delete", content="{}", headers=foreign, auth=None
            ).status_code
            == 401
        )
        assert "already running" in run_cli(home, "serve").stderr
        eventually(lambda: standin.requests)
        assert len(runs(ui, "RUNNING") + runs(ui, "PENDING")) == 1
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert_all_end(family)

    standin.heal()
    with serving(home, tmp_path) as (process, ui):
        eventually(lambda: "sync started" in (tmp_path / "serve.log").read_text())
        home.settings_file.write_text(BAD_FEED + FEED.partition("cron")[0])
        eventually(lambda: runs(ui, "COMPLETED"))
        assert query(home, "SELECT doi, feed FROM feed_works") == [("10.5555/new", "often")]
        assert len(runs(ui, "CRASHED")) == 1
        assert {run["state_name"] for run in runs(ui, "CANCELLED")} == {"Skipped"}
        a_killed_command_is_not_left_running(home, ui, tmp_path)
        assert ui.post("/api/deployments/bulk_delete", json={"limit": 9}).json()["deleted"]
        eventually(lambda: ui.post("/api/deployments/count").json() == 3)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert_all_end(family, seconds=0)
    said = (tmp_path / "serve.log").read_text()
    assert "Traceback" not in said
    assert "Restoring the deleted deployment of bad, misspelt, often." in said
    assert "Feed bad will not run" in said
    assert "Every sync of feed misspelt will fail" in said
    assert not (home.prefect / "api-url").exists()


@pytest.fixture
def client(home, prefect_server):
    with prefect_runtime(home):
        from prefect import get_client

        with get_client(sync_client=True) as client:
            yield client


def test_deployments_follow_the_feeds_and_leave_other_homes_alone(home, client, tmp_path, caplog):
    from prefect.exceptions import ObjectNotFound

    from crossduck.flows.scheduling.deployments import owner_tag, register

    def deploy(where, **crons):
        feeds = {name: Feed(filter="member:1", cron=cron) for name, cron in crons.items()}
        ids = register(client, where, feeds, owner_tag(where, shared_server=True))
        return {name: client.read_deployment(each) for each, name in ids.items()}

    # A server that outlives the tests has the deployment of their last run.
    with suppress(ObjectNotFound):
        client.delete_deployment(client.read_deployment_by_name("crossduck-sync/daily").id)
    first = deploy(home, daily="0 5 * * *", removed=None)
    theirs = deploy(Home(tmp_path / "other"), daily="@hourly")["daily"]
    assert first["daily"].name == "daily" != theirs.name
    assert first["daily"].schedules[0].schedule.timezone == "UTC"

    client.pause_deployment(first["daily"].id)
    changed = deploy(home, daily="30 0 6 * * *")["daily"]
    assert [each.schedule.cron for each in changed.schedules] == ["0 6 * * * 30"]
    assert changed.paused
    assert deploy(home, daily=None)["daily"].schedules == []
    remaining = {each.id for each in client.read_deployments()}
    assert remaining >= {changed.id, theirs.id}
    assert first["removed"].id not in remaining

    bad = {"daily": "at dawn", "never": "0 0 31 2 *", "100%": None, "a/b": "@daily"}
    mixed = deploy(home, **bad, good="@daily")
    scheduled = {name: len(each.schedules) for name, each in mixed.items()}
    assert scheduled == {"daily": 0, "never": 0, "good": 1}
    assert all(f"Feed {name} " in caplog.text for name in bad)


def test_an_outage_is_made_up_for_by_one_run(home, client):
    from crossduck.flows.scheduling.deployments import next_run, owner_tag, register

    feeds = {"missed": Feed(filter="member:1", cron="0 * * * *")}
    (deployment,) = register(client, home, feeds, owner_tag(home, shared_server=True))
    now = datetime.now(UTC)
    outage = {"start_time": str(now - timedelta(hours=12)), "end_time": str(now), "min_runs": 20}
    client.request("POST", f"/deployments/{deployment}/schedule", json=outage)
    by_hand = client.create_flow_run_from_deployment(deployment)

    run = next_run(client, [deployment])

    assert now - timedelta(hours=1) <= run.expected_start_time <= now
    waiting = client.get_scheduled_flow_runs_for_deployments([deployment])
    assert [each.id for each in waiting] == [run.id, by_hand.id]
    its_runs = {"flow_runs": {"deployment_id": {"any_": [str(deployment)]}}}
    found = client.request("POST", "/flow_runs/filter", json=its_runs).json()
    states = [each["state_name"] for each in found]
    assert states.count("Skipped") == 11


def test_a_deployment_that_the_first_release_stored_is_taken_over(home, client):
    from crossduck.flows.scheduling.deployments import next_run, owner_tag, register

    tag = owner_tag(home, shared_server=True)
    stored = client.create_deployment(
        client.create_flow_from_name("crossduck-sync"),
        name=f"kept-{tag}",
        version="0123456789ab",
        paused=True,
        parameters={"home": str(home.root), "feeds": ["kept"]},
        entrypoint="crossduck.flows.sync.sync_flow",
        tags=[tag],
    )
    waiting = client.create_flow_run_from_deployment(stored)

    feeds = {"kept": Feed(filter="member:1", cron="0 5 * * *")}
    assert register(client, home, feeds, tag) == {stored: "kept"}
    deployment = client.read_deployment(stored)
    assert (deployment.paused, deployment.entrypoint) == (True, "crossduck.flows.sync.sync_flow")
    assert next_run(client, [stored]).id == waiting.id


def test_the_documented_work_pool_recipe_runs_under_a_worker(home, client, standin, tmp_path):
    from prefect.client.schemas.filters import LogFilter

    home.settings_file.write_text(FEED)
    standin.add(work("10.5555/new", type="journal-article", indexed=stamp(standin.now())))
    pool = f"pool-{uuid4()}"
    client.request("POST", "/work_pools/", json={"name": pool, "type": "process"})
    worker = [sys.executable, "-m", "prefect", "worker", "start", "--pool", pool, "--run-once"]
    page = (Path(__file__).parents[2] / "docs" / "scheduling.md").read_text()
    recipe = page.partition("```python")[2].partition("```")[0].replace("you@example.org", "")
    exec(recipe.replace("my-pool", pool).replace("/srv/crossduck", str(home.root)), {})
    deployment = client.read_deployment_by_name("crossduck-sync/all-feeds")
    assert (deployment.work_pool_name, deployment.global_concurrency_limit.limit) == (pool, 1)
    run = client.create_flow_run_from_deployment(deployment.id)

    done = subprocess.run(worker, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    assert client.read_flow_run(run.id).state.is_completed(), done.stdout + done.stderr
    assert query(home, "SELECT doi, feed FROM feed_works") == [("10.5555/new", "often")]
    logs = client.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))
    assert any(line.name == "crossduck" and line.level == logging.INFO for line in logs)
    client.delete_deployment(deployment.id)
