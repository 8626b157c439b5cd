"""The fetch flow: named works, the works that they cite, the funders that they name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from time import time
from typing import Any

import msgspec
from prefect.client.schemas.objects import State

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.messages import counted, log, report_progress
from crossduck.core.results import FetchResult
from crossduck.core.settings import Settings, read_settings
from crossduck.flows.ingest import ingest
from crossduck.flows.runtime.command_flow import command_flow
from crossduck.flows.tasks.gate import checked_suites
from crossduck.flows.tasks.handover import Load, Runs
from crossduck.flows.tasks.step import log_counts, step
from crossduck.flows.upgrading import upgrade_before_writing
from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import Selection
from crossduck.staging.api.client import CrossrefClient, UnavailableError
from crossduck.staging.api.lookup import Findings, Lookup
from crossduck.staging.lists.bibliographies import wanted_from_file
from crossduck.staging.lists.doi_lists import Wanted, wanted_from_arguments
from crossduck.staging.lists.doi_queue import queued
from crossduck.staging.lists.fetch_outcomes import account_for
from crossduck.staging.lists.fetch_usage import check_cited
from crossduck.transforms.works.versions import hasher_version
from crossduck.warehouse.harvests import lookups
from crossduck.warehouse.harvests.lookups import LookupKind, Lookups
from crossduck.warehouse.history.journal_entry import LoadRequest
from crossduck.warehouse.history.recording import require_usable_home
from crossduck.warehouse.storage.access import reading


@dataclass(frozen=True)
class _Job:
    home: Home
    settings: Settings
    lookup: Lookup
    accept: list[str]
    result: FetchResult


@command_flow("crossduck-fetch")
def fetch_flow(
    home: str,
    dois: list[str] | None = None,
    from_file: str | None = None,
    columns: list[str] | None = None,
    cited: bool = False,
    funders: bool = False,
    accept: list[str] | None = None,
    encoding: str | None = None,
    min_citations: int = 1,
    selection: dict[str, Any] | None = None,
) -> FetchResult:
    """Fetch the named works, then what the chosen works cite, then the funders that any names."""
    place, citing = Home.locate(home), Selection.of(selection or {})
    check_cited(min_citations, citing.options(), cited=cited)
    settings = read_settings(place)
    require_usable_home(place)
    checked_suites(place, settings, accept or [])
    listed = wanted_from_file(Path(from_file), columns or (), encoding) if from_file else ()
    upgrade_before_writing(place, hasher_version())
    with home_lock(place), CrossrefClient(settings) as client:
        job = _Job(place, settings, Lookup(place, settings, client), accept or [], FetchResult())
        if dois or from_file:
            named = chain(wanted_from_arguments(dois or ()), listed)
            _fetch_all(job, "work", named, "Fetching works")
        if cited:
            _fetch_all(job, "work", _cited(place, citing, min_citations), "Fetching cited works")
        if funders:
            _fetch_funders(job)
    if any(outcomes["failed"] for outcomes in job.result.outcomes.values()):
        raise UnavailableError(
            "Crossref failed on some look-ups; the rest are done. Run the command again later.\n"
            + job.result.describe()
        )
    return job.result


def _cited(home: Home, selection: Selection, min_citations: int) -> Iterator[Wanted]:
    """It is read to its end, and so says how many they are, before the first request."""
    with reading(home) as db:
        citing, wanted = select_works(db, selection), 0
        for doi in lookups.cited_and_lacking(db, citing.table, min_citations):
            wanted += 1
            yield Wanted(doi, "cited", (doi,))
    log.info(
        "Asking Crossref for %s not yet loaded, cited by %s or more of %s.",
        *(counted(wanted, "work"), f"{min_citations:,}", counted(citing.works, "work")),
    )


def _fetch_funders(job: _Job) -> None:
    """Each round can bring up parents that no work names."""
    job.result.outcomes["funder"] = Counter()
    asked: set[str] = set()
    while True:
        with reading(job.home) as db:
            dois = [doi for doi in lookups.funders_to_ask_for(db) if doi not in asked]
        if not dois:
            return
        asked.update(dois)
        _fetch_all(
            job, "funder", (Wanted(doi, "funder", (doi,)) for doi in dois), "Fetching funders"
        )


def _fetch_all(job: _Job, kind: LookupKind, entries: Iterable[Wanted], bar: str) -> None:
    """One load for each chunk, so that memory is bounded and finished work is kept."""
    job.result.outcomes.setdefault(kind, Counter())
    with queued(entries) as queue:
        job.result.repeats += queue.repeats
        done = 0
        for chunk in queue.chunks(job.settings.sync.window_works):
            findings, label = Findings(), f"{kind}s {done + 1:,}..{done + len(chunk):,}"
            staged = _stage(job, kind, label, chunk, findings, (bar, done, queue.size))
            if staged.is_completed():
                lost = _load(job, kind, label, findings, [staged])
                account_for(job.home, job.result, kind, chunk, findings, lost)
            elif isinstance(staged.result(raise_on_failure=False), CrossduckError):
                _load(job, kind, label, findings, [])
                if read := job.result.counts["records_read"]:
                    log.info("Records that had arrived and are loaded: %s.", f"{read:,}")
            staged.result()
            done += len(chunk)


def _stage(
    job: _Job,
    kind: LookupKind,
    label: str,
    chunk: list[Wanted],
    findings: Findings,
    bar: tuple[str, int, int],
) -> State[None]:
    """The client has retried each request already. What arrived before a failure is in findings."""
    title, done, total = bar

    def advance() -> None:
        report_progress(title, min(done + len(findings.answers), total), total)

    # A closure, because Prefect would walk through every entry of a task's arguments.
    @step("stage {label}")
    def stage(label: str) -> None:
        job.lookup.find(kind, [entry.spellings for entry in chunk], findings, advance)
        log_counts({"asked for": len(chunk), "files": len(findings.files)})

    advance()
    return stage(label, return_state=True)


def _load(job: _Job, kind: LookupKind, label: str, findings: Findings, staged: Runs) -> set[str]:
    """Returns the DOIs of the records that arrived but did not make it into the warehouse."""
    if not findings.answers:
        return set()
    # A work that was simply found needs no note: its row in works says so.
    noted = {
        doi: found for doi, found in findings.answers.items() if found != doi or kind == "funder"
    }
    request = LoadRequest(
        "fetch",
        files=sorted(set(findings.files), key=lambda file: file.name),
        accept=job.accept,
        harvest={"lookups": msgspec.to_builtins(Lookups(kind, int(time()), noted))},
    )
    loaded = ingest(Load(job.home, job.settings, request, label), staged)
    job.result.load_ids.append(loaded.load_id)
    job.result.counts.update(loaded.counts)
    with reading(job.home) as db:
        return lookups.absent(db, kind, list(filter(None, findings.answers.values())))
