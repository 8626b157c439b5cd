"""Confirming that works have left a feed.

Absence from a full listing is not enough: a work that is indexed again while the listing runs
moves from a window that is yet to be read into one that is past or still to come.
"""

from collections.abc import Sequence

from crossduck.staging.client import RefusedError
from crossduck.staging.listing import Lister, RequestTooLongError
from crossduck.staging.windows import DOIS_PER_REQUEST
from crossduck.warehouse.feed_progress import Span


def departed(lister: Lister, dois: Sequence[str]) -> list[str]:
    """Those that Crossref says no longer match. A work in doubt stays."""
    terms = [term.lower() for term in lister.wanted.terms if term.startswith("doi:")]
    gone = [doi for doi in dois if terms and f"doi:{doi}" not in terms]
    open_cases = [doi for doi in dois if not terms or f"doi:{doi}" in terms]
    for start in range(0, len(open_cases), DOIS_PER_REQUEST):
        gone += _departed_of(lister, open_cases[start : start + DOIS_PER_REQUEST])
    return sorted(gone)


def _departed_of(lister: Lister, dois: Sequence[str]) -> list[str]:
    if not any("," in doi for doi in dois):
        try:
            names = lister.names(lister.wanted.span, among=dois)
            if names.is_complete():
                return [doi for doi in dois if doi not in names.works]
        except (RequestTooLongError, RefusedError) as error:
            if isinstance(error, RefusedError) and error.status != 400:
                raise
    if len(dois) == 1:
        return [doi for doi in dois if _has_departed(lister, doi)]
    middle = len(dois) // 2
    return _departed_of(lister, dois[:middle]) + _departed_of(lister, dois[middle:])


def _has_departed(lister: Lister, doi: str) -> bool:
    """For a DOI that no filter can name: look for it in the feed at its own index time."""
    record = lister.record(doi, stage=False)
    if doi not in record.works:
        return not record.is_broken
    if (indexed := record.works[doi]) is None:
        return False
    if not lister.wanted.span.start <= indexed <= lister.wanted.span.end:
        return True
    names = lister.names(Span(indexed - 1, indexed + 1))
    return names.is_complete() and doi not in names.works
