"""The works that a report describes: all of them, or those that match a condition."""

import duckdb

from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import Selection
from crossduck.warehouse.views import view_query

# What the panels read, each as report_<name>, and its column that names the work.
_SOURCES = {
    "works": "doi",
    "work_references": "doi",
    "affiliations": "doi",
    "citations": "citing_doi",
    "cites_retracted": "citing_doi",
    "funding": "doi",
    "journal_articles": "doi",
    "open_access": "doi",
    "publication_history": "doi",
    "retractions": "doi",
}


def narrow(db: duckdb.DuckDBPyConnection, selection: Selection) -> None:
    """Views are cut after they are worked out, so funders and journals keep their identities."""
    table = select_works(db, selection).table
    for name, doi in _SOURCES.items():
        chosen = f"{doi} IN (FROM {table})" if selection else "true"
        db.execute(f"CREATE TEMP VIEW report_{name} AS FROM {name} WHERE {chosen}")
    # Its rows are sums, so it is worked out again over the chosen works.
    db.execute(f"""
        CREATE TEMP VIEW report_metadata_coverage AS
        WITH works AS (FROM report_works)
        FROM ({view_query("metadata_coverage")})""")
