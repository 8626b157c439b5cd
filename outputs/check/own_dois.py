"""Whether the DOI that an entry gives exists, and is that of the work it describes."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from crossduck.core.check_results import CheckedEntry
from crossduck.outputs.check.descriptions import as_references, is_described, work_in_words
from crossduck.outputs.check.sources import Sources
from crossduck.staging.lists.entry import ListEntry
from crossduck.transforms.references.agreement import verdicts


def judge_dois(
    sources: Sources, entries: Mapping[int, ListEntry], rows: list[CheckedEntry]
) -> None:
    """Fills in the rows of these entries, which all have a DOI."""
    judged = _judge_known(sources, entries, rows)
    # A DOI that was put together from pieces, or has a tail, can by chance be another work's.
    later = {
        number: replace(entry, spellings=entry.spellings[entry.spellings.index(row.doi) + 1 :])
        for number, entry in entries.items()
        if (row := judged.get(number)) and row.finding == "mismatch" and row.doi
    }
    retried = _judge_known(sources, {n: each for n, each in later.items() if each.spellings}, rows)
    judged |= {number: row for number, row in retried.items() if row.finding == "ok"}
    unknown = {number: entry for number, entry in entries.items() if number not in judged}
    for number, row in (judged | _judge_unknown(sources, unknown, rows)).items():
        rows[number] = row


def _judge_known(
    sources: Sources, entries: Mapping[int, ListEntry], rows: list[CheckedEntry]
) -> dict[int, CheckedEntry]:
    if not entries:
        return {}
    named = sources.look_up([entry.spellings for entry in entries.values()])
    written = {
        number: doi
        for number, entry in entries.items()
        if (doi := next((doi for doi in entry.spellings if doi in named), None))
    }
    works = sources.known.works({named[doi] for doi in written.values()})
    described = {number: entries[number] for number in written if is_described(entries[number])}
    pairs = pl.DataFrame(
        {"id": list(described), "doi": [named[written[number]] for number in described]},
        {"id": pl.Int64, "doi": pl.String},
    )
    found = verdicts(pairs, as_references(described), works)
    verdict_of = found.rows_by_key("id", named=True, unique=True)
    work_of = works.rows_by_key("doi", named=True, unique=True)
    judged = {}
    for number, doi in written.items():
        row = judged[number] = replace(rows[number], doi=doi, finding="ok", search="found")
        work, verdict = work_of.get(named[doi]), verdict_of.get(number)
        if work is None:
            row.finding, row.search = "unchecked", "unchecked"
            row.note("Crossref's record cannot be read.")
        elif verdict and verdict["is_another_work"]:
            row.finding, row.search = "mismatch", "undecided"
            row.note(f"The DOI is that of {work_in_words(work)}.")
        elif verdict and verdict["differs"]:
            row.note(f"Differs in {' and '.join(verdict['differs'])} from {work_in_words(work)}.")
        if named[doi] != doi:
            row.note(f"Crossref now has it as {named[doi]}.")
    return judged


def _judge_unknown(
    sources: Sources, entries: Mapping[int, ListEntry], rows: list[CheckedEntry]
) -> dict[int, CheckedEntry]:
    crossref = sources.crossref
    asked = (entry.spellings for entry in entries.values())
    agencies = crossref.agencies(each for each in asked if not crossref.findings.deciding(each))
    judged = {}
    for number, entry in entries.items():
        row = judged[number] = replace(rows[number])
        if entry.spellings not in agencies:
            row.finding = row.search = "unchecked"
            row.note(f"Not in the warehouse, and Crossref {crossref.silence}.")
        elif (registered := agencies[entry.spellings]) is None and entry.is_doi_implied:
            row.doi = None
        elif registered is None:
            row.finding, row.detail = "not_found", "No agency has registered this DOI."
        elif registered[1] == "Crossref":
            row.finding, row.detail = "not_found", "Registered, but Crossref has no record."
        else:
            row.doi, row.finding = registered[0], "other_agency"
            row.note(f"Registered with {registered[1]}.")
    return judged
