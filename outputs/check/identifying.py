"""Finding the work of an entry whose DOI is missing or wrong."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from crossduck.core.check_results import CheckedEntry
from crossduck.outputs.check.descriptions import as_citation, as_references, work_in_words
from crossduck.outputs.check.sources import Sources
from crossduck.staging.lists.entry import ListEntry
from crossduck.staging.lists.running_text.wording import journal_names
from crossduck.transforms.references.agreement import known_journals, resembling

_RESULTS, _RESULTS_IN_A_JOURNAL = 5, 20
# For each entry, its rows of `resembling`.
_Alike = dict[int, list[dict[str, Any]]]


def identify(
    sources: Sources, entries: Mapping[int, ListEntry], rows: list[CheckedEntry]
) -> dict[int, list[str]]:
    """Fills in the rows. Gives the works that each unidentified entry may be."""
    if not entries:
        return {}
    pool = sources.known.candidates(as_references(entries))
    results: dict[int, list[str]] = {number: [] for number in entries}
    alike = _alike(sources, entries, pool, results)
    sources.look_up([(doi,) for doi in _matches(alike).values()])
    unanswered: set[int] = set()
    for query, count in ((as_citation, _RESULTS), (_place_in_journal, _RESULTS_IN_A_JOURNAL)):
        found = _matches(alike)
        sought = {n: entry for n, entry in entries.items() if n not in found and query(entry)}
        answers = sources.search({n: query(entry) for n, entry in sought.items()}, count)
        unanswered |= sought.keys() - answers.keys()
        for number, dois in answers.items():
            results[number] += dois
            pool.update(dois)
        alike |= _alike(sources, {number: sought[number] for number in answers}, pool, results)
    for number, doi in (found := _matches(alike)).items():
        rows[number].search = "found"
        rows[number].suggested_doi = doi if doi != rows[number].doi else None
    rest = {number: entry for number, entry in entries.items() if number not in found}
    if rest:
        _explain(sources, rest, rows, alike, unanswered)
    return {n: [each["doi"] for each in alike.get(n, ()) if each["may_be_it"]] for n in rest}


def _alike(
    sources: Sources,
    entries: Mapping[int, ListEntry],
    pool: set[str],
    results: Mapping[int, list[str]],
) -> _Alike:
    if not entries or not pool:
        return {}
    pairs = [(number, doi) for number in entries for doi in results[number]]
    proposed = pl.DataFrame(pairs, {"id": pl.Int64, "doi": pl.String}, orient="row")
    found = resembling(as_references(entries), sources.known.works(pool), proposed)
    return dict(found.rows_by_key("id", named=True))


def _matches(alike: _Alike) -> dict[int, str]:
    return {n: each["doi"] for n, pairs in alike.items() for each in pairs if each["is_match"]}


def _journals(entry: ListEntry) -> list[str]:
    return [entry.journal] if entry.journal else journal_names(entry.text)


def _place_in_journal(entry: ListEntry) -> str:
    """Without its title, a search finds a work whose title differs, or others in its journal."""
    if not (names := _journals(entry)):
        return ""
    fields = " ".join(map(str, filter(None, (names[0], entry.year, entry.volume, entry.pages))))
    return fields if entry.journal else entry.text[entry.text.rindex(names[0]) :]


def _explain(
    sources: Sources,
    entries: Mapping[int, ListEntry],
    rows: list[CheckedEntry],
    alike: _Alike,
    unanswered: set[int],
) -> None:
    similar = {each["doi"] for number in entries for each in alike.get(number, ())}
    work_of = sources.known.works(similar).rows_by_key("doi", named=True, unique=True)
    statuses = sources.known.statuses(similar) if similar else {}
    cited = [name for entry in entries.values() for name in _journals(entry)]
    journals = known_journals(cited, sources.known.journals())
    for number, entry in entries.items():
        row, near = rows[number], alike.get(number, [])
        fitting = [each["doi"] for each in near if each["may_be_it"]]
        journal = next((journals[name] for name in _journals(entry) if name in journals), None)
        if number in unanswered and sources.crossref.lookup:
            row.search = "unchecked"
            row.finding = "unchecked" if row.finding == "no_doi" else row.finding
            row.note("Crossref's search gave no answer.")
        elif len(fitting) > 1:
            row.note(f"Several works fit: {', '.join(fitting)}.")
        elif near:
            doi = fitting[0] if fitting else near[0]["doi"]
            row.note(f"It resembles {doi}, {work_in_words(work_of[doi])}.")
            if doi in statuses and not fitting:
                row.note(f"That work: {statuses[doi].detail}")
        elif journal and number not in unanswered:
            row.search = "not_in_journal"
            row.note(f"Crossref has the journal {journal}, and no such work was found in it.")
