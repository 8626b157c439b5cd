"""Messages on their way to services on loopback: length, markup, order and refusals."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from markdown_it import MarkdownIt

from crossduck.core.errors import CrossduckError
from crossduck.outputs.notify.message import Message
from crossduck.outputs.notify.sending import deliver
from crossduck.outputs.notify.wording import failure_message, news_message, recovery_message

PAGE = (Path(__file__).parents[2] / "docs" / "watches.md").read_text()


def news(home, count=20, title="Tides " * 12, doi="10.5555/a_{}"):
    rows = [(doi.format(n), title) for n in range(count)]
    return news_message(home, "w", 1, ["doi", "title"], rows, count)


def send(outbox, addresses):
    """Gives the titles that still wait."""
    with suppress(CrossduckError):
        deliver(outbox, addresses, lambda: None)
    return [message.title for message in outbox]


@pytest.fixture
def teams(webhook, monkeypatch):
    """The documented address, at the webhook. Apprise speaks to Teams only over TLS."""
    post, webhook.urls = requests.post, []

    def without_tls(url, **options):
        webhook.urls.append(url)
        return post(url.replace("https://", "http://"), **options)

    monkeypatch.setattr(requests, "post", without_tls)
    monkeypatch.setattr("apprise.NotifyBase.request_rate_per_sec", 0)
    address = re.search(r"`(workflows://.*?)`", PAGE)[1]
    return address.replace("host:port", f"127.0.0.1:{webhook.server_port}")


def cards(webhook):
    return [post["attachments"][0]["content"]["body"][-1]["text"] for post in webhook.posts]


def test_teams_gets_the_rows_that_fit_as_links_and_the_command_for_all(home, webhook, teams):
    assert send([news(home)], teams) == []
    assert "/powerautomate/automations/direct/" in webhook.urls[0]
    (text,) = cards(webhook)
    assert 780 < len(text) <= 1000
    shown = MarkdownIt().render(text)
    links = re.findall(r'href="(.*?)"', shown)
    assert links == [f"https://doi.org/10.5555/a_{n}" for n in range(len(links))]
    assert f"And {20 - len(links)} more. For all 20, run:<br />\ncrossduck --home" in shown


def test_what_cannot_be_cut_is_sent_in_parts(home, webhook, teams):
    assert send([failure_message(home, "f", "cause " * 200, is_blocked=False)], teams) == []
    assert max(map(len, cards(webhook))) <= 1000
    assert "".join(cards(webhook)).count("cause") == 200


@pytest.mark.parametrize(
    "title",
    [
        "*a* _b_ `c` ~~d~~ <b>e</b> &amp; \\ # f | g",
        "![a](b) [c]: d <x:y>",
        "1. a 2) b",
    ],
)
def test_markdown_reads_as_the_text_does(home, webhook, title):
    message = news(home, 1, title, doi="10.5555/(a)*b*<{}>.")
    send([message], f"{webhook.url}?format=markdown")
    ((_, body),) = webhook.taken()
    paragraph = MarkdownIt("commonmark").enable("strikethrough").parse(body)[-2].children
    assert [(each.type, each.content.replace("\u200b", "")) for each in paragraph] == [
        ("text", "doi: "),
        ("link_open", ""),
        ("text", "doi.org/10.5555/%28a%29%2Ab%2A%3C0%3E."),
        ("link_close", ""),
        ("hardbreak", ""),
        ("text", f"title: {title}"),
    ]
    assert paragraph[1].attrs["href"] == "https://doi.org/10.5555/%28a%29%2Ab%2A%3C0%3E."


@pytest.mark.parametrize("status", [400, 413])
def test_a_limit_that_apprise_does_not_know_costs_the_rows_only(home, webhook, status):
    webhook.status_for = lambda post: status if len(post["message"]) > 500 else 200
    assert send([news(home), news(home, 1)], webhook.url) == []
    (_, cut), (_, whole) = webhook.taken()
    assert "20 new rows" in cut and "watch show w --message 1" in cut
    assert "https://doi.org/10.5555/a_0" in whole


@pytest.mark.parametrize(("status", "refused"), [(400, 5), (500, 2), (403, 2)])
def test_no_message_blocks_another(webhook, status, refused):
    webhook.status_for = lambda post: status if post["title"] == "bad" else 200
    outbox = [Message(title, "text") for title in (["bad"] * refused + ["good"]) * 2 + ["bad"]]
    assert set(send(outbox, webhook.url)) == {"bad"}
    assert len(webhook.taken()) == 2


def test_a_dead_address_gets_few_tries_and_the_newest_is_one_of_them(webhook):
    tried = []
    webhook.status_for = lambda post: tried.append(post["title"]) or 503
    outbox = [Message(title, "text") for title in "abcdefgh"]
    assert send(outbox, webhook.url) == list("abcdefgh")
    assert tried == list("abch")


def test_no_failure_is_told_after_its_recovery(home, webhook):
    webhook.status_for = lambda post: 503 if "failed" in post["title"] else 200
    outbox = [failure_message(home, feed, "why", is_blocked=False) for feed in "ab"]
    assert send([*outbox, recovery_message("a", [])], webhook.url) == [outbox[1].title]


@pytest.mark.parametrize("written", [list, ", ".join])
def test_each_address_gets_it_once_however_they_are_reordered(webhook, mailbox, written):
    outbox, mailbox.refuses = [Message("Title", "text")], True
    assert send(outbox, written([webhook.url, mailbox.url])) == ["Title"]
    mailbox.refuses = False
    assert send(outbox, written([mailbox.url, webhook.url])) == []
    assert (len(webhook.taken()), len(mailbox.taken())) == (1, 1)
