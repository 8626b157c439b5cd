"""The sync flow from the stand-in to the tables."""

import shutil
from datetime import UTC, date, datetime, timedelta
from itertools import count

import duckdb
import pytest

import crossduck
from crossduck.core.errors import CrossduckError, GateBlockedError
from crossduck.core.home import Home
from crossduck.core.results import SyncFailedError
from crossduck.core.settings import Feed, read_settings
from crossduck.flows import sync as sync_module
from crossduck.flows.rebuild import rebuild_flow
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.flows.scheduling.cron import next_due
from crossduck.flows.undo import undo_flow
from crossduck.outputs.answers.feed_status import feed_statuses, suggested_since
from crossduck.staging.feeds.feed_file import add_feed, remove_feed
from crossduck.staging.raw_store import stored_paths
from crossduck.warehouse.storage.access import reading
from tests.support.common import data_tables, query, run_cli, work
from tests.support.standin_index import Document, stamp

pytestmark = pytest.mark.usefixtures("prefect_server")
LONG_AGO = datetime(2024, 5, 1, tzinfo=UTC)


def stock(standin, works, member="1"):
    dois = [f"10.5555/{member}.{number:04}" for number in range(works)]
    for number, doi in enumerate(dois):
        standin.add(work(doi, member=member, indexed=stamp(LONG_AGO + timedelta(days=number / 30))))
    return dois


def hours_ago(standin, hours):
    return standin.now() - timedelta(hours=hours)


def sync(home, **options):
    (result,) = crossduck.sync(home=home.root, **options)
    return result


def status(home):
    with reading(home) as db:
        return feed_statuses(home, read_settings(home), db, next_due)[0]


def members(home, feed="one"):
    return [
        doi for (doi,) in query(home, "SELECT doi FROM feed_works WHERE feed = ? ORDER BY 1", feed)
    ]


def served(standin):
    """The works that were downloaded since the last call."""
    dois = [doi for request in standin.requests for doi in request.served]
    standin.requests.clear()
    return sorted(dois)


def bookkeeping(home):
    tables = ("feed_works", "ops.feed_checkpoints", "ops.feed_windows")
    return [query(home, f"FROM {table} ORDER BY ALL") for table in tables]


@pytest.fixture
def dois(home, standin, monkeypatch):
    """A feed of eight works that come three to a page."""
    monkeypatch.setenv("CROSSDUCK_SYNC_PAGE_ROWS", "3")
    add_feed(home, "one", Feed(filter="member:1"))
    stock(standin, 2, member="2")
    return stock(standin, 8)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("synced") / "home")


@pytest.fixture
def synced(home, standin, dois, template):
    """The home after that feed's first sync, which is load 1 and is run only once."""
    if not template.root.exists():
        sync(home)
        shutil.copytree(home.root, template.root)
    shutil.copytree(template.root, home.root, dirs_exist_ok=True)
    standin.requests.clear()


def test_five_thousand_works_take_few_requests_and_one_load(home, standin):
    add_feed(home, "one", Feed(filter="member:1"))
    stock(standin, 5000)
    result = sync(home)
    assert len(standin.requests) <= 15 and len(result.load_ids) == 1
    assert (result.expected, result.received, result.counts["works_new"]) == (5000, 5000, 5000)


def test_later_syncs_take_only_what_was_indexed_since(home, standin, dois):
    sync(home)
    assert members(home) == served(standin) == dois
    assert abs(status(home).checkpoint - datetime.now(UTC)) < timedelta(minutes=5)

    standin.add(work("10.5555/late", member="1", indexed=stamp(hours_ago(standin, 2.5))))
    standin.reindex(dois[0], is_referenced_by_count=77)
    counts = sync(home).counts
    assert served(standin) == [dois[0], "10.5555/late"]
    kinds = ("works_new", "works_changed", "works_citation_count_only")
    assert [counts.get(kind, 0) for kind in kinds] == [1, 0, 1]
    assert query(home, "SELECT cited_by_count FROM works WHERE doi = ?", dois[0]) == [(77,)]
    assert (status(home).works, status(home).expected, status(home).received) == (9, 2, 2)


def test_an_empty_feed_is_a_success_and_asks_by_the_calendar_year(home, standin):
    add_feed(home, "one", Feed(query="nothing"))
    # A day in the first ISO week of the next year.
    standin.clock_offset = datetime(2025, 12, 29, 12, tzinfo=UTC) - datetime.now(UTC)
    assert sync(home).received == 0
    assert all("until-index-date:2025-12-29T" in r.params["filter"] for r in standin.requests[1:])
    assert status(home).checkpoint and status(home).problem is None


def test_a_work_that_comes_twice_is_one_row_the_newer(home, standin, dois):
    def move_to_the_last_page(request):
        if request.is_later_page and "moved" not in standin.documents[dois[0]].words:
            late = LONG_AGO + timedelta(days=9)
            standin.reindex(dois[0], late, created=stamp(standin.now()), title=["Moved"])

    standin.before_answer = move_to_the_last_page
    assert sync(home).received == 8
    assert served(standin).count(dois[0]) == 2
    assert query(home, "SELECT title FROM works WHERE doi = ?", dois[0]) == [("Moved",)]


def test_a_work_that_leaves_its_window_unread_arrives_with_the_next(home, standin, dois):
    def reindex_the_last(request):
        if request.is_later_page:
            standin.before_answer = lambda request: None
            standin.reindex(dois[-1], standin.now() + timedelta(minutes=5))

    standin.before_answer = reindex_the_last
    standin.fail(504, when=lambda request: request.is_later_page, times=1)
    sync(home)
    assert members(home) == dois[:-1]
    standin.clock_offset = timedelta(minutes=6)
    sync(home)
    assert members(home) == dois


@pytest.mark.parametrize("hours", [-30, 30])
def test_a_wrong_clock_loses_nothing(home, standin, dois, hours):
    standin.clock_offset = timedelta(hours=hours)
    standin.reindex(dois[0])
    sync(home)
    assert members(home) == dois
    standin.add(work("10.5555/late", member="1", indexed=stamp(hours_ago(standin, 2))))
    assert sync(home).counts["works_new"] == 1


@pytest.mark.parametrize("fault", ["lost", "poison"])
def test_the_checkpoint_waits_for_a_missing_work(home, standin, dois, fault):
    if fault == "lost":
        standin.lose = lambda request, matches: [dois[5]]
    else:
        standin.poison = {dois[5]}
    with pytest.raises(SyncFailedError, match=dois[5] if standin.poison else "Incomplete"):
        sync(home)
    assert members(home) == dois[:5] + dois[6:]
    waiting = status(home)
    assert waiting.checkpoint is None or waiting.checkpoint < LONG_AGO + timedelta(days=5 / 30)
    assert waiting.expected == waiting.received + 1 and "Incomplete" in waiting.problem

    standin.lose, standin.poison = lambda request, matches: (), set()
    sync(home)
    assert members(home) == dois
    assert status(home).checkpoint > hours_ago(standin, 1) and status(home).problem is None


def test_a_failed_feed_is_a_failed_flow_run_with_the_reason(home, standin, dois):
    standin.fail(403)
    with prefect_runtime(home):
        state = sync_module.sync_flow(str(home.root), return_state=True)
    assert state.is_failed() and "Feed one: Crossref refused" in state.message
    assert feed_statuses(home, read_settings(home), None, next_due)[0].outcome == "failed"


def test_a_page_that_always_fails_keeps_staged_pages_and_checkpoint(home, standin, dois, synced):
    before, files = bookkeeping(home), len(stored_paths(home))
    for doi in dois:
        standin.reindex(doi)
    standin.fail(503, when=lambda request: request.is_later_page)
    with pytest.raises(SyncFailedError, match="HTTP 503"):
        sync(home)
    assert bookkeeping(home) == before and len(stored_paths(home)) > files


def test_a_failing_feed_does_not_stop_the_others(home, standin, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_PLUS_TOKEN", "sEcReT")
    monkeypatch.setenv("CROSSDUCK_MAILTO", "private@example.org")
    add_feed(home, "typo", Feed(filter="membre:1"))
    add_feed(home, "one", Feed(filter="member:1", export="out"))
    dois = stock(standin, 3)
    done = run_cli(home, "sync")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "Filter 'membre' specified but there is no such filter" in done.stderr
    assert "Feed one is up to date: expected 3, received 3." in done.stdout
    assert sum("membre" in each.params["filter"] for each in standin.requests) == 1
    assert members(home) == dois and "membre" in status(home).problem
    assert duckdb.read_parquet(str(home.root / "out" / "works.parquet")).shape[0] == 3
    stored = b"".join(path.read_bytes() for path in home.root.rglob("*") if path.is_file())
    assert b"sEcReT" not in stored and b"private" not in stored


def test_a_blocked_window_moves_nothing_until_it_is_accepted(home, standin, dois, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_GATE_QUARANTINED_RECORDS", "0")
    standin.documents["odd"] = Document.of({"member": "1", "title": ["No DOI"]}, doi="odd")
    with pytest.raises(GateBlockedError) as blocked:
        sync(home)
    assert blocked.value.exit_code == 3
    assert (status(home).outcome, status(home).checkpoint, members(home)) == ("blocked", None, [])
    ((check,),) = query(
        home, "SELECT check_name FROM ops.checks WHERE level = 'block' AND NOT passed"
    )
    result = sync(home, accept=[check])
    assert (result.expected, result.received, result.counts["records_quarantined"]) == (9, 9, 1)
    assert members(home) == dois and status(home).checkpoint


def test_a_large_feed_commits_as_it_goes_and_resumes(home, standin, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_SYNC_WINDOW_WORKS", "20")
    add_feed(home, "one", Feed(filter="member:1"))
    dois = stock(standin, 90)
    standin.token_on_last_page = False
    standin.overlap(lambda request: "cursor" in request.params)
    # Counted as they arrive, so windows that are asked for together cannot all slip through.
    windows = count(1)
    standin.fail(503, when=lambda request: "cursor" in request.params and next(windows) > 3)
    with pytest.raises(SyncFailedError):
        sync(home)
    merged = set(members(home))
    assert 0 < len(merged) < 90 and standin.peak_concurrency > 1
    standin.heal()
    served(standin)
    sync(home)
    assert members(home) == dois
    # Only a work in the second that two windows share may come again.
    assert len(merged.intersection(served(standin))) <= 1 and standin.violations == []


def test_windows_that_were_downloaded_before_a_crash_are_reused(home, standin, dois, monkeypatch):
    def crash(*_):
        raise CrossduckError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(SyncFailedError, match="disk is full"):
        patch.setattr(sync_module, "ingest", crash)
        sync(home)
    assert served(standin) == dois
    sync(home)
    assert served(standin) == [] and members(home) == dois


def test_index_dates_in_the_filter_bound_the_feed(home, standin):
    dois = stock(standin, 90)
    dates = "from-index-date:2024-05-02,until-index-date:2024-05-02"
    add_feed(home, "one", Feed(filter=f"member:1,{dates}", since="2020"))
    sync(home)
    assert members(home) == served(standin) == dois[30:60]
    assert sync(home).load_ids == [] and standin.requests == []


def test_a_changed_or_re_added_feed_starts_afresh(home, synced):
    home.settings_file.write_text(home.settings_file.read_text().replace("member:1", "member:2"))
    assert status(home).checkpoint is None
    sync(home)
    assert members(home) == ["10.5555/2.0000", "10.5555/2.0001"]
    remove_feed(home, "one")
    add_feed(home, "one", Feed(filter="member:2"))
    assert sync(home).received == 2


def test_full_drops_works_that_left_but_not_those_that_moved(home, standin, dois, synced):
    standin.reindex(dois[0], member="2")
    standin.alias(dois[1], dois[2])

    def reindex_the_last(request):
        if request.is_later_page:
            standin.reindex(dois[-1], standin.now() + timedelta(minutes=5))

    standin.before_answer = reindex_the_last
    standin.fail(503, when=lambda request: "select" in request.params)
    with pytest.raises(SyncFailedError):
        sync(home, full=True)
    assert members(home) == dois and dois[-1] not in served(standin)

    standin.heal()
    assert sync(home, full=True).works_dropped == 2
    assert served(standin) == [] and members(home) == dois[2:]
    assert query(home, "SELECT count(*) FROM works") == [(8,)]
    assert query(home, "SELECT full_load_id FROM ops.feed_checkpoints") == [(None,)]

    before = bookkeeping(home), data_tables(home)
    home.database.unlink()
    shutil.rmtree(home.root / "feeds")
    with prefect_runtime(home):
        rebuild_flow(str(home.root))
    assert (bookkeeping(home), data_tables(home)) == before
    assert status(home).outcome == "succeeded"


def test_a_window_that_full_finds_short_is_asked_for_again(home, standin, dois, synced):
    standin.add(work("10.5555/very-late", member="1", indexed=stamp(LONG_AGO)))
    standin.poison = {"10.5555/very-late"}
    with pytest.raises(SyncFailedError, match="very-late"):
        sync(home, full=True)
    standin.poison = set()
    sync(home)
    assert members(home) == [*dois, "10.5555/very-late"]
    served(standin)
    sync(home)
    assert served(standin) == []


def test_works_of_an_undone_sync_come_again(home, standin, dois, synced):
    standin.reindex(dois[0])
    sync(home)
    with prefect_runtime(home):
        undo_flow(str(home.root), 1)
    assert (members(home), status(home).checkpoint) == (dois[:1], None)
    sync(home)
    assert members(home) == dois


def test_the_suggested_start_is_where_the_bulk_file_ends(home, load):
    def dated(doi, created, indexed):
        moments = [stamp(datetime(2026, *day, tzinfo=UTC)) for day in (created, indexed)]
        return work(doi, created=moments[0], deposited=moments[1], indexed=moments[1])

    load(dated("10.5555/a", (2, 28), (3, 2)), dated("10.5555/b", (1, 1), (3, 9)), work("10.5555/c"))
    load(dated("10.5555/a", (2, 28), (9, 1)), dated("10.5555/new", (9, 1), (9, 1)))
    with reading(home) as db:
        assert suggested_since(db) == date(2026, 2, 27)


@pytest.mark.parametrize(
    ("line", "said"), [('filtre = "member:2"', "filtre"), ("filter = 2", "filter")]
)
def test_a_mistake_in_one_feed_fails_that_feed_alone(home, standin, line, said):
    dois = stock(standin, 2)
    stock(standin, 2, member="2")
    home.root.mkdir()
    home.settings_file.write_text(
        f'[feeds.typo]\nsince = 2020\n{line}\n[feeds.one]\nfilter = "member:1"\n'
    )
    with pytest.raises(SyncFailedError, match=f"feed typo: .*{said}"):
        crossduck.sync(home=home.root)
    assert query(home, "SELECT doi FROM works ORDER BY 1") == [(doi,) for doi in dois]
    assert said in status(home).problem
