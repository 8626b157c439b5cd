"""Confirming that works have left a feed.

Absence from a full listing is not enough: a work that is indexed again while the listing runs
moves from a window that is yet to be read into one that is past or still to come.
"""

from collections.abc import Sequence

from crossduck.staging.api.doi_batches import batches, fits_a_filter, halves
from crossduck.staging.api.listing import Lister, unless_rejected
from crossduck.warehouse.harvests.feed_progress import TimeSpan


def departed(lister: Lister, dois: Sequence[str]) -> list[str]:
    """Those that Crossref says no longer match. A work in doubt stays."""
    terms = [term.lower() for term in lister.wanted.terms if term.startswith("doi:")]
    gone = [doi for doi in dois if terms and f"doi:{doi}" not in terms]
    open_cases = [doi for doi in dois if not terms or f"doi:{doi}" in terms]
    for batch in batches(open_cases):
        gone += _departed_of(lister, batch)
    return sorted(gone)


def _departed_of(lister: Lister, dois: list[str]) -> list[str]:
    if all(map(fits_a_filter, dois)):
        with unless_rejected():
            names = lister.names(lister.wanted.span, among=dois)
            if names.is_complete():
                return [doi for doi in dois if doi not in names.works]
    if len(dois) == 1:
        return [doi for doi in dois if _has_departed(lister, doi)]
    return [doi for half in halves(dois) for doi in _departed_of(lister, half)]


def _has_departed(lister: Lister, doi: str) -> bool:
    """For a DOI that no filter can name: look for it in the feed at its own index time."""
    record = lister.record(doi, stage=False)
    if doi not in record.works:
        return not record.is_broken
    if (indexed := record.works[doi]) is None:
        return False
    if not lister.wanted.span.start <= indexed <= lister.wanted.span.end:
        return True
    names = lister.names(TimeSpan(indexed - 1, indexed + 1))
    return names.is_complete() and doi not in names.works
