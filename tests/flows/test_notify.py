"""Watches and alerts in real runs, received by a real SMTP server and a webhook."""

import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

import crossduck
from crossduck.cli.app import app
from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.settings import Feed, Watch
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.outputs.notify.watches import add_watch
from crossduck.staging.feeds.feed_file import add_feed
from tests.flows.test_serve import eventually
from tests.support.common import cli_command, work
from tests.support.receivers import SECRET
from tests.support.standin_index import stamp

pytestmark = pytest.mark.usefixtures("prefect_server")
PAGE = (Path(__file__).parents[2] / "docs" / "watches.md").read_text()
NAMES = ("retracted", "cites-retracted", "awards", "cited", "status")
DOCUMENTED = dict(zip(NAMES, re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL), strict=True))


def gist(messages):
    return [
        (title.removeprefix("crossduck "), *re.findall(r"https://doi\.org/10\.5555/(\S+)", body))
        for title, body in messages
    ]


def test_a_week_of_scheduled_syncs(home, standin, mailbox, webhook, monkeypatch):
    """Each day runs what `serve` runs when a schedule comes due."""
    with prefect_runtime(home):
        from prefect import get_client
        from prefect.flow_engine import run_flow

        from crossduck.flows.scheduling.deployments import next_run, owner_tag, register
        from crossduck.flows.sync import sync_flow

        client = get_client(sync_client=True)

    def publish(name, **fields):
        standin.add(work(f"10.5555/{name}", member="1", indexed=stamp(standin.now()), **fields))

    def day(ends="COMPLETED"):
        """The mails and the posts that the day's sync brings."""
        standin.clock_offset += timedelta(hours=12)
        client.create_flow_run_from_deployment(deployment)
        run = next_run(client, [deployment])
        run_ids.append(run.id)
        with prefect_runtime(home):
            state = run_flow(sync_flow, run, run.parameters, return_type="state")
        assert state.type.value == ends, state.message
        standin.clock_offset += timedelta(hours=12)
        mails, posts = mailbox.taken(), webhook.taken()
        bodies.extend(body for _, body in mails + posts)
        return gist(mails), gist(posts)

    run_ids, bodies = [], []
    monkeypatch.setenv("CROSSDUCK_NOTIFY", mailbox.url)
    monkeypatch.setenv("HOOK", webhook.url)
    standin.clock_offset = -timedelta(days=8)
    feed = Feed(filter="member:1", cron="0 5 1 1 *")
    add_feed(home, "ours", feed)
    (deployment,) = register(client, home, {"ours": feed}, owner_tag(home, shared_server=True))
    publish("first")
    publish("second", reference=[{"key": "1", "DOI": "10.5555/first"}])

    assert day() == ([], [])

    for name, query in DOCUMENTED.items():
        add_watch(home, name, Watch(query, None if name == "retracted" else "${HOOK}"))
    funder = {"DOI": "10.13039/100000001", "name": "NSF", "award": ["2034567"]}
    publish("funded", funder=[funder])
    standin.reindex("10.5555/first", is_referenced_by_count=5)
    assert day() == ([], [("watch awards: 1 new row", "funded")])

    standin.fail(503)
    assert day("FAILED") == ([("feed ours: the sync failed",)], [])
    assert "HTTP 503" in bodies[-1] and "sync ours" in bodies[-1]

    notice = {"DOI": "10.5555/first", "type": "retraction", "updated": stamp(standin.now())}
    publish("notice", update_to=[notice])
    assert day("FAILED") == ([], [])

    standin.heal()
    webhook.status = 502
    assert day() == (
        [("watch retracted: 1 new row", "first"), ("feed ours: the sync has recovered",)],
        [],
    )
    status = CliRunner().invoke(app, ["status", "--home", str(home.root)])
    assert status.exit_code == 1 and "Could not send to ${HOOK}" in status.stdout

    webhook.status = 200
    publish("third", reference=[{"key": "1", "DOI": "10.5555/funded"}])
    assert day() == (
        [],
        [
            ("watch cites-retracted: 1 new row", "second", "first"),
            ("watch cited: 1 new row", "third", "funded"),
            ("watch status: 1 new row", "first"),
        ],
    )

    assert day() == ([], [])
    status = CliRunner().invoke(app, ["status", "--home", str(home.root)])
    assert status.exit_code == 0

    def notify_runs():
        wanted = {"flow_runs": {"id": {"any_": [str(run_ids[4])]}}}
        tasks = client.request("POST", "/task_runs/filter", json=wanted).json()
        done = {each["name"]: each for each in tasks if each["end_time"]}
        return done if "notify outcome of ours" in done else None

    tasks = eventually(notify_runs)
    assert [tasks[f"notify {name}"]["state_type"] for name in NAMES[:2]] == ["COMPLETED", "FAILED"]
    (edge,) = tasks["notify retracted"]["task_inputs"]["wait_for"]
    assert edge["id"] == tasks["merge ours"]["id"]
    of_the_week = {"logs": {"flow_run_id": {"any_": list(map(str, run_ids))}}}
    logs = client.request("POST", "/logs/filter", json=of_the_week).text
    assert "Could not send" in logs
    assert SECRET not in logs + str(tasks) + status.output
    assert not any(SECRET.encode() in f.read_bytes() for f in home.root.rglob("*") if f.is_file())
    client.delete_deployment(deployment)


def test_every_command_that_commits_runs_the_watches(home, load, webhook, monkeypatch):
    from crossduck.flows.rebuild import rebuild_flow
    from crossduck.flows.remove import remove
    from crossduck.flows.undo import undo_flow

    def counts():
        return [body.rpartition("works: ")[2] for _, body in webhook.taken()]

    add_watch(home, "broken", Watch("SELECT doi::INT FROM works", webhook.url))
    add_watch(home, "size", Watch("SELECT count(*) AS works FROM works", webhook.url))
    load(work("10.5555/a"), work("10.5555/b"))
    assert counts() == ["2"]
    monkeypatch.setenv("CROSSDUCK_GATE_QUARANTINED_RECORDS", "0")
    with pytest.raises(GateBlockedError):
        load(work("10.5555/c"), {"title": ["No DOI"]})
    assert counts() == []
    removal = remove(home, "doi = '10.5555/a'", lambda *_: None)
    assert counts() == ["1"]
    webhook.status = 500
    with prefect_runtime(home):
        undo_flow(str(home.root), removal.load_id)
        webhook.status = 200
        home.database.unlink()
        rebuild_flow(str(home.root))
    assert counts() == ["2"]


def test_a_sync_killed_while_it_sends_loses_no_message(home, standin, webhook, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_NOTIFY", webhook.url)
    add_feed(home, "ours", Feed(filter="member:1"))
    add_watch(home, "all", Watch("SELECT doi FROM works"))
    standin.add(work("10.5555/a", member="1"))
    webhook.status = 500
    with subprocess.Popen(cli_command(home, "sync")) as command:
        webhook.before_answer = command.kill
    assert command.returncode == -9
    webhook.status = 200

    standin.fail(403)
    with pytest.raises(CrossduckError):
        crossduck.sync(home=home.root)
    failure, news = webhook.taken()
    assert gist([failure, news]) == [("feed ours: the sync failed",), ("watch all: 1 new row", "a")]
    assert "The process ended" in failure[1]


def test_a_sync_that_cannot_start_is_reported(home, webhook, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_NOTIFY", webhook.url)
    add_feed(home, "ours", Feed(filter="member:1"))
    for _ in range(2):
        with pytest.raises(CrossduckError):
            crossduck.sync(home=home.root)
    assert gist(webhook.taken()) == [("feed ours: the sync failed",)]
