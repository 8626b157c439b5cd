"""Gaps, field queries and a feed's condition, from the stand-in to the tables."""

from datetime import UTC, datetime, timedelta

import pytest

from crossduck.core.results import SyncFailedError
from crossduck.core.settings import Feed
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.staging.feeds.feed_file import add_feed
from tests.flows.test_sync import bookkeeping, members, status, stock, sync
from tests.support.common import query, run_cli, work
from tests.support.ror import author, organization

pytestmark = pytest.mark.usefixtures("prefect_server")


def rebuilds_the_same(home):
    from crossduck.flows.rebuild import rebuild_flow

    before = bookkeeping(home), query(home, "SELECT doi FROM works ORDER BY 1")
    with prefect_runtime(home):
        rebuild_flow(str(home.root))
    return before == (bookkeeping(home), query(home, "SELECT doi FROM works ORDER BY 1"))


@pytest.mark.parametrize("fault", ["lost", "poison"])
def test_a_work_that_never_comes_becomes_a_gap_that_is_tried_again(
    home, standin, monkeypatch, fault
):
    monkeypatch.setenv("CROSSDUCK_SYNC_GAP_RETRY_SYNCS", "2")
    add_feed(home, "one", Feed(filter="member:1", export="out"))
    dois = stock(standin, 4)
    if fault == "lost":
        standin.lose = lambda request, matches: [dois[2]]
    else:
        standin.poison = {dois[2]}
    for _ in range(2):
        with pytest.raises(SyncFailedError, match="Incomplete"):
            sync(home)
    assert status(home).gaps == []

    result = sync(home)
    (gap,) = result.gaps
    assert "without 1 work" in gap and (dois[2] in gap) == (fault == "poison")
    assert result.exported_to and (status(home).gaps, status(home).problem) == ([gap], None)
    assert status(home).checkpoint > datetime.now(UTC) - timedelta(hours=1)
    if fault == "poison":
        shown = run_cli(home, "status")
        assert (shown.returncode, gap in shown.stdout) == (0, True)
        assert sync(home).expected == 0
        assert sync(home).expected > 0 and status(home).gaps == [gap]
        assert rebuilds_the_same(home)

    standin.lose, standin.poison = lambda request, matches: (), set()
    assert sync(home).gaps == [gap]
    assert (sync(home).gaps, members(home)) == ([], dois)


def test_a_feed_of_an_institution(home, standin):
    def by(name, affiliation):
        author = {"family": "Berg", "affiliation": [{"name": affiliation}]}
        return work(f"10.5555/{name}", author=[author])

    standin.add(by("a", "Uppsala University"), by("b", "Uppsala University, Sweden"))
    standin.add(by("namesake", "Uppsala County"), by("other", "Lund University"))
    ours = "doi IN (SELECT doi FROM work_affiliations\nWHERE name LIKE 'Uppsala University%')"
    added = run_cli(
        home, "feed", "add", "one", "--field-query", "affiliation:Uppsala", "--where", ours
    )
    assert added.returncode == 0, added.stderr

    result = sync(home)
    assert (result.received, result.counts["records_filtered"]) == (3, 1)
    assert members(home) == ["10.5555/a", "10.5555/b"]
    assert all(request.params["query.affiliation"] == "Uppsala" for request in standin.requests)

    standin.reindex("10.5555/b", author=by("b", "Uppsala County")["author"])
    assert (sync(home, full=True).works_dropped, members(home)) == (1, ["10.5555/a"])
    assert rebuilds_the_same(home)


def test_a_feed_keeps_works_whose_affiliation_is_matched_on_arrival(home, standin, load):
    uppsala = organization(1, "Uppsala University", ("SE", "Uppsala"))
    load(uppsala)
    standin.add(work("10.5555/a", author=author("Dept of Physics, Uppsala University, Sweden")))
    standin.add(work("10.5555/namesake", author=author("Uppsala County Museum, Sweden")))
    condition = f"doi IN (SELECT doi FROM affiliations WHERE ror_id = '{uppsala['id']}')"
    add_feed(home, "one", Feed(field_query=["affiliation:Uppsala"], where=condition))
    assert (sync(home).received, members(home)) == (2, ["10.5555/a"])
