"""Finding the work of an entry whose DOI is missing or wrong."""

from collections.abc import Mapping

import polars as pl

from crossduck.core.check_results import CheckedEntry
from crossduck.outputs.check.descriptions import as_citation, as_references, work_in_words
from crossduck.outputs.check.sources import Sources
from crossduck.staging.lists.entry import ListEntry
from crossduck.staging.lists.running_text.wording import journal_names
from crossduck.transforms.references.agreement import known_journals, resembling
from crossduck.transforms.references.matcher import match

_RESULTS, _RESULTS_IN_A_JOURNAL = 5, 20


def identify(
    sources: Sources, entries: Mapping[int, ListEntry], rows: list[CheckedEntry]
) -> dict[int, list[str]]:
    """Fills in the rows. Gives the works that each unidentified entry may be."""
    if not entries:
        return {}
    pool = sources.known.candidates(as_references(entries))
    found = _matches(sources, entries, pool)
    sources.look_up([(doi,) for doi in found.values()])
    unanswered: set[int] = set()
    for query, results in ((as_citation, _RESULTS), (_place_in_journal, _RESULTS_IN_A_JOURNAL)):
        sought = {n: entry for n, entry in entries.items() if n not in found and query(entry)}
        answers = sources.search({n: query(entry) for n, entry in sought.items()}, results)
        unanswered |= sought.keys() - answers.keys()
        pool |= {doi for dois in answers.values() for doi in dois}
        found |= _matches(sources, {number: sought[number] for number in answers}, pool)
    for number, doi in found.items():
        rows[number].search = "found"
        rows[number].suggested_doi = doi if doi != rows[number].doi else None
    rest = {number: entry for number, entry in entries.items() if number not in found}
    return _explain(sources, rest, rows, sources.known.works(pool), unanswered) if rest else {}


def _matches(sources: Sources, entries: Mapping[int, ListEntry], pool: set[str]) -> dict[int, str]:
    if not entries or not pool:
        return {}
    references, works = as_references(entries), sources.known.works(pool)
    # A person reads these, so an entry with nothing but title, author and year will do too.
    alone = resembling(references, works).filter("fits").filter(pl.len().over("id") == 1)
    found = (alone.filter("is_borne_out"), match(references, works))
    return {number: doi for each in found for number, doi in each.select("id", "doi").iter_rows()}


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
    works: pl.DataFrame,
    unanswered: set[int],
) -> dict[int, list[str]]:
    alike = resembling(as_references(entries), works).rows_by_key("id", named=True)
    work_of = works.rows_by_key("doi", named=True, unique=True)
    cited = [name for entry in entries.values() for name in _journals(entry)]
    journals = known_journals(cited, sources.known.journals())
    fitting = {}
    for number, entry in entries.items():
        row, near = rows[number], alike.get(number, [])
        fitting[number] = [each["doi"] for each in near if each["fits"]]
        journal = next((journals[name] for name in _journals(entry) if name in journals), None)
        if number in unanswered and sources.crossref.lookup:
            row.search = "unchecked"
            row.finding = "unchecked" if row.finding == "no_doi" else row.finding
            row.note("Crossref's search gave no answer.")
        elif len(fitting[number]) > 1:
            row.note(f"Several works fit: {', '.join(fitting[number])}.")
        elif near:
            doi = (fitting[number] or [near[0]["doi"]])[0]
            row.note(f"It resembles {doi}, {work_in_words(work_of[doi])}.")
        elif journal and number not in unanswered:
            row.search = "not_in_journal"
            row.note(f"Crossref has the journal {journal}, and no such work was found in it.")
    return fitting
