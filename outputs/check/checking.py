"""One finding for each entry of a bibliography."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta

from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import read_settings
from crossduck.outputs.check import agreement
from crossduck.outputs.check.asking import Crossref
from crossduck.outputs.check.known_works import KnownWorks, Status, known_works
from crossduck.staging.api.client import CrossrefClient
from crossduck.staging.api.lookup import Lookup
from crossduck.staging.lists.entry import ListEntry

# The statuses of the retractions view that a reader must hear of. The other is "reinstated".
NOTICES = ("retracted", "withdrawn", "concern", "corrected")
FINDINGS = ("ok", *NOTICES, "mismatch", "not_found", "other_agency", "no_doi", "unchecked")

# Entries go through in turns, so that few whole records are in memory at once.
_TURN = 1000


@dataclass
class Checked:
    """A row of the result."""

    entry: str
    doi: str | None
    finding: str
    # Inferred from title, author and year, where the entry's own DOI is absent or wrong.
    suggested_doi: str | None = None
    # The retraction status of that work.
    suggested_status: str | None = None
    detail: str | None = None

    def add(self, remark: str) -> None:
        self.detail = f"{self.detail} {remark}" if self.detail else remark


def check_entries(
    home: Home, entries: Sequence[ListEntry], *, max_age: timedelta, offline: bool = False
) -> list[Checked]:
    settings = read_settings(home)
    with known_works(home) as known, ExitStack() as stack:
        client = None if offline else stack.enter_context(CrossrefClient(settings))
        crossref = Crossref(Lookup(None, settings, client) if client else None)
        rows = [
            Checked(entry.key or str(number), next(iter(entry.spellings), None), "no_doi")
            for number, entry in enumerate(entries, 1)
        ]
        check = _Check(known, crossref, max_age)
        pairs = list(zip(entries, rows, strict=True))
        for start in range(0, len(pairs), _TURN):
            turn = pairs[start : start + _TURN]
            check.judge_dois([(entry, row) for entry, row in turn if entry.spellings])
            check.suggest([(entry, row) for entry, row in turn if _may_suggest(entry, row)])
        # Last, since a notice further down the list may be what tells of a retraction.
        check.add_statuses(rows)
    if crossref.outage:
        log.warning("%s The check went on with what the warehouse holds.", crossref.outage)
    return rows


def _may_suggest(entry: ListEntry, row: Checked) -> bool:
    is_described = (entry.title and entry.authors and entry.year) or (
        entry.text and agreement.is_comparable(entry)
    )
    return row.finding in ("no_doi", "not_found", "mismatch") and bool(is_described)


class _Check:
    def __init__(self, known: KnownWorks, crossref: Crossref, max_age: timedelta) -> None:
        self._known, self._crossref, self._max_age = known, crossref, max_age

    def judge_dois(self, pairs: list[tuple[ListEntry, Checked]]) -> None:
        held = self._refresh([entry.spellings for entry, _ in pairs])
        answers = self._crossref.findings.answers
        works = self._known.works({*held, *filter(None, answers.values())})
        unknown = []
        for entry, row in pairs:
            doi = next((doi for doi in entry.spellings if doi in held or answers.get(doi)), None)
            if doi is None:
                unknown.append((entry, row))
                continue
            row.doi, work = doi, works.get(answers.get(doi) or doi)
            if work is None:
                row.finding, row.detail = "unchecked", "Crossref's record cannot be read."
                continue
            row.finding = "mismatch" if agreement.is_another_work(entry, work) else "ok"
            if row.finding == "mismatch":
                row.add(f"The DOI is that of {work.describe()}.")
            elif parts := agreement.differences(entry, work):
                row.add(f"Differs in {' and '.join(parts)} from {work.describe()}.")
            if work.doi != doi:
                row.add(f"Crossref now has it as {work.doi}.")
            if not answers.get(doi):
                row.add("From the warehouse's older copy.")
        self._judge_unknown(unknown)

    def _refresh(self, entries: list[tuple[str, ...]]) -> dict[str, bool]:
        """Fetch what is lacking or stale. Gives the DOIs that were known before."""
        held = self._known.held((doi for each in entries for doi in each), self._max_age)
        self._crossref.findings.answers |= {doi: doi for doi, recent in held.items() if recent}
        self._known.add(self._crossref.find(entries))
        return held

    def _judge_unknown(self, pairs: list[tuple[ListEntry, Checked]]) -> None:
        findings = self._crossref.findings
        missing = [each.spellings for each, _ in pairs if not findings.deciding(each.spellings)]
        agencies = self._crossref.agencies(missing)
        for entry, row in pairs:
            if entry.spellings not in agencies:
                row.finding, row.detail = "unchecked", "Not in the warehouse, and no answer came."
            elif (registered := agencies[entry.spellings]) is None:
                row.finding, row.detail = "not_found", "No agency has registered this DOI."
            elif registered[1] == "Crossref":
                row.finding, row.detail = "not_found", "Registered, but Crossref has no record."
            else:
                row.doi, row.finding = registered[0], "other_agency"
                row.detail = f"Registered with {registered[1]}."

    def suggest(self, pairs: list[tuple[ListEntry, Checked]]) -> None:
        entries = [entry for entry, _ in pairs]
        titles = [(n, title) for n, entry in enumerate(entries) for title in _titles(entry)]
        years = {year + gap for e in entries for year in agreement.years(e) for gap in range(-3, 2)}
        held = self._known.titled(titles, years)
        found = self._matches({entries[number]: dois for number, dois in held.items()})
        self._refresh([(doi,) for doi in found.values()])
        asked = [entry for entry in entries if entry not in found]
        candidates = self._crossref.candidates(asked)
        self._known.add(record for records in candidates.values() for record in records)
        found |= self._matches(
            {
                entry: [str(each.get("DOI")).lower() for each in records if isinstance(each, dict)]
                for entry, records in candidates.items()
            }
        )
        for entry, row in pairs:
            if found.get(entry) not in (None, row.doi):
                row.suggested_doi = found[entry]
            elif entry not in found and entry not in candidates and self._crossref.lookup:
                row.add("Crossref's search gave no answer.")

    def _matches(self, candidates: dict[ListEntry, list[str]]) -> dict[ListEntry, str]:
        works = self._known.works(doi for dois in candidates.values() for doi in dois)
        return {
            entry: work.doi
            for entry, dois in candidates.items()
            if (work := agreement.best_match(entry, [works[doi] for doi in dois if doi in works]))
        }

    def add_statuses(self, rows: list[Checked]) -> None:
        answers = self._crossref.findings.answers
        named = {doi for row in rows for doi in (row.doi, row.suggested_doi) if doi}
        statuses = self._known.statuses(named | set(filter(None, answers.values())))

        def status_of(doi: str | None) -> Status | None:
            return statuses.get(answers.get(doi or "") or "") or statuses.get(doi or "")

        for row in rows:
            if own := status_of(row.doi):
                row.add(own.detail)
                # Retraction Watch also knows works that Crossref does not.
                if own.status in NOTICES and row.finding != "mismatch":
                    row.finding = own.status
            if suggested := status_of(row.suggested_doi):
                row.suggested_status = suggested.status


def _titles(entry: ListEntry) -> list[str]:
    if not entry.title:
        return agreement.stretches(entry.text)
    return [entry.title, re.split(agreement.SUBTITLE, entry.title)[0]]
