import logging
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import format_datetime

import pytest

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import read_settings
from crossduck.staging.api import client as client_module
from crossduck.staging.api.client import (
    CrossrefClient,
    PageTooLargeError,
    RefusedError,
    ServerError,
    UnavailableError,
    work_path,
)
from crossduck.staging.api.pacing import Pacer
from tests.support.standin import RANDOM_FAULTS, StandIn
from tests.support.standin_api import Answer

TOKEN = "sEcReT.to/ken"


@pytest.fixture
def connect(standin, tmp_path, monkeypatch):
    standin.add({"DOI": "10.5555/a<b>#?;"}, {"DOI": "10.5555/new"})

    def connect(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"CROSSDUCK_{name}".upper(), str(value))
        return CrossrefClient(read_settings(Home(tmp_path)))

    return connect


def test_identifies_itself_and_keeps_the_address_out_of_the_url(standin, connect):
    with connect(mailto="jo+x@example.org") as client:
        reply = client.get("/works", {"rows": 1})
    (request,) = standin.requests
    assert request.params == {"rows": "1", "mailto": "jo+x@example.org"}
    assert request.headers["user-agent"].startswith("crossduck/")
    assert request.headers["user-agent"].endswith("(mailto:jo+x@example.org)")
    assert reply.url == f"{standin.url}/works?rows=1"


def test_hints_once_at_a_missing_address(connect, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("crossduck"), "propagate", True)
    client_module.hint_at_mailto.cache_clear()
    with caplog.at_level(logging.INFO, "crossduck"), connect(), connect():
        assert caplog.text.count("CROSSDUCK_MAILTO") == 1


def test_not_found_redirect_and_too_long_are_answers(standin, connect):
    standin.alias("10.5555/old", "10.5555/new")
    with connect() as client:
        assert client.get(work_path("10.5555/a<b>#?;")).status == 200
        assert client.get(work_path("10.5555/none")).status == 404
        assert client.get(work_path("10.5555/old")).location == f"{standin.url}/works/10.5555/new"
        assert client.get("/works", {"query": "x" * 5_000}).status == 414
        assert client.get("/works", {"query": "x" * 100_000}).status == 414
    assert len(standin.requests) == 4


HTML_200 = Answer(200, b"<html>Sign in to the guest network</html>")


@pytest.mark.parametrize("fault", [*RANDOM_FAULTS, 408, "stall", HTML_200])
@pytest.mark.slow
def test_passing_faults_are_retried(standin, connect, fault):
    with connect(api_timeout_seconds=0.3 if fault == "stall" else 30) as client:
        healthy = client.get("/works")
        standin.fail(fault, times=2)
        assert client.get("/works").body == healthy.body
    assert len(standin.requests) >= 4


def test_retries_are_bounded(standin, connect):
    standin.fail(503)
    with connect(api_attempts=3) as client, pytest.raises(UnavailableError, match="HTTP 503"):
        client.get("/works")
    assert len(standin.requests) == 3


def test_a_caller_can_give_up_early_on_500(standin, connect):
    standin.fail(500)
    with connect() as client, pytest.raises(ServerError):
        client.get("/works", attempts_on_500=2)
    assert len(standin.requests) == 2


def test_an_oversized_page_is_not_retried(standin, connect, monkeypatch):
    standin.too_long_above_rows = 250
    with connect() as client:
        with pytest.raises(PageTooLargeError):
            client.get("/works", {"rows": 251})
        monkeypatch.setattr(client_module, "_LONGEST_BODY", 100)
        with pytest.raises(PageTooLargeError):
            client.get("/works")
    assert len(standin.requests) == 2


def test_retry_after_is_honoured(standin, connect):
    standin.retry_after = 0.4
    standin.fail(429, times=1)
    with connect() as client:
        client.get("/works")
    first, second = standin.requests
    assert second.time - first.time >= 0.4


def test_a_very_long_retry_after_ends_the_run(standin, connect):
    standin.clock_offset = timedelta(days=-3)
    standin.retry_after = format_datetime(standin.now() + timedelta(hours=2), usegmt=True)
    standin.fail(503)
    with connect() as client, pytest.raises(UnavailableError, match="pause of 120 minutes"):
        client.get("/works")
    assert len(standin.requests) == 1


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_stops_at_once_with_the_reason(standin, connect, status):
    standin.fail(Answer(status, b"Blocked for a reason"))
    with connect() as client, pytest.raises(RefusedError, match="Blocked for a reason"):
        client.get("/works")
    assert len(standin.requests) == 1


@pytest.mark.slow
def test_no_network_is_one_line_after_two_attempts(connect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        # Eight attempts with this back-off would take minutes.
        with (
            connect(api_url=url, api_backoff_seconds=0.5) as client,
            pytest.raises(UnavailableError, match=rf"^Cannot reach {url} [^\n]*\Z"),
        ):
            client.get("/works")


def test_the_token_is_sent_but_never_shown(standin, connect, caplog):
    standin.plus_token = "another"
    with (
        caplog.at_level(logging.DEBUG),
        connect(plus_token=TOKEN + "\n") as client,
        pytest.raises(RefusedError, match="Unknown key") as refusal,
    ):
        client.get("/works")
    assert standin.requests[0].headers["crossref-plus-api-token"] == f"Bearer {TOKEN}"
    assert "sEcReT" not in str(refusal.value) + caplog.text


def test_the_token_does_not_follow_a_redirect(standin, connect):
    with StandIn() as elsewhere, connect(plus_token=TOKEN) as client:
        standin.fail(Answer(302, headers={"Location": f"{elsewhere.url}/works"}))
        assert client.get("/works").status == 302
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    "variables",
    [
        {"plus_token": "sEcReT\nmore"},
        {"api_url": "127.0.0.1"},
        {"api_url": "http://u:sEcReT@127.0.0.1"},
    ],
)
def test_bad_settings_are_refused_without_quoting_them(connect, variables):
    with pytest.raises(UsageError) as error:
        connect(**variables)
    assert "sEcReT" not in str(error.value)


@pytest.mark.parametrize("headers", ["plain", "doubled"])
@pytest.mark.slow
def test_threads_use_the_advertised_limits_and_no_more(standin, connect, headers):
    standin.limit_headers, standin.latency_seconds = headers, 0.1
    # The first request goes alone, since its answer tells the limits.
    standin.overlap(lambda request: request is not standin.requests[0], requests=3)
    standin.rates, standin.interval_seconds = {"list": 4, "single": 6}, 0.25
    paths = ["/works", work_path("10.5555/new")] * 9
    with connect() as client, ThreadPoolExecutor(8) as pool:
        assert {reply.status for reply in pool.map(client.get, paths)} == {200}
    assert standin.violations == []
    assert standin.peak_concurrency == 3


def test_the_stand_in_notices_a_client_that_is_too_fast(standin, connect):
    standin.limit_headers, standin.rates["single"] = "absent", 2
    standin.interval_seconds = 3600
    with connect(api_attempts=1) as client, pytest.raises(UnavailableError, match="429"):
        for _ in range(5):
            client.get(work_path("10.5555/new"))
    assert standin.violations


def learnt_limits(headers):
    pacer = Pacer(max_concurrency=6)
    pacer.learn("list", headers)
    allowance = pacer._allowances["list"]
    return allowance.requests, allowance.seconds, pacer.concurrency


@pytest.mark.parametrize(
    ("headers", "limits"),
    [
        ({"x-rate-limit-limit": "50, 50", "x-rate-limit-interval": "1s, 1s"}, (50, 1, 1)),
        ({"x-ratelimit-limit": "9", "x-ratelimit-interval": "2m"}, (9, 120, 1)),
        ({"x-rate-limit-limit": "0", "x-rate-limit-interval": "soon"}, (1, 1, 1)),
        ({"x-rate-limit-limit": "150", "x-api-pool": "plus"}, (150, 1, 6)),
        ({"x-concurrency-limit": "500"}, (1, 1, 6)),
        ({}, (1, 1, 1)),
    ],
)
def test_limit_headers_are_parsed_or_the_public_limits_hold(headers, limits):
    assert learnt_limits(headers) == limits


def test_closing_wakes_a_thread_that_is_backing_off(standin, connect):
    standin.fail(503)
    with ThreadPoolExecutor(1) as pool:
        with connect(api_backoff_seconds=60) as client:
            waiting = pool.submit(client.get, "/works")
            while not standin.requests or standin.requests[0].outcome is None:
                time.sleep(0.01)
        assert "closed" in str(waiting.exception(timeout=10))
