"""The works that a report describes: all of them, or those that match a condition."""

import duckdb

from crossduck.warehouse.condition import QUERY_ERRORS, bad_condition, checked_condition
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


def select_works(db: duckdb.DuckDBPyConnection, where: str | None = None) -> None:
    """Views are cut after they are worked out, so funders and journals keep their identities."""
    if where is not None:
        condition = checked_condition(db, where)
        try:
            db.execute(f"CREATE TEMP TABLE report_dois AS SELECT doi FROM works WHERE {condition}")
        except QUERY_ERRORS as error:
            raise bad_condition(str(error)) from None
    for name, doi in _SOURCES.items():
        chosen = "true" if where is None else f"{doi} IN (FROM report_dois)"
        db.execute(f"CREATE TEMP VIEW report_{name} AS FROM {name} WHERE {chosen}")
    # Its rows are sums, so it is worked out again over the chosen works.
    db.execute(f"""
        CREATE TEMP VIEW report_metadata_coverage AS
        WITH works AS (FROM report_works)
        FROM ({view_query("metadata_coverage")})""")
