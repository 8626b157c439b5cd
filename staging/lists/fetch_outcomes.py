"""What became of each entry of a fetch: the counts, and the file of misses."""

import csv
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from crossduck.core.home import Home
from crossduck.core.results import FetchResult
from crossduck.core.text import for_spreadsheet
from crossduck.staging.api.lookup import Findings
from crossduck.staging.lists.doi_lists import Wanted
from crossduck.warehouse.harvests.lookups import LookupKind

_MISSES_HEADER = ("given", "outcome", "resolved_doi", "place", "detail")


def account_for(
    home: Home,
    result: FetchResult,
    kind: LookupKind,
    entries: Iterable[Wanted],
    findings: Findings,
    unloaded: set[str],
) -> None:
    """`unloaded` holds the DOIs of records that arrived but are not in the warehouse."""
    misses = []
    for entry in entries:
        outcome, resolved, detail = _outcome(entry, findings, unloaded)
        result.outcomes[kind][outcome] += 1
        if outcome != "loaded":
            misses.append((entry.given, outcome, resolved, entry.place, detail))
    if misses:
        result.misses_file = result.misses_file or _new_misses_file(home)
        with result.misses_file.open("a", encoding="utf-8", errors="replace", newline="") as out:
            writer = csv.writer(out, quoting=csv.QUOTE_ALL)
            writer.writerows(map(for_spreadsheet, row) for row in misses)


def _outcome(entry: Wanted, findings: Findings, unloaded: set[str]) -> tuple[str, str, str]:
    if not entry.spellings:
        return "not_a_doi", "", ""
    if (asked := findings.deciding(entry.spellings)) is None:
        return "not_in_crossref", "", ""
    if (resolved := findings.answers.get(asked)) is None:
        return "failed", "", findings.failures.get(asked, "The run was broken off.")
    if resolved in unloaded:
        return "quarantined", resolved, "See ops.quarantine."
    return "loaded" if resolved == asked else "alias", resolved, ""


def _new_misses_file(home: Home) -> Path:
    home.reports.mkdir(exist_ok=True)
    path = home.reports / f"fetch-misses-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.csv"
    # Without the byte-order mark, Excel reads it as Windows-1252.
    path.write_text(",".join(_MISSES_HEADER) + "\r\n", encoding="utf-8-sig", newline="")
    return path
