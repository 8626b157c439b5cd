"""The analysts' views: each a declaration here and a query in sql/."""

from crossduck.warehouse.tables import Table
from crossduck.warehouse.views import citations, identities, overviews, per_work, readable
from crossduck.warehouse.views.affiliations import AFFILIATIONS
from crossduck.warehouse.views.changes import CHANGES
from crossduck.warehouse.views.macros import MACROS, Macro
from crossduck.warehouse.views.queries import view_query
from crossduck.warehouse.views.statements import STATEMENT_COVERAGE, STATEMENTS

__all__ = ["MACROS", "VIEWS", "Macro", "view_query"]

# In order of creation, after MACROS. A view is described like a table; its parent is "works" when
# its first key column is the DOI of the work that the row belongs to.
VIEWS: tuple[Table, ...] = (
    citations.MENDED_DOIS,
    citations.REFERENCE_LINKS,
    AFFILIATIONS,
    citations.CITATIONS,
    identities.FUNDING,
    per_work.PUBLICATION_HISTORY,
    per_work.RETRACTIONS,
    citations.CITES_RETRACTED,
    identities.JOURNAL_ARTICLES,
    citations.CITATION_METRICS,
    identities.OPEN_ACCESS,
    identities.RESEARCHERS,
    STATEMENTS,
    STATEMENT_COVERAGE,
    overviews.METADATA_COVERAGE,
    overviews.JOURNAL_METRICS,
    readable.AUTHORSHIPS,
    readable.PUBLICATIONS,
    CHANGES,
)
