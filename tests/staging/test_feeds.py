"""Feed settings, their commands, and what status makes of a feed's runs."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from crossduck.cli.commands.feeds import describe_feed
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.settings import Feed, read_settings
from crossduck.flows.scheduling.cron import next_due
from crossduck.outputs.answers.feed_status import feed_statuses
from crossduck.staging.api.slices import api_time
from crossduck.staging.feeds.definition import slice_of
from crossduck.staging.feeds.feed_file import add_feed, remove_feed
from crossduck.staging.feeds.feed_runs import FeedRun, feed_path, recorded_run
from tests.support.common import run_cli

JOURNAL = Feed(filter="issn:1386-7857")
BY_HAND = """\
# Our warehouse
mailto = "jo@example.org"  # for the polite pool

[feeds.old]
filter = "member:1"

# Strict on purpose
[gate]
replaced_works = 5
"""


def write_settings(home, text):
    home.root.mkdir(parents=True, exist_ok=True)
    home.settings_file.write_text(text)


def status(home):
    (only,) = feed_statuses(home, read_settings(home), None, next_due)
    return only


@pytest.mark.slow
def test_the_commands_work_offline(home, standin):
    options = ["--filter", "member:1", "--filter", "type:book", "--cron", "0 5 * * *"]
    assert run_cli(home, "feed", "add", "books", *options, "--export", "out").returncode == 0
    wanted = Feed(filter="member:1,type:book", cron="0 5 * * *", export="out")
    assert read_settings(home).feeds == {"books": wanted}
    listed = run_cli(home, "feed", "list").stdout
    assert "member:1,type:book" in listed and "never" in listed
    unknown = run_cli(home, "sync", "book")
    assert unknown.returncode == 2 and "The feeds are: books" in unknown.stderr
    assert run_cli(home, "feed", "remove", "books").returncode == 0
    assert read_settings(home).feeds == {} and standin.requests == []


@pytest.mark.slow
def test_no_network_is_one_line_and_a_problem(home):
    add_feed(home, "j", JOURNAL)
    done = run_cli(home, "sync")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "Cannot reach http://127.0.0.1" in line
    assert not home.prefect.exists()
    monitored = run_cli(home, "status")
    assert monitored.returncode == 1 and "Cannot reach" in monitored.stdout


def test_comments_and_permissions_survive_editing(home):
    write_settings(home, BY_HAND)
    home.settings_file.chmod(0o600)
    odd = Feed(query='a "b" \\ #c\'s = [é]')
    add_feed(home, "v1.2-é", odd)
    remove_feed(home, "old")
    text = home.settings_file.read_text()
    assert "# Our warehouse\n" in text and "# for the polite pool\n" in text
    assert "# Strict on purpose\n" in text
    assert read_settings(home).feeds == {"v1.2-é": odd}
    assert home.settings_file.stat().st_mode & 0o777 == 0o600


def test_a_comment_stays_with_the_table_below_it(home):
    write_settings(home, BY_HAND)
    remove_feed(home, "old")
    assert "# Strict on purpose\n[gate]" in home.settings_file.read_text()


@pytest.mark.parametrize(
    "text",
    [
        'feeds = { old = { filter = "member:1" } }\n',
        'feeds.old.filter = "member:1"\nmailto = "a@example.org"',
        '[feeds]\nold = { filter = "member:1" }\n',
        '[feeds.old]\r\nfilter = "member:1"\r\n[gate]\r\n[feeds.old2]\r\nquery = "x"',
    ],
)
def test_any_layout_can_be_edited(home, text):
    write_settings(home, text)
    before = read_settings(home)
    add_feed(home, "new", JOURNAL)
    assert read_settings(home).feeds == before.feeds | {"new": JOURNAL}
    remove_feed(home, "new")
    assert read_settings(home) == before
    remove_feed(home, "old")
    assert "old" not in read_settings(home).feeds


@pytest.mark.parametrize(
    ("name", "feed", "said"),
    [
        ("../up", JOURNAL, "cannot name"),
        ("a'; DROP TABLE works", JOURNAL, "cannot name"),
        ("OLD", JOURNAL, "already"),
        ("x", Feed(), "needs --since"),
        ("x", Feed(filter=" , ", query=" "), "needs --since"),
        ("x", Feed(filter="1386-7857"), "not name:value"),
        ("x", Feed(filter="filter=issn:1386-7857"), "not name:value"),
        ("x", Feed(filter="issn:"), "not name:value"),
        ("x", Feed(query="a\x1b[2J"), "unprintable"),
        ("x", Feed(since="01/02/2026"), "no date"),
        ("x", Feed(since="2026-02-30"), "no date"),
        ("x", Feed(since="2926"), "future"),
        ("x", Feed(filter="from-index-date:soon"), "no date"),
        ("x", Feed(filter="until-index-date:2020", since="2021"), "empty"),
    ],
)
def test_a_bad_feed_is_refused_and_nothing_is_written(home, name, feed, said):
    write_settings(home, BY_HAND)
    with pytest.raises(UsageError, match=said):
        add_feed(home, name, feed)
    assert home.settings_file.read_text() == BY_HAND


def test_index_dates_in_the_filter_narrow_the_span():
    text = "from-index-date:2023-03, type:book,from-index-date:2023-02,until-index-date:2024-02"
    wanted = slice_of(Feed(filter=text, since="2022-06-01T10"))
    assert wanted.terms == ("type:book",)
    assert list(map(api_time, wanted.span)) == ["2023-02-01T00:00:00", "2024-02-29T23:59:59"]


@pytest.mark.parametrize("since", ["2026", "2026-01-01", "2026-01-01T00:00:00Z", '"2026-1-1"'])
def test_a_start_needs_no_quotes(home, since):
    write_settings(home, f"[feeds.all]\nsince = {since}\n")
    assert api_time(slice_of(read_settings(home).feeds["all"]).span.start) == "2026-01-01T00:00:00"


def test_times_carry_the_calendar_year_in_iso_week_one():
    moment = datetime(2025, 12, 29, 6, tzinfo=UTC)
    assert moment.isocalendar().year == 2026
    assert api_time(int(moment.timestamp())) == "2025-12-29T06:00:00"


def test_only_what_a_feed_wants_defines_it():
    definition = slice_of(Feed("a:1,b:2")).definition
    assert definition == slice_of(Feed("b:2, a:1", cron="@daily", export="x")).definition
    others = [Feed("a:1"), Feed("a:1,b:2", query="q"), Feed("a:1,b:2", since="2020")]
    assert definition not in [slice_of(feed).definition for feed in others]


def test_a_failure_is_a_problem_until_a_run_succeeds(home):
    add_feed(home, "j", JOURNAL)
    assert (status(home).outcome, status(home).problem) == (None, None)
    with pytest.raises(CrossduckError), recorded_run(home, "j"):
        raise CrossduckError("No network.")
    assert "The last sync failed: No network." in describe_feed(status(home))
    with recorded_run(home, "j") as run:
        assert status(home).outcome == "running" and "No network." in status(home).problem
        run.expected = run.received = 1234
    assert status(home).problem is None
    assert "expected 1,234, received 1,234" in describe_feed(status(home))


def test_a_killed_run_is_a_problem(home):
    add_feed(home, "j", JOURNAL)
    script = (
        "import os, sys\n"
        "from crossduck.staging.feeds.feed_runs import Home, recorded_run\n"
        "with recorded_run(Home.locate(sys.argv[1]), 'j'): os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, home.root]).returncode == -9
    assert status(home).outcome == "interrupted" and "interrupted" in status(home).problem


@pytest.mark.parametrize("outcome", ["added", "succeeded"])
@pytest.mark.parametrize(
    ("cron", "hours_ago", "is_overdue"),
    [("@hourly", 0.9, False), ("@hourly", 2.1, True), ("0 5 * * *", 26, True), (None, 999, False)],
)
def test_a_scheduled_feed_becomes_overdue(home, outcome, cron, hours_ago, is_overdue):
    add_feed(home, "j", Feed(filter="member:1", cron=cron))
    run = FeedRun(outcome, datetime.now(UTC) - timedelta(hours=hours_ago))
    feed_path(home, "j", "json").write_bytes(msgspec.json.encode(run))
    assert ("overdue" in (status(home).problem or "")) == is_overdue


def test_a_feed_that_was_written_wrongly_by_hand_is_a_problem(home):
    write_settings(home, '[feeds."../x"]\nsince = "yesterday"\n')
    assert "no date" in status(home).problem
    assert feed_path(home, "../x", "json").parent == home.root / "feeds"


@pytest.mark.parametrize(
    ("feed", "advice"),
    [
        (Feed("query.affiliation:Uppsala, Sweden"), "--field-query affiliation:Uppsala"),
        (Feed("type:book, Query.author=Jo Berg"), "--field-query 'author:Jo Berg'"),
        (Feed("query:ducks"), "--query ducks"),
        (Feed(field_query=["afiliation:Uppsala"]), "The fields are affiliation, "),
        (Feed(field_query=["affiliation: "]), "FIELD:WORDS"),
        (Feed(field_query=["author:A", "query.author=B"]), "two queries of author"),
        (Feed("type:book", where="colour = 'red'"), "--where does not work"),
    ],
)
def test_a_query_or_condition_that_cannot_work_is_refused_at_once(home, feed, advice):
    with pytest.raises(CrossduckError, match=advice):
        add_feed(home, "x", feed)
    assert not home.settings_file.exists()


def test_queries_and_condition_are_part_of_what_a_feed_is():
    plain = Feed("type:book")
    feeds = [plain, Feed("type:book", where="true"), Feed("type:book", field_query=["author:A"])]
    assert len({slice_of(feed).definition for feed in feeds}) == 3
    assert slice_of(plain).definition == '{"filter": "type:book"}'
