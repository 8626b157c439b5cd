"""Counting and walking a feed's works in a span of index time."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import msgspec

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.staging.api.client import (
    CrossrefClient,
    PageTooLargeError,
    RefusedError,
    Reply,
    ServerError,
    work_path,
)
from crossduck.staging.api.doi_batches import doi_filter
from crossduck.staging.api.pacing import StoppedError
from crossduck.staging.api.slices import Slice, api_time
from crossduck.staging.raw_store import store_bytes
from crossduck.warehouse.harvests.feed_progress import BEGINNING, END_OF_TIME, TimeSpan
from crossduck.warehouse.history.journal_entry import RawFile

# Starts the key of a record that has no DOI.
NAMELESS = "\0"
# A cursor that brings nothing new for so many pages goes round in a circle.
_IDLE_PAGES = 3
_ATTEMPTS_ON_500 = 3
# One huge work shrinks the pages around it, not those of the whole run.
_LEAST_LASTING_ROWS = 100


class RequestTooLongError(CrossduckError):
    """Crossref answered 414."""


@contextmanager
def unless_rejected() -> Iterator[None]:
    """Passes over a batch of DOIs that Crossref will not take as a filter. Fewer may work."""
    try:
        yield
    except RequestTooLongError:
        pass
    except RefusedError as error:
        if error.status != 400:
            raise


@dataclass
class Listing:
    """What one walk brought."""

    # Each distinct DOI, with its index time where the record tells it.
    works: dict[str, int | None] = field(default_factory=dict)
    # Crossref's total as each page gave it.
    totals: list[int] = field(default_factory=list)
    files: list[RawFile] = field(default_factory=list)
    # A lasting 500 ended the walk.
    is_broken: bool = False

    def expected(self, *, is_settled: bool = True) -> int:
        """A settled span only loses works, so its largest total is all it ever held.

        The last total would not do: a work that left after it was read hides one that was
        lost. An unsettled span may grow, and is walked again by the next sync.
        """
        return max(self.totals if is_settled else self.totals[:1], default=0)

    def is_complete(self, *, is_settled: bool = True) -> bool:
        return not self.is_broken and len(self.works) >= self.expected(is_settled=is_settled)


class Count(NamedTuple):
    works: int
    crossref_time: datetime | None


class Lister:
    """Asks for the works of one feed. Safe to share between threads."""

    def __init__(self, home: Home, client: CrossrefClient, wanted: Slice, rows: int) -> None:
        self.wanted = wanted
        self.stopped = threading.Event()
        self._home, self._client, self._rows = home, client, rows

    def count(self, span: TimeSpan) -> Count:
        reply = self._get("/works", self._selection(span) | {"rows": 0})
        return Count(_read_page(reply).total, reply.date)

    def walk(self, span: TimeSpan) -> Listing:
        """Every page goes to raw/ before it is read."""
        return self._walk(self._selection(span), whole_records=True)

    def names(
        self, span: TimeSpan, *, among: Sequence[str] = (), order: Mapping[str, str] | None = None
    ) -> Listing:
        """The DOIs alone. That works even where a record breaks the server."""
        params = self._selection(span, among) | {"select": "DOI", **(order or {})}
        return self._walk(params, whole_records=False)

    def records(self, dois: Sequence[str]) -> Listing:
        """The records of DOIs that fit a filter."""
        return self._walk({"filter": doi_filter(dois)}, whole_records=True)

    def record(self, doi: str, *, stage: bool = True) -> Listing:
        """Empty when the DOI is unknown or an alias."""
        try:
            reply = self._get(work_path(doi), {}, _ATTEMPTS_ON_500)
        except ServerError:
            return Listing(is_broken=True)
        if reply.status != 200:
            return Listing()
        files = [store_bytes(self._home, reply.body, reply.url)] if stage else []
        return Listing(_identify([read_leniently(reply.body).get("message")]), files=files)

    def _walk(self, params: dict[str, str | int], *, whole_records: bool) -> Listing:
        listing, rows, idle_pages = Listing(), self._rows, 0
        cursor: str | None = "*"
        while cursor and idle_pages < _IDLE_PAGES:
            try:
                asked: dict[str, str | int] = {**params, "rows": rows, "cursor": cursor}
                reply = self._get("/works", asked, _ATTEMPTS_ON_500 if whole_records else None)
            except ServerError as error:
                if isinstance(error, PageTooLargeError) and rows > 1:
                    rows //= 2
                    self._rows = min(self._rows, max(rows, _LEAST_LASTING_ROWS))
                    continue
                if not whole_records:
                    raise
                listing.is_broken = True
                break
            if reply.status == 404 and cursor != "*":
                break  # The cursor has expired. The count shows whether anything is missing.
            if whole_records and reply.status == 200:
                listing.files.append(store_bytes(self._home, reply.body, reply.url))
            page, known = _read_page(reply), len(listing.works)
            listing.totals.append(page.total)
            listing.works |= page.works
            idle_pages = idle_pages + 1 if len(listing.works) == known else 0
            # A short page is not the end.
            cursor = page.next_cursor if page.works else None
            rows = min(rows * 2, self._rows)
        return listing

    def _selection(self, span: TimeSpan, among: Sequence[str] = ()) -> dict[str, str | int]:
        terms = [term for term in self.wanted.terms if not (among and term.startswith("doi:"))]
        terms += [f"doi:{doi}" for doi in among]
        if span.start != BEGINNING:
            terms.append(f"from-index-date:{api_time(span.start)}")
        if span.end != END_OF_TIME:
            terms.append(f"until-index-date:{api_time(span.end)}")
        params = {
            "filter": ",".join(terms),
            "query": self.wanted.query,
            **self.wanted.field_queries,
        }
        return {name: value for name, value in params.items() if value}

    def _get(
        self, path: str, params: Mapping[str, str | int], attempts_on_500: int | None = None
    ) -> Reply:
        if not self.stopped.is_set():
            reply = self._client.get(path, params, attempts_on_500=attempts_on_500)
        # Once stopped, the home's lock may be gone, and nothing more may be staged.
        if self.stopped.is_set():
            raise StoppedError("The sync was stopped.")
        return reply


class _Page(NamedTuple):
    total: int
    works: dict[str, int | None]
    next_cursor: str | None


class _Item(msgspec.Struct):
    DOI: Annotated[str, msgspec.Meta(pattern=r"\S")]
    indexed: Any = None


class _Message(msgspec.Struct, rename="kebab"):
    total_results: int
    items: list[_Item] = []
    next_cursor: str | None = None


class _WorkList(msgspec.Struct):
    message: _Message


def _read_page(reply: Reply) -> _Page:
    if reply.status == 414:
        raise RequestTooLongError("The request is too long for Crossref. Split the feed's filter.")
    if reply.status != 200:
        where = f", pointing to {reply.location.partition('?')[0]}" if reply.location else ""
        raise CrossduckError(
            f"{reply.url} gave HTTP {reply.status}{where}. Check the api_url setting."
        )
    try:
        message = msgspec.to_builtins(msgspec.json.decode(reply.body, type=_WorkList).message)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        message = read_leniently(reply.body).get("message")
    match message:
        case {"total-results": int(total)} if isinstance(message.get("items") or [], list):
            return _Page(total, _identify(message.get("items") or []), message.get("next-cursor"))
    raise CrossduckError(f"{reply.url} gave no list of works. Check the api_url setting.")


def read_leniently(body: bytes) -> dict[str, Any]:
    """The slow way, for a page with an odd record. The client has seen that it is an object."""
    return dict(json.loads(body.decode(errors="replace"), parse_int=_short_integer))


def _short_integer(digits: str) -> int | None:
    return int(digits) if len(digits) < 20 else None


def _identify(items: list[Any]) -> dict[str, int | None]:
    """A record without a DOI has arrived all the same; it is the gate that sets it aside."""
    works: dict[str, int | None] = {}
    alike: Counter[str] = Counter()
    for item in items:
        match item:
            case {"DOI": str(doi)} if doi.strip():
                works[doi.strip().lower()] = _index_time(item.get("indexed"))
            case _:
                digest = hashlib.sha256(json.dumps(item).encode()).hexdigest()
                alike[digest] += 1
                works[f"{NAMELESS}{digest}{alike[digest]}"] = None
    return works


def _index_time(indexed: Any) -> int | None:
    match indexed:
        case {"timestamp": int(milliseconds)}:
            return milliseconds // 1000
        case {"date-time": str(text)}:
            try:
                return int(datetime.fromisoformat(text).timestamp())
            except ValueError:
                return None
    return None
