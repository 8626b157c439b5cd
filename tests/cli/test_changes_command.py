"""What people are told of a retraction between two syncs."""

import csv
import json
from datetime import timedelta

from prefect.client.orchestration import get_client
from prefect.client.schemas.sorting import ArtifactSort
from typer.testing import CliRunner

from crossduck.cli.app import app
from crossduck.core.errors import UsageError
from crossduck.core.settings import Feed
from crossduck.outputs.answers.load_changes import name_retractions
from crossduck.staging.feeds.feed_file import add_feed
from crossduck.warehouse.storage.access import reading
from tests.support.analytics import update
from tests.support.common import work
from tests.support.history import drop, watch_file
from tests.support.standin_index import stamp

A, B, NOTICE, OTHER = (f"10.5555/{name}" for name in ("a", "b", "notice", "other"))


def invoke(home, *words):
    return CliRunner().invoke(app, [*words, "--home", str(home.root)])


def printed(home, *words):
    done = invoke(home, *words)
    assert done.exit_code == 0, done.exception
    return done.stdout


def listed(home, *flags):
    rows = json.loads(printed(home, "changes", "--format", "json", *flags))
    return [(row["load_id"], row["doi"], row["change"]) for row in rows]


def artifacts():
    with get_client(sync_client=True) as client:
        return [each.data for each in client.read_artifacts(sort=ArtifactSort.CREATED_DESC)]


def test_a_retraction_is_named_and_comes_first(home, standin, load, tmp_path):
    def publish(doi, hours_ago, **fields):
        moment = stamp(standin.now() - timedelta(hours=hours_ago))
        standin.add(work(doi, member="1", indexed=moment, **fields))

    add_feed(home, "ours", Feed(filter="member:1"))
    publish(A, 900, title=["=Ducks [fly](x)"])
    publish(B, 900, is_referenced_by_count=1)
    assert "Retracted" not in printed(home, "sync")
    publish(B, 0.5, is_referenced_by_count=4)
    publish(NOTICE, 0.5, update_to=update(A, "retraction"))
    assert f"Retracted: {A} =Ducks [fly](x)\n" in printed(home, "sync")
    line = f"- Retracted&#58; {A} =Ducks &#91;fly&#93;(x)"
    assert f"# Feed ours&#58; 1 retracted, 1 new, 1 citation count\n\n{line}" in artifacts()

    heading, _, _, _, first, _, last = printed(home, "changes").splitlines()
    assert heading == "Load 2: 1 retracted, 1 new, 1 citation count."
    assert first.split() == ["retracted", A, "=Ducks", "[fly](x)", "2"]
    assert "citations +3" in last
    rows = list(csv.DictReader(printed(home, "changes", "--format", "csv").splitlines()))
    assert (len(rows), rows[0]["title"]) == (3, "'=Ducks [fly](x)")
    assert printed(home, "changes", "--limit", "2").splitlines()[-1].startswith("And 1 more.")
    assert printed(home, "changes", "--since-load", "2") == "Since load 2: no changes.\n"

    strangers = [(number, f"10.1000/{number}", "Retraction") for number in range(1, 21)]
    load(work(OTHER), watch_file(tmp_path / "watch.csv", *strangers, (21, B, "Retraction")))
    with reading(home) as db:
        named = name_retractions(db, [3])
    assert named[:2] == [
        f"Retracted: {B} About {B}",
        "Retracted: 10.1000/1 T (not in the warehouse)",
    ]
    assert named[20:] == ["And 1 more such changes: crossduck changes --since-load 2"]
    drop(home, f"doi IN ('{NOTICE}', '{OTHER}')")
    assert printed(home, "changes").startswith("Load 4: 1 status dropped, 2 removed.")
    assert listed(home, "--feed", "ours", "--since-load", "2") == [
        (3, B, "retracted"),
        (4, A, "reinstated"),
        (4, NOTICE, "removed"),
    ]
    assert {row[0] for row in listed(home, "--feed", "ours")} == {2, 3, 4}
    for flags in (["--feed", "it's"], ["--since-load", "5"]):
        assert isinstance(invoke(home, "changes", *flags).exception, UsageError)
