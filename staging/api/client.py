"""The Crossref REST API over httpx: identified, paced, and patient with passing faults."""

import json
import os
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from typing import Self
from urllib.parse import quote, urlencode, urljoin

import httpx
import msgspec

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.messages import log
from crossduck.core.settings import Settings
from crossduck.staging.api.pacing import Pacer, RequestKind
from crossduck.staging.api.reachability import CONNECT_SECONDS, cannot_reach, checked_base

TOKEN_VARIABLE = "CROSSDUCK_PLUS_TOKEN"
_LONGEST_BODY = 512 << 20
_LONGEST_BACKOFF_SECONDS = 60
_LONGEST_RETRY_AFTER_SECONDS = 900
# A body may take this many time-outs to trickle in.
_TIMEOUTS_PER_BODY = 5
_ANSWERS = {301, 302, 303, 307, 308, 404, 414}
_ADVICE = {
    400: "Correct the filter or query.",
    401: f"Check {TOKEN_VARIABLE}, or unset it.",
    403: "Crossref has blocked this client; write to its support.",
}


@dataclass(frozen=True)
class Reply:
    """An answer: 200 with whole JSON, a redirect, 404, or 414 for a request that is too long."""

    status: int
    body: bytes
    # Without the mailto, and so fit to be stored.
    url: str
    # Where a redirect points, as an absolute URL. It is never followed.
    location: str | None = None
    # Crossref's clock.
    date: datetime | None = None


class RefusedError(CrossduckError):
    """Crossref rejected the request; asking again would not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnavailableError(CrossduckError):
    """No usable answer came, however often we asked."""


class ServerError(UnavailableError):
    """A lasting 500, which one record in the answer can cause."""


class PageTooLargeError(ServerError):
    """The same request with fewer rows may work."""


@dataclass(frozen=True)
class _Setback:
    reason: str
    status: int | None = None
    retry_after: float = 0
    is_unreachable: bool = False


def work_path(doi: str) -> str:
    return "/works/" + quote(doi, safe="")


class CrossrefClient:
    """One for a whole run, shared by its threads. Leaving the `with` stops those that wait."""

    def __init__(self, settings: Settings) -> None:
        self._api = settings.api
        self._base = checked_base(settings.api_url)
        self._mailto = (settings.mailto or "").strip()
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip().removeprefix("Bearer ")
        self._pacer = Pacer(self._api.max_concurrency)
        self._has_connected = False
        self._http = httpx.Client(
            headers=self._identity(),
            timeout=httpx.Timeout(self._api.timeout_seconds, connect=CONNECT_SECONDS),
            follow_redirects=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pacer.stop()
        self._http.close()

    @property
    def concurrency(self) -> int:
        """How many requests may run at once; 1 until the first answer has told."""
        return self._pacer.concurrency

    def get(
        self,
        path: str,
        params: Mapping[str, str | int] | None = None,
        *,
        attempts_on_500: int | None = None,
    ) -> Reply:
        """Ask for `path`, which is percent-encoded already.

        A caller that can work around a record that breaks the server lowers `attempts_on_500`.
        """
        url = _with_query(self._base + path, params or {})
        kind: RequestKind = "list" if path.count("/") != 2 else "single"
        attempts = errors_500 = 0
        while isinstance(outcome := self._attempt(url, kind), _Setback):
            attempts += 1
            errors_500 += outcome.status == 500
            if outcome.is_unreachable and not self._has_connected and attempts >= 2:
                raise UnavailableError(cannot_reach(self._base, outcome.reason))
            if attempts >= self._api.attempts or errors_500 == attempts_on_500:
                raise (ServerError if outcome.status == 500 else UnavailableError)(
                    f"Crossref gave no usable answer to {url} in {attempts} attempts "
                    f"({outcome.reason}). Try again later."
                )
            self._back_off(outcome, attempts)
        return outcome

    def _attempt(self, url: str, kind: RequestKind) -> Reply | _Setback:
        signed = _with_query(url, {"mailto": self._mailto} if self._mailto else {})
        try:
            with self._pacer.turn(kind), self._http.stream("GET", signed) as response:
                self._has_connected = True
                self._pacer.learn(kind, response.headers)
                body = self._read(response)
        except httpx.InvalidURL:
            # Everything but its length was checked or encoded.
            return Reply(414, b"", url)
        except httpx.RequestError as error:
            unreachable = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
            reason = self._without_token(f"{type(error).__name__}: {error}")
            return _Setback(reason, is_unreachable=isinstance(error, unreachable))
        return self._judge(url, response, body)

    def _read(self, response: httpx.Response) -> bytes:
        deadline = time.monotonic() + _TIMEOUTS_PER_BODY * self._api.timeout_seconds
        chunks, size = [], 0
        for chunk in response.iter_bytes():
            chunks.append(chunk)
            size += len(chunk)
            if size > _LONGEST_BODY:
                raise PageTooLargeError(f"An answer is larger than {_LONGEST_BODY >> 20} MB.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the answer arrived too slowly")
        return b"".join(chunks)

    def _judge(self, url: str, response: httpx.Response, body: bytes) -> Reply | _Setback:
        status, headers = response.status_code, response.headers
        date = _http_date(headers.get("date", ""))
        if status in _ANSWERS or (status == 200 and _is_whole_answer(body)):
            location = urljoin(url, headers["location"]) if "location" in headers else None
            return Reply(status, body, url, location, date)
        # The token goes before the text is shortened, which could leave half of it.
        said = _stated_reason(self._without_token(body.decode(errors="replace")))
        if status == 200:
            return _Setback(f"the answer is cut off or is not Crossref's JSON: {said[:80]}")
        reason = f"HTTP {status}: {said or response.reason_phrase}"
        if status == 500 and b"ContentTooLong" in body:
            raise PageTooLargeError(f"Crossref cannot send so large an answer ({reason}).")
        if status in (408, 429) or status >= 500:
            return _Setback(reason, status, _retry_after(headers.get("retry-after", ""), date))
        advice = _ADVICE.get(status, "Check the api_url setting and any proxy.")
        raise RefusedError(f"Crossref refused the request ({reason}). {advice}", status)

    def _back_off(self, setback: _Setback, attempts: int) -> None:
        if setback.retry_after > _LONGEST_RETRY_AFTER_SECONDS:
            raise UnavailableError(
                f"Crossref asks for a pause of {setback.retry_after / 60:.0f} minutes "
                f"({setback.reason}). Try again after that."
            )
        ceiling = min(self._api.backoff_seconds * 2 ** (attempts - 1), _LONGEST_BACKOFF_SECONDS)
        seconds = max(random.uniform(ceiling / 2, ceiling), setback.retry_after)
        if seconds >= 5:
            log.info("Crossref: %s. Trying again in %.0f s.", setback.reason, seconds)
        if setback.status == 429 or setback.retry_after:
            self._pacer.pause_everyone(seconds)
        self._pacer.sleep(seconds)

    def _identity(self) -> dict[str, str]:
        headers = {"User-Agent": f"crossduck/{version('crossduck')}"}
        if self._mailto:
            headers["User-Agent"] += f" (mailto:{quote(self._mailto, safe='@+')})"
        if self._token:
            # Left to httpx, this would be an error that quotes the header.
            if not re.fullmatch("[!-~]+", self._token):
                raise UsageError(f"{TOKEN_VARIABLE} holds a space or an odd character. Correct it.")
            headers["Crossref-Plus-API-Token"] = f"Bearer {self._token}"
        if not self._mailto and not self._token:
            hint_at_mailto()
        return headers

    def _without_token(self, text: str) -> str:
        if not self._token:
            return text
        return text.replace(self._token, "***").replace(self._token.replace("/", "\\/"), "***")


@cache
def hint_at_mailto() -> None:
    """Cached, so that it speaks once in a process."""
    log.info(
        "Hint: Crossref serves those who give an email address faster. "
        "Set CROSSDUCK_MAILTO, or mailto in crossduck.toml."
    )


def _with_query(url: str, params: Mapping[str, str | int]) -> str:
    if not params:
        return url
    return url + ("&" if "?" in url else "?") + urlencode(params, safe=":,*/", quote_via=quote)


class _Envelope(msgspec.Struct):
    status: str = "ok"


def _is_whole_answer(body: bytes) -> bool:
    """A body that was cut off can come with no sign of it in HTTP."""
    try:
        return msgspec.json.decode(body, type=_Envelope).status == "ok"
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    # The standard parser also takes half a surrogate pair, which must not cost a whole page.
    try:
        return bool(json.loads(body.decode(errors="replace"), parse_int=str)["status"] == "ok")
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _stated_reason(text: str) -> str:
    """One short line from an error body, be it Crossref's JSON, a gateway's HTML or plain text."""
    try:
        message = json.loads(text)["message"]
        parts = message if isinstance(message, list) else [message]
        text = "; ".join(
            str(part.get("message") or part if isinstance(part, dict) else part) for part in parts
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        text = re.sub("<[^<>]*>", " ", text[:10_000])
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= 400 else line[:400] + "…"


def _http_date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _retry_after(header: str, server_now: datetime | None) -> float:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header.strip()):
        return float(header)
    moment = _http_date(header)
    return max((moment - (server_now or datetime.now(UTC))).total_seconds(), 0) if moment else 0
