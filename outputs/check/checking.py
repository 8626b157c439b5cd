"""One finding for each entry of a bibliography."""

from contextlib import ExitStack
from datetime import timedelta

from crossduck.core.check_results import CheckedEntry, CheckResult
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.core.settings import settings_of_reader
from crossduck.outputs.check.asking import Crossref
from crossduck.outputs.check.descriptions import is_described, opening
from crossduck.outputs.check.identifying import identify
from crossduck.outputs.check.known_works import known_works
from crossduck.outputs.check.own_dois import judge_dois
from crossduck.outputs.check.sources import Sources
from crossduck.outputs.check.statuses import add_statuses
from crossduck.staging.api.client import CrossrefClient
from crossduck.staging.api.lookup import Lookup
from crossduck.staging.lists.entry import Bibliography, ListEntry

# Entries go through in turns, so that few whole records are in memory at once.
_TURN = 500


def check_bibliography(
    home: Home, bibliography: Bibliography, *, max_age: timedelta | None, offline: bool
) -> CheckResult:
    entries, settings = bibliography.entries, settings_of_reader(home)
    rows = [_blank_row(number, entry) for number, entry in enumerate(entries, 1)]
    fitting: dict[int, list[str]] = {}
    with known_works(home) as known, ExitStack() as stack:
        client = None if offline else stack.enter_context(CrossrefClient(settings))
        crossref = Crossref(Lookup(None, settings, client) if client else None)
        sources = Sources(known, crossref, max_age)
        for start in range(0, len(entries), _TURN):
            turn = dict(enumerate(entries[start : start + _TURN], start))
            judge_dois(sources, {n: entry for n, entry in turn.items() if entry.spellings}, rows)
            sought = {n: entry for n, entry in turn.items() if _is_sought(entry, rows[n])}
            fitting |= identify(sources, sought, rows)
        # Last, since a notice further down the list may be what tells of a retraction.
        add_statuses(sources, entries, rows, fitting)
    if crossref.outage:
        log.warning("%s The check went on with what the warehouse holds.", crossref.outage)
    return CheckResult(rows, bibliography.doubts, is_offline=offline)


def _blank_row(number: int, entry: ListEntry) -> CheckedEntry:
    doi = entry.spellings[0].rstrip(".") if entry.spellings else None
    row = CheckedEntry(entry.key or str(number), doi, "no_doi", text=opening(entry))
    if entry.remark and not doi:
        row.note("Not looked for, since it does not read like a citation.")
    return row


def _is_sought(entry: ListEntry, row: CheckedEntry) -> bool:
    return row.finding in ("no_doi", "not_found", "mismatch") and is_described(entry)
