"""A stand-in for the Crossref API: real HTTP on loopback, with limits and faults.

    standin.add(work("10.5555/a"))                    # content and switches: see Api
    standin.fail(504, times=1)                        # the next request
    standin.fail(503, when=lambda r: r.is_later_page) # for good
    standin.fail_at_random(0.2, seed=1)
    standin.requests, standin.violations              # what it saw

A fault is an HTTP status, an Answer, or one of the names in WIRE_FAULTS.
"""

import gzip
import itertools
import math
import random
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.standin_api import Answer, Api, exception

# drop: hang up unanswered. lose: the same, after the cursor has moved on. cut: half of the
# promised bytes. cut-unmarked: half of the JSON as a proper response. stall: never answer.
WIRE_FAULTS = ("drop", "lose", "cut", "cut-unmarked", "stall")
RANDOM_FAULTS = (429, 500, 502, 503, 504, "drop", "lose", "cut", "cut-unmarked")


@dataclass
class Request:
    # Still percent-encoded.
    path: str
    params: dict
    # Names in lower case.
    headers: dict
    time: float
    # The status sent, or the name of the wire fault.
    outcome: int | str | None = None
    # The DOIs of the whole records in a list's answer.
    served: list = field(default_factory=list)

    @property
    def kind(self):
        return "list" if self.path.removeprefix("/v1").count("/") == 1 else "single"

    @property
    def is_later_page(self):
        return self.params.get("cursor", "*") != "*"


@dataclass
class _Rule:
    fault: object
    when: object
    times: float


class StandIn(Api):
    def __init__(self):
        super().__init__()
        # Generous, so that tests are quick. They are advertised, and enforced with a 429.
        self.rates = {"single": 500, "list": 500}
        self.interval_seconds = 1
        self.concurrency = 3
        # "plain", "doubled" ("50, 50"), "old" (x-ratelimit-*), "garbled" or "absent".
        self.limit_headers = "plain"
        self.retry_after = None
        self.longest_request_line = 4096
        # When set, any other Plus token gets a 401 that quotes it.
        self.plus_token = None
        self.latency_seconds = 0
        self.gzip = True
        # Called with each request before it is answered, to change the index mid-walk.
        self.before_answer = lambda request: None

        self.requests = []
        self.violations = []
        self.peak_concurrency = 0
        self._active = 0
        self._rules = []
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, fault, when=lambda request: True, times=math.inf):
        self._rules.append(_Rule(fault, when, times))

    def fail_at_random(self, share, seed, faults=RANDOM_FAULTS):
        dice = random.Random(seed)
        self.fail(lambda: dice.choice(faults), when=lambda request: dice.random() < share)

    def overlap(self, when=lambda request: True, requests=2):
        """Hold the next such requests until that many are in flight, however slow the client."""
        together, held = threading.Barrier(requests), itertools.count(1)

        def hold(request):
            if when(request) and next(held) <= requests:
                with suppress(threading.BrokenBarrierError):
                    together.wait(timeout=60)

        self.before_answer = hold

    def heal(self):
        self._rules.clear()

    def respond(self, request, line_length):
        """The answer, and the wire fault to send it with."""
        with self._lock:
            self.requests.append(request)
            self._active += 1
            self.peak_concurrency = max(self.peak_concurrency, self._active)
            fault = self._over_limit(request) or self._refusal(request, line_length)
            fault = fault or self._fault(request)
        try:
            self._closing.wait(self.latency_seconds)
            self.before_answer(request)
            if fault in (None, "lose", "cut", "cut-unmarked"):
                return self.answer(request), fault
            if fault in WIRE_FAULTS:
                return None, fault
            return fault if isinstance(fault, Answer) else self._error(fault), None
        finally:
            # Before the answer is sent: a client that has it may rightly ask again at once.
            with self._lock:
                self._active -= 1

    def advertised(self, request):
        rate, interval = str(self.rates[request.kind]), f"{self.interval_seconds}s"
        polite = "mailto" in request.params or "mailto:" in request.headers.get("user-agent", "")
        pool = "polite" if polite else "public"
        plain = {
            "x-rate-limit-limit": rate,
            "x-rate-limit-interval": interval,
            "x-concurrency-limit": str(self.concurrency),
        }
        return {
            "plain": plain,
            "doubled": {name: f"{value}, {value}" for name, value in plain.items()},
            "old": {"x-ratelimit-limit": rate, "x-ratelimit-interval": interval},
            "garbled": dict.fromkeys(plain, "-0 lots"),
            "absent": {},
        }[self.limit_headers] | {"x-api-pool": f"{pool}-{request.kind.replace('list', 'array')}"}

    def _over_limit(self, request):
        since = request.time - self.interval_seconds
        recent = sum(
            since < each.time <= request.time and each.kind == request.kind
            for each in self.requests
        )
        if recent > self.rates[request.kind] or self._active > self.concurrency:
            self.violations.append(f"{recent} {request.kind} requests, {self._active} at once")
            return 429
        return None

    def _refusal(self, request, line_length):
        token = request.headers.get("crossref-plus-api-token")
        if self.plus_token and token and token != f"Bearer {self.plus_token}":
            return Answer(401, f"Unknown key {token}".encode())
        return 414 if line_length > self.longest_request_line else None

    def _fault(self, request):
        for rule in self._rules:
            if rule.times > 0 and rule.when(request):
                rule.times -= 1
                return rule.fault() if callable(rule.fault) else rule.fault
        return None

    def _error(self, status):
        if status == 500:
            return exception()
        headers = {"Content-Type": "text/html"}
        if self.retry_after is not None and status in (429, 503):
            headers["Retry-After"] = str(self.retry_after)
        phrase = BaseHTTPRequestHandler.responses[status][0]
        return Answer(status, f"<html><body><h1>{phrase}</h1></body></html>".encode(), headers)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        standin, target = self.server.standin, urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(target.path, dict(parse_qsl(target.query)), headers, time.monotonic())
        answer, fault = standin.respond(request, len(self.requestline))
        request.outcome = fault or answer.status
        self.close_connection = fault is not None
        if fault == "stall":
            standin._closing.wait(60)
        if fault in ("drop", "lose", "stall"):
            return
        body = answer.body[: len(answer.body) // 2] if fault == "cut-unmarked" else answer.body
        sent = standin.advertised(request) | answer.headers
        if body and standin.gzip and "gzip" in headers.get("accept-encoding", ""):
            body, sent["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        if fault:
            sent["Connection"] = "close"
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (sent | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.standin.now().timestamp())

    def log_message(self, *_):
        pass


@pytest.fixture
def standin(monkeypatch):
    """A running stand-in that crossduck is pointed at, with back-off cut to milliseconds."""
    with StandIn() as server:
        monkeypatch.setenv("CROSSDUCK_API_URL", server.url)
        monkeypatch.setenv("CROSSDUCK_API_BACKOFF_SECONDS", "0.001")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("CROSSDUCK_PLUS_TOKEN", raising=False)
        monkeypatch.delenv("CROSSDUCK_MAILTO", raising=False)
        yield server
