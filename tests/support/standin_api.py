"""The stand-in's routes: what a healthy Crossref answers, with its uncertain ways as switches."""

import base64
import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote

from tests.support.standin_index import Document, Invalid, ranked, search, stamp

_UNSELECTABLE = {"language", "institution", "reference-count", "project", "review", "aliases"}
_PARAMETERS = {
    "filter",
    "query",
    "query.bibliographic",
    "rows",
    "cursor",
    "select",
    "sort",
    "order",
    "mailto",
    "query.affiliation",
    "query.funder-name",
}


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})


def ok(kind, message):
    head = b'{"status":"ok","message-type":"%s","message-version":"1.0.0"' % kind.encode()
    return Answer(200, b'%s,"message":%s}' % (head, message))


def failure(status, kind, type_, value, message):
    details = [{"type": type_, "value": value, "message": message}]
    body = {"status": "failed", "message-type": kind, "message": details}
    return Answer(status, json.dumps(body).encode())


def exception(name="java.lang.NullPointerException"):
    message = {"name": f"class {name}", "description": name, "message": "Internal error"}
    body = {"status": "error", "message-type": "exception", "message": message}
    return Answer(500, json.dumps(body).encode())


def not_found():
    """Plain text that is labelled as JSON."""
    return Answer(404, b"Resource not found.")


class Api:
    def __init__(self):
        self.documents = {}
        # Old DOI to the DOI that it redirects to.
        self.aliases = {}
        # DOIs that are registered elsewhere, with the agency's name.
        self.agencies = {}
        # Funder id, such as "100000001", to its message.
        self.funders = {}
        self.clock_offset = timedelta()

        # "keyset": a new token for each page, which repeats its page when it is sent again.
        # "scroll": one token for a walk over a snapshot, which moves on at every request.
        self.cursors = "keyset"
        self.token_on_last_page = True
        self.token_on_empty_page = False
        # Whether an until date with seconds covers that second's milliseconds.
        self.whole_last_second = True
        # Whether "doi:10.5555/x.1,2" is one term. If not, it is a 400.
        self.commas_rejoin = False
        # The most items on the first, second, ... page of a walk; the last entry goes on.
        self.page_sizes = [1000]
        # More rows than this give a 500 that names ContentTooLongException.
        self.too_long_above_rows = 1000
        # DOIs that turn any answer into a 500, unless select= is given.
        self.poison = set()
        # lose(request, matches) gives the DOIs that a list counts but does not deliver.
        self.lose = lambda request, matches: ()

        self._scrolls = {}
        self._lock = threading.RLock()

    def now(self):
        return datetime.now(UTC) + self.clock_offset

    def add(self, *works):
        """Add works, or replace those with the same DOI."""
        with self._lock:
            self.documents.update((each.doi, each) for each in map(Document.of, works))

    def reindex(self, doi, at=None, **fields):
        """Give a work a new index time, by default now, and change fields."""
        changes = {name.replace("_", "-"): value for name, value in fields.items()}
        work = json.loads(self.documents[doi].text) | changes
        self.add(work | {"indexed": stamp(at or self.now())})

    def alias(self, old, new):
        with self._lock:
            self.documents.pop(old, None)
            self.aliases[old] = new

    def add_funder(self, message):
        self.funders[message["id"]] = message

    def answer(self, request):
        _, route, *rest = request.path.removeprefix("/v1").split("/", 2)
        name = unquote(rest[0]).lower() if rest else None
        with self._lock:
            try:
                if route == "works":
                    return self._work(name) if name else self._list(request)
            except Invalid as error:
                return failure(400, "validation-failure", *error.args)
            funder = self.funders.get((name or "").removeprefix("10.13039/"))
            if route == "funders" and funder:
                return ok("funder", json.dumps(funder).encode())
        return not_found()

    def _work(self, doi):
        if doi.endswith("/agency"):
            return self._agency(doi.removesuffix("/agency"))
        if doi.endswith(".xml"):
            return Answer(302, headers={"Location": f"/works/{quote(doi[:-4])}/transform/text/xml"})
        if re.search("/transform(/|$)", doi):
            return Answer(406, b"No acceptable resource available.")
        if doi in self.aliases:
            return Answer(301, headers={"Location": "/works/" + quote(self.aliases[doi])})
        if doi in self.poison:
            return exception()
        return ok("work", self.documents[doi].text) if doi in self.documents else not_found()

    def _agency(self, doi):
        is_ours = doi in self.documents or doi in self.aliases
        if not (label := "Crossref" if is_ours else self.agencies.get(doi)):
            return not_found()
        message = {"DOI": doi, "agency": {"id": label.lower(), "label": label}}
        return ok("work-agency", json.dumps(message).encode())

    def _list(self, request):
        params = request.params
        rows, selected = _checked(params)
        if rows > self.too_long_above_rows:
            return exception("org.apache.http.ContentTooLongException")
        token = params.get("cursor")
        try:
            total, ahead, number = self._resume(request, token)
        except (KeyError, ValueError):
            return failure(404, "resource-failure", "cursor-invalid", token, "Cursor is invalid")
        size = min(rows, self.page_sizes[min(number, len(self.page_sizes) - 1)])
        page, ahead = ahead[:size], ahead[size:]
        message = {"facets": {}, "total-results": total, "items-per-page": rows}
        if token:
            token = self._next_token(request, token, page, (total, ahead, number + 1))
            if ahead or (self.token_on_last_page if page else self.token_on_empty_page):
                message["next-cursor"] = token
        if not selected and any(each.doi in self.poison for each in page):
            return exception()
        request.served = [] if selected else [each.doi for each in page]
        items = b",".join(_cut_down(each.text, selected) for each in page)
        return ok("work-list", b'%s,"items":[%s]}' % (json.dumps(message).encode()[:-1], items))

    def _resume(self, request, token):
        """The total, the works still ahead of the cursor, and how many pages came before."""
        if self.cursors == "scroll" and token not in (None, "*"):
            return self._scrolls[token]
        matches = search(
            self.documents.values(),
            request.params.get("filter"),
            request.params.get("query"),
            commas_rejoin=self.commas_rejoin,
            whole_last_second=self.whole_last_second,
        )
        for name in ("affiliation", "funder-name"):
            if words := request.params.get(f"query.{name}", "").lower().split():
                matches = [each for each in matches if any(w in each.names(name) for w in words)]
        descending = request.params.get("order") == "desc"
        matches.sort(key=lambda each: _place(request, each), reverse=descending)
        if citation := request.params.get("query.bibliographic"):
            matches = ranked(matches, citation)
        lost = set(self.lose(request, [each.doi for each in matches]))
        ahead = [each for each in matches if each.doi not in lost]
        if token in (None, "*"):
            return len(matches), ahead, 0
        number, *last = json.loads(base64.b64decode(token, validate=True))
        if descending:
            return len(matches), [each for each in ahead if _place(request, each) < last], number
        return len(matches), [each for each in ahead if _place(request, each) > last], number

    def _next_token(self, request, token, page, state):
        if self.cursors == "scroll":
            token = f"{uuid.uuid4().hex}+/=" if token == "*" else token
            self._scrolls[token] = state
        elif page:
            token = base64.b64encode(json.dumps([state[2], *_place(request, page[-1])]).encode())
            return token.decode()
        return token


def _place(request, document):
    return [getattr(document, request.params.get("sort", "created")), document.doi]


def _checked(params):
    for name in params.keys() - _PARAMETERS:
        raise Invalid("parameter-not-allowed", name, f"This route does not support {name}")
    rows = params.get("rows", "20")
    if not rows.isdigit() or int(rows) > 1000:
        raise Invalid("integer-not-valid", rows, "Integer must be between 0 and 1000")
    if params.get("sort", "created") not in ("created", "indexed", "deposited"):
        raise Invalid("sort-criteria-incompatible-with-cursor", params["sort"], "Cannot sort so")
    selected = params["select"].split(",") if "select" in params else []
    for name in _UNSELECTABLE.intersection(selected):
        raise Invalid("select-not-available", name, f"Select '{name}' is not available")
    return int(rows), selected


def _cut_down(text, selected):
    if not selected:
        return text
    return json.dumps({k: v for k, v in json.loads(text).items() if k in selected}).encode()
