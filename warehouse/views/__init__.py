"""The analysts' views: one .sql file each."""

from crossduck.warehouse.tables import Table
from crossduck.warehouse.views import overviews, per_work

# In order of creation. A view is described like a table; its parent is "works" when its first
# key column is the DOI of the work that the row belongs to.
VIEWS: tuple[Table, ...] = (
    per_work.CITATIONS,
    per_work.FUNDING,
    per_work.PUBLICATION_HISTORY,
    per_work.RETRACTIONS,
    per_work.CITES_RETRACTED,
    per_work.JOURNAL_ARTICLES,
    overviews.METADATA_COVERAGE,
    overviews.JOURNAL_METRICS,
)


def view_query(name: str) -> str:
    from importlib.resources import files

    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
