"""Asking Crossref for named works and funders, and keeping every answer."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Settings
from crossduck.staging.api.background import run_ahead
from crossduck.staging.api.client import CrossrefClient, RefusedError, Reply, ServerError, work_path
from crossduck.staging.api.doi_batches import batches, doi_filter, halves
from crossduck.staging.api.listing import read_leniently
from crossduck.staging.raw_store import store_bytes
from crossduck.warehouse.harvests.lookups import LookupKind
from crossduck.warehouse.history.journal_entry import RawFile
from crossduck.warehouse.tables.funder_registry import FUNDER_PREFIX

_LONGEST_REDIRECT_CHAIN = 5
# More failures in a row than this are an outage, not a few broken records.
_FAILURES_IN_A_ROW = 30
# After /works/ and a DOI, these endings are routes of their own.
_TAKEN_FOR_A_ROUTE = re.compile(r"(\.xml|/agency|/quality|/transform(/.*)?)$")

Item = TypeVar("Item")


@dataclass
class Findings:
    """What is known so far. It stays usable when a look-up is broken off."""

    files: list[RawFile] = field(default_factory=list)
    # Each DOI asked for, with the DOI of its record; None when Crossref has none.
    answers: dict[str, str | None] = field(default_factory=dict)
    # DOIs for which Crossref gave an error instead.
    failures: dict[str, str] = field(default_factory=dict)
    # What arrived, in place of `files`, when the look-up has no home to stage it in.
    records: list[Any] = field(default_factory=list)

    def deciding(self, spellings: Sequence[str]) -> str | None:
        """The first spelling that is not known to be missing."""
        return next((doi for doi in spellings if self.answers.get(doi, doi) is not None), None)

    def is_open(self, doi: str) -> bool:
        return doi not in self.answers and doi not in self.failures


class Lookup:
    """One for a whole run. A caller that gives a home holds its lock."""

    def __init__(self, home: Home | None, settings: Settings, client: CrossrefClient) -> None:
        self._home, self._client = home, client
        self._threads = settings.api.max_concurrency
        self._has_answered = False
        self._failures_in_a_row = 0

    def find(
        self,
        kind: LookupKind,
        entries: Sequence[Sequence[str]],
        findings: Findings,
        on_progress: Callable[[], None],
    ) -> None:
        """Settle each entry, trying its next spelling only when the one before is missing."""
        while asked := _still_open(entries, findings):
            if kind == "work":
                self.each(
                    lambda batch: self._ask_batch(batch, findings), batches(asked), on_progress
                )
            # Lists leave out aliases, so only a request of its own proves a DOI missing.
            singles = list(filter(findings.is_open, asked))
            self.each(lambda doi: self._ask_singly(kind, doi, findings), singles, on_progress)

    def each(
        self, ask: Callable[[Item], None], items: Iterable[Item], on_progress: Callable[[], None]
    ) -> None:
        """The client holds the threads to the concurrency that Crossref allows."""

        def job(item: Item) -> Item:
            ask(item)
            return item

        jobs = (partial(job, item) for item in items)
        with closing(run_ahead(jobs, threads=self._threads, backlog=2 * self._threads)) as steps:
            for _ in steps:
                on_progress()

    def agency(self, doi: str) -> str | None:
        """The name of the agency that has registered the DOI; None when none has."""
        reply = self._client.get(f"{work_path(doi)}/agency")
        if reply.status in (404, 414):
            return None
        found = _message(reply).get("agency") if reply.status == 200 else None
        if not isinstance(found, dict) or not found.get("id"):
            raise _not_crossref(reply)
        self._note_answer()
        return "Crossref" if found["id"] == "crossref" else str(found.get("label") or found["id"])

    def search(self, citation: str, rows: int) -> list[Any]:
        """The records that Crossref finds most like a citation, however unlike they are."""
        items = _items(self._client.get("/works", {"query.bibliographic": citation, "rows": rows}))
        self._note_answer()
        return items

    def blame_the_request(self, error: CrossduckError) -> None:
        """Returns when Crossref still answers others, and raises when the fault is general."""
        self._failures_in_a_row += 1
        if self._failures_in_a_row > _FAILURES_IN_A_ROW:
            raise error
        self._probe()

    def _ask_batch(self, dois: list[str], findings: Findings) -> None:
        if len(dois) < 2:
            return
        try:
            reply = self._by_filter(dois, attempts_on_500=2)
            if reply.status != 414:
                findings.answers.update((doi, doi) for doi in self._listed(reply, dois, findings))
                return
        except CrossduckError as error:
            self.blame_the_request(error)
            if isinstance(error, RefusedError) and error.status == 400:
                return
        for half in halves(dois):
            self._ask_batch(half, findings)

    def _by_filter(self, dois: list[str], attempts_on_500: int | None = None) -> Reply:
        params = {"filter": doi_filter(dois), "rows": str(len(dois))}
        return self._client.get("/works", params, attempts_on_500=attempts_on_500)

    def _listed(self, reply: Reply, dois: list[str], findings: Findings) -> set[str]:
        items = _items(reply)
        if items:
            self._keep(reply, items, findings)
        self._note_answer()
        return set(dois) & {_record_doi("work", item) for item in items}

    def _ask_singly(self, kind: LookupKind, doi: str, findings: Findings) -> None:
        try:
            findings.answers[doi] = self._resolve(kind, doi, findings)
            self._note_answer()
        except CrossduckError as error:
            self.blame_the_request(error)
            findings.failures[doi] = str(error)

    def _resolve(self, kind: LookupKind, doi: str, findings: Findings) -> str | None:
        for _ in range(_LONGEST_REDIRECT_CHAIN):
            if kind == "work" and _TAKEN_FOR_A_ROUTE.search(doi):
                reply = self._by_filter([doi])
                return doi if reply.status != 414 and self._listed(reply, [doi], findings) else None
            reply = self._client.get(work_path(doi) if kind == "work" else _funder_path(doi))
            if reply.status in (404, 414):
                # A wrong address gives 404 for everything, which proves no DOI missing.
                if not self._has_answered:
                    self._probe()
                return None
            if reply.status == 200:
                record = _message(reply)
                self._keep(reply, [record], findings)
                return _record_doi(kind, record) or doi
            # Only the DOI is taken from a redirect, so that no other host is ever asked.
            target = unquote(urlsplit(reply.location or "").path.partition(f"/{kind}s/")[2])
            target = _funder_doi(target) if target and kind == "funder" else target.lower()
            if target in ("", doi):
                raise _not_crossref(reply)
            doi = target
        raise ServerError("Crossref's redirects lead in a circle.")

    def _probe(self) -> None:
        reply = self._client.get("/works", {"rows": 0})
        if reply.status != 200:
            raise _not_crossref(reply)
        self._has_answered = True

    def _note_answer(self) -> None:
        self._has_answered, self._failures_in_a_row = True, 0

    def _keep(self, reply: Reply, records: list[Any], findings: Findings) -> None:
        if self._home is None:
            findings.records.extend(records)
        else:
            findings.files.append(store_bytes(self._home, reply.body, reply.url))


def _items(reply: Reply) -> list[Any]:
    items = _message(reply).get("items") if reply.status == 200 else None
    if not isinstance(items, list):
        raise _not_crossref(reply)
    return items


def _still_open(entries: Sequence[Sequence[str]], findings: Findings) -> list[str]:
    deciding = filter(None, map(findings.deciding, entries))
    return list(dict.fromkeys(filter(findings.is_open, deciding)))


def _message(reply: Reply) -> dict[str, Any]:
    try:
        message = read_leniently(reply.body).get("message")
    except RecursionError:
        raise ServerError(f"The answer to {reply.url} is nested too deeply.") from None
    if not isinstance(message, dict):
        raise _not_crossref(reply)
    return message


def _record_doi(kind: LookupKind, record: Any) -> str | None:
    value = record.get("DOI" if kind == "work" else "id") if isinstance(record, dict) else None
    if not isinstance(value, str):
        return None
    value = value.encode(errors="replace").decode().strip()
    return value.lower() if kind == "work" else _funder_doi(value)


def _funder_doi(funder_id: str) -> str:
    return FUNDER_PREFIX + funder_id.removeprefix(FUNDER_PREFIX)


def _funder_path(doi: str) -> str:
    return "/funders/" + quote(doi.removeprefix(FUNDER_PREFIX), safe="")


def _not_crossref(reply: Reply) -> CrossduckError:
    redirect = f", to {reply.location.partition('?')[0]}" if reply.location else ""
    return CrossduckError(
        f"The answer to {reply.url.partition('?')[0]} (HTTP {reply.status}{redirect}) is not "
        "one that Crossref gives. Check the api_url setting and any proxy."
    )
