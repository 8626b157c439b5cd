"""The retraction status of each entry, whatever else was found of it."""

from collections.abc import Iterable, Mapping, Sequence

from crossduck.core.check_results import NOTICES, CheckedEntry
from crossduck.outputs.check.descriptions import as_references, is_described, work_in_words
from crossduck.outputs.check.known_works import Status
from crossduck.outputs.check.sources import Sources
from crossduck.staging.lists.entry import ListEntry
from crossduck.transforms.references.agreement import resembling


def add_statuses(
    sources: Sources,
    entries: Sequence[ListEntry],
    rows: list[CheckedEntry],
    fitting: Mapping[int, list[str]],
) -> None:
    """`fitting` has the works that an unidentified entry may be."""
    answers, is_offline = sources.crossref.findings.answers, sources.crossref.lookup is None

    def with_targets(dois: Iterable[str | None]) -> list[str]:
        return [each for doi in dois if doi for each in (sources.targets.get(doi), doi) if each]

    # Retraction Watch also knows works that Crossref does not, under any of their spellings.
    own = [
        with_targets(entry.spellings if row.finding in ("not_found", "unchecked") else [row.doi])
        for entry, row in zip(entries, rows, strict=True)
    ]
    inferred = [
        with_targets([row.suggested_doi, *fitting.get(n, ())]) for n, row in enumerate(rows)
    ]
    named = {doi for dois in (*own, *inferred) for doi in dois}
    sources.look_up([(doi,) for dois in fitting.values() for doi in dois])
    # A notice's title can overrule the type of its link.
    notices = sources.known.notices(named)
    sources.look_up([(doi,) for dois in notices.values() for doi in dois])
    statuses = sources.known.statuses(named)
    for number, (row, its_own, its_inferred) in enumerate(zip(rows, own, inferred, strict=True)):
        works = [row.doi if row.finding in ("ok", "mismatch") else None, row.suggested_doi]
        its_notices = [each for doi in its_own + its_inferred for each in notices.get(doi, ())]
        asked = [*filter(None, works), *fitting.get(number, ()), *its_notices]
        if sources.is_unconfirmed(asked):
            row.finding = "unchecked"
            row.note("Crossref did not answer about it or its notice, so it may have changed.")
        elif row.doi and row.finding == "ok" and not is_offline and not answers.get(row.doi):
            row.note("Crossref no longer has it. This is from the warehouse's older copy.")
        found = _gravest(statuses[doi] for doi in its_own if doi in statuses)
        _set_own(row, found, is_offline=is_offline)
        _set_inferred(row, _gravest(statuses[doi] for doi in its_inferred if doi in statuses))
    _add_by_title(sources, entries, rows)


def _gravest(statuses: Iterable[Status]) -> Status | None:
    return min(statuses, key=lambda each: (*NOTICES, "reinstated").index(each.status), default=None)


def _set_own(row: CheckedEntry, found: Status | None, *, is_offline: bool) -> None:
    if found:
        row.status = found.status
        row.note(found.detail)
        # An old notice that is less grave must not pass for today's answer.
        is_settled = is_offline or row.finding != "unchecked" or found.status == "retracted"
        if found.status in NOTICES and row.finding != "mismatch" and is_settled:
            row.finding = found.status


def _set_inferred(row: CheckedEntry, found: Status | None) -> None:
    if found:
        row.suggested_status = found.status
        row.note(f"The work that it seems to be: {found.detail}")


def _add_by_title(sources: Sources, entries: Sequence[ListEntry], rows: list[CheckedEntry]) -> None:
    """Of the works in the Retraction Watch file, many have no DOI or no record at hand."""
    sought = {
        number: entry
        for number, (entry, row) in enumerate(zip(entries, rows, strict=True))
        if is_described(entry) and "retracted" not in (row.status, row.suggested_status)
    }
    watched = sources.known.watched_works()
    if not sought or watched.is_empty():
        return
    work_of = watched.rows_by_key("doi", named=True, include_key=True, unique=True)
    alike = resembling(as_references(sought), watched)
    statuses = sources.known.watched_statuses(alike["doi"])
    for number, pairs in alike.rows_by_key("id", named=True).items():
        row = rows[number]
        # Once the work is known by its DOI, another DOI is another work.
        pairs = [
            each for each in pairs if row.search != "found" or not work_of[each["doi"]]["has_doi"]
        ]
        pairs = [each for each in pairs if each["doi"] in statuses and each["doi"] != row.doi]
        fits = {statuses[each["doi"]]: work_of[each["doi"]] for each in pairs if each["may_be_it"]}
        if found := _gravest(fits):
            _set_inferred(row, found)
            if fits[found]["has_doi"]:
                row.suggested_doi, row.search = fits[found]["doi"], "found"
        elif pairs and row.search != "found":
            row.note(
                f"Retraction Watch lists a similar work, {work_in_words(work_of[pairs[0]['doi']])}."
            )
