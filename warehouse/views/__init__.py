"""The analysts' views: each a declaration here and a query in sql/."""

import re
from functools import cache

from crossduck.warehouse.tables import Table
from crossduck.warehouse.views import citations, identities, overviews, per_work
from crossduck.warehouse.views.affiliations import AFFILIATIONS
from crossduck.warehouse.views.awards import award_fragments
from crossduck.warehouse.views.changes import CHANGES
from crossduck.warehouse.views.search import SEARCH, search_definition, search_fragments

# In order of creation. A view is described like a table; its parent is "works" when its first
# key column is the DOI of the work that the row belongs to.
VIEWS: tuple[Table, ...] = (
    citations.MENDED_DOIS,
    citations.ALIASES,
    citations.REFERENCE_LINKS,
    AFFILIATIONS,
    citations.CITATIONS,
    identities.FUNDING,
    per_work.PUBLICATION_HISTORY,
    per_work.RETRACTIONS,
    citations.CITES_RETRACTED,
    identities.JOURNAL_ARTICLES,
    identities.OPEN_ACCESS,
    identities.RESEARCHERS,
    overviews.METADATA_COVERAGE,
    overviews.JOURNAL_METRICS,
    CHANGES,
)


@cache
def view_query(name: str) -> str:
    """The SQL file, with each {{ name }} replaced by the expression that Python builds."""
    from importlib.resources import files

    text = files(__name__).joinpath(f"sql/{name}.sql").read_text(encoding="utf-8")
    fragments = award_fragments() | search_fragments() if "{{" in text else {}
    return re.sub(r"\{\{ (\w+) \}\}", lambda found: fragments[found[1]], text)


def search_macro() -> str:
    return f"CREATE OR REPLACE MACRO {search_definition(view_query(SEARCH.name))}"
