"""Watches on a warehouse that is changed directly, without flows."""

import logging
import re
import shlex
import shutil

import duckdb
import pytest

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.core.results import FeedResult
from crossduck.core.settings import Watch, read_settings
from crossduck.outputs.notify.feed_alerts import alert_problem, report_outcomes
from crossduck.outputs.notify.message import Message
from crossduck.outputs.notify.sending import deliver, masked
from crossduck.outputs.notify.watch_state import read_state
from crossduck.outputs.notify.watches import add_watch, remove_watch, run_watch, take_baselines
from crossduck.warehouse.storage.workspace import create_database
from tests.support.common import run_cli
from tests.support.receivers import SECRET

TITLES = "SELECT doi, title FROM works ORDER BY doi; -- all of them"


@pytest.fixture(scope="module")
def empty_warehouse(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "crossref.duckdb"
    with duckdb.connect() as db:
        create_database(db, path)
    return path


@pytest.fixture
def home(tmp_path, empty_warehouse):
    home = Home(tmp_path / "Ann's [home]")
    home.root.mkdir()
    shutil.copy(empty_warehouse, home.database)
    return home


def change(home, sql, *values):
    with duckdb.connect(home.database) as db:
        db.execute(sql, values)


def insert(home, doi, title=None):
    change(home, "INSERT INTO works (doi, title) VALUES (?, ?)", doi, title)


def run(home, name="w"):
    return run_watch(home, read_settings(home), name)


def links(messages):
    return [re.findall(r"https://doi\.org/(\S+)", body) for _, body in messages]


@pytest.mark.slow
def test_only_rows_that_are_new_are_sent_and_once(home, webhook):
    insert(home, "10.5555/old")
    add_watch(home, "w", Watch(TITLES, webhook.url))
    assert run(home) == 0
    insert(home, "10.5555/(new)<1>#?", "Fresh")
    assert [run(home), run(home)] == [1, 0]
    assert webhook.taken() == [
        (
            "crossduck watch w: 1 new row",
            "crossduck watch w: 1 new row.\n\n"
            "doi: https://doi.org/10.5555/%28new%29%3C1%3E%23%3F\ntitle: Fresh",
        )
    ]
    change(home, "DELETE FROM works WHERE title IS NULL")
    assert run(home) == 0
    insert(home, "10.5555/old")
    assert run(home) == 1


def test_any_columns_will_do(home, webhook):
    query = """SELECT doi, doi, [doi, NULL] AS "a ""b", {'x': 1} AS new, 'nan'::DOUBLE, [[1]],
        TIMESTAMPTZ '2026-01-01 00:00Z', NULL AS old FROM works, range(2)"""
    add_watch(home, "w", Watch(query, webhook.url))
    insert(home, "10.5555/a")
    assert [run(home), run(home)] == [1, 0]
    assert links(webhook.taken()) == [["10.5555/a"] * 3]


@pytest.mark.parametrize(("rows", "shown"), [(20, 20), (21, 20), (200_000, 20)])
@pytest.mark.slow
def test_a_long_result_is_cut(home, webhook, rows, shown):
    add_watch(home, "w", Watch("SELECT doi FROM works ORDER BY doi DESC", webhook.url))
    change(home, "INSERT INTO works (doi) SELECT printf('10.5555/%06d', range) FROM range(?)", rows)
    run(home)
    ((title, body),) = messages = webhook.taken()
    assert links(messages) == [[f"10.5555/{rows - 1 - n:06}" for n in range(shown)]]
    assert f"{rows:,} new rows" in title
    assert (f"And {rows - shown:,} more" in body) == (rows > shown)


@pytest.mark.slow
def test_the_command_in_a_cut_message_gives_its_rows_also_later(home, webhook):
    add_watch(home, "w", Watch("SELECT * FROM works", webhook.url))
    change(
        home,
        "INSERT INTO works (doi, title) SELECT '10.5555/' || range, ? FROM range(30)",
        "é" * 9999,
    )
    run(home)
    ((title, body),) = webhook.taken()
    assert len(title + body) < 2000
    insert(home, "10.5555/later")
    run(home)
    program, flag, folder, *command = shlex.split(body.splitlines()[-1])
    assert (program, flag, folder) == ("crossduck", "--home", str(home.root))
    assert len(run_cli(home, *command).stdout.splitlines()) == 31


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELEC 1",
        "SELECT '\udcff'",
        "FROM nothing",
        "DELETE FROM works",
        "FROM works; FROM works",
        "PRAGMA threads=1",
    ],
)
def test_a_broken_query_is_refused(home, webhook, query):
    with pytest.raises(CrossduckError, match="not added"):
        add_watch(home, "w", Watch(query, webhook.url))
    assert not home.settings_file.exists()


@pytest.mark.slow
def test_a_query_is_checked_also_before_the_first_load(home, webhook):
    home.database.unlink()
    with pytest.raises(CrossduckError, match="not added"):
        add_watch(home, "w", Watch("SELECT colour FROM works", webhook.url))
    add_watch(home, "w", Watch("FROM ops.loads, retractions", webhook.url))
    assert not home.database.exists()


@pytest.mark.parametrize("address", [None, f"nothing://{SECRET}", SECRET, f"slack://{SECRET}"])
def test_a_wrong_address_is_refused_without_being_repeated(home, address, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(UsageError, match="address") as refused:
        add_watch(home, "w", Watch(TITLES, address))
    assert SECRET not in str(refused.value) + caplog.text


def test_a_query_that_breaks_later_catches_up_once_it_works(home, webhook):
    add_watch(home, "w", Watch("SELECT doi, title::INT AS number FROM works", webhook.url))
    insert(home, "10.5555/a", "1")
    insert(home, "10.5555/b", "no number")
    with pytest.raises(CrossduckError):
        run(home)
    assert "Its query fails" in read_state(home, "w").problems[0]
    change(home, "DELETE FROM works WHERE doi = '10.5555/b'")
    run(home)
    assert (links(webhook.taken()), read_state(home, "w").problems) == ([["10.5555/a"]], [])


def test_a_watch_written_by_hand_hears_of_the_next_load(home, webhook):
    insert(home, "10.5555/old")
    for column, doi in ("doi", "10.5555/a"), ("doi AS renamed", "10.5555/b"):
        home.settings_file.write_text(
            f'notify = "{webhook.url}"\n[watches."../w"]\nquery = "SELECT {column} FROM works"'
        )
        take_baselines(home, read_settings(home))
        insert(home, doi)
        run(home, "../w")
        assert links(webhook.taken()) == [[doi]]
    remove_watch(home, "../w")
    assert list((home.root / "notify").iterdir()) == []


@pytest.mark.slow
def test_an_address_that_fails_gets_its_messages_later_and_the_other_once(
    home, webhook, mailbox, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG, "apprise")
    caplog.set_level(logging.DEBUG, "urllib3")
    monkeypatch.setenv("HOOK", webhook.url)
    add_watch(home, "w", Watch(TITLES, ["${HOOK}", mailbox.url]))
    webhook.status = 503
    for doi in ("10.5555/a", "10.5555/b"):
        insert(home, doi)
        with pytest.raises(CrossduckError, match=r"Could not send to \$\{HOOK\}.*503"):
            run(home)
    monkeypatch.delenv("HOOK")
    insert(home, "10.5555/c")
    with pytest.raises(CrossduckError, match="needs the variable HOOK"):
        run(home)
    assert len(mailbox.mails) == 3
    monkeypatch.setenv("HOOK", webhook.url)
    webhook.status = 200
    run(home)
    each_once = [["10.5555/a"], ["10.5555/b"], ["10.5555/c"]]
    assert links(webhook.taken()) == links(mailbox.taken()) == each_once
    assert read_state(home, "w").problems == []
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("slack://a/b/c", "slack://..."),
        ("a:b@c", "..."),
        ("$A", "$A"),
        ("json://x/${A}", "json://..."),
    ],
)
def test_no_more_than_an_addresses_scheme_is_shown(address, shown):
    assert masked(address) == shown


HOSTILE = "<b>x</b> <!channel> @everyone [here](http://example.org) *y*"


def test_text_stays_text_in_mail_and_html(home, webhook, mailbox):
    addresses = [f"{mailbox.url}&format=html", webhook.url, f"{webhook.url}?format=markdown"]
    add_watch(home, "w", Watch(TITLES, addresses))
    insert(home, "10.5555/a", f"{HOSTILE}\r\nBcc: x@example.org\x1b")
    run(home)
    (mail,) = mailbox.mails
    assert "&lt;b&gt;x" in mail.get_body(["html"]).get_content() and mail["Bcc"] is None
    (_, plain), (_, markdown) = webhook.taken()
    assert plain.endswith(f"title: {HOSTILE} Bcc: x@example.org\\x1b")
    assert "[here](" not in markdown and "*y*" not in markdown


@pytest.mark.parametrize(
    ("plugin", "setting", "address"),
    [
        (
            "slack.NotifySlack",
            "webhook_url",
            "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        ),
        ("discord.NotifyDiscord", "notify_url", f"discord://{'1' * 24}/{'t' * 64}"),
    ],
)
def test_text_mentions_nobody_in_a_chat(webhook, monkeypatch, plugin, setting, address):
    from apprise import Apprise

    service = type(Apprise.instantiate(address))
    assert f"{service.__module__}.{service.__name__}" == f"apprise.plugins.{plugin}"
    assert getattr(service, setting).startswith("https://")
    monkeypatch.setattr(service, setting, f"http://127.0.0.1:{webhook.server_port}")
    deliver([Message("Title", HOSTILE)], address, lambda: None)
    (post,) = map(str, webhook.posts)
    assert "everyone" in post
    assert not any(syntax in post for syntax in ("<!channel", "@everyone", "](http"))


def test_a_feed_is_reported_when_it_breaks_and_when_it_recovers(home, webhook, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_NOTIFY", webhook.url)
    good, bad = FeedResult("a"), FeedResult("a", "blocked", "The gate said no. Use --accept.")
    report_outcomes(home, [good])
    webhook.status = 500
    with pytest.raises(CrossduckError):
        report_outcomes(home, [bad, FeedResult("b")])
    assert "1 message(s)" in alert_problem(home)
    webhook.status = 200
    for result in bad, good, good:
        report_outcomes(home, [result])
    (broke, why), (recovered, _) = webhook.taken()
    assert broke == "crossduck feed a: the sync was blocked" and bad.reason in why
    assert recovered == "crossduck feed a: the sync has recovered"
    assert alert_problem(home) is None


def test_a_wrong_address_for_alerts_shows_before_it_is_needed(home, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_NOTIFY", f"slak://{SECRET}")
    with pytest.raises(CrossduckError):
        report_outcomes(home, [FeedResult("a")])
    assert "cannot use the address 'slak://...'" in alert_problem(home)


def test_a_query_that_is_corrected_by_hand_catches_up(home, webhook):
    change(home, "CREATE TABLE ours AS SELECT '10.5555/old' AS doi")
    add_watch(home, "w", Watch("FROM ours", webhook.url))
    change(home, "ALTER TABLE ours RENAME TO papers")
    change(home, "INSERT INTO papers VALUES ('10.5555/new')")
    with pytest.raises(CrossduckError):
        run(home)
    home.settings_file.write_text(home.settings_file.read_text().replace("ours", "papers"))
    take_baselines(home, read_settings(home))
    run(home)
    assert links(webhook.taken()) == [["10.5555/new"]]
