"""The works that the page lists, and those that they cite most."""

from typing import Any

import duckdb

from crossduck.warehouse.queries import count, records
from crossduck.warehouse.views import view_query

# A collaboration's thousands of authors would be most of the file.
_LONGEST_LIST = 100
_MOST_CITED = 10


def listed_works(db: duckdb.DuckDBPyConnection, listed: int) -> dict[str, Any]:
    """The first rows of `publications` by the works' numbers, worked out for those alone."""
    shortened = ", ".join(f"{_shortened(name)} AS {name}" for name in ("authors", "institutions"))
    cut = {
        "works": "main.works",
        "work_contributors": "main.work_contributors",
        **{name: f"report_{name}" for name in ("affiliations", "funding", "open_access")},
        "retractions": "report_retractions",
    }
    shadows = ", ".join(
        f"{name} AS (FROM {source} SEMI JOIN listed USING (doi))" for name, source in cut.items()
    )
    rows = db.execute(f"""
        WITH listed AS (SELECT doi, number FROM report_works WHERE number < {listed}), {shadows}
        SELECT p.* REPLACE ({shortened})
        FROM ({view_query("publications")}) AS p JOIN listed USING (doi) ORDER BY number""")
    return {"columns": [column[0] for column in rows.description], "rows": rows.fetchall()}


def _shortened(column: str) -> str:
    names = f"string_split({column}, '; ')"
    return f"""CASE WHEN len({names}) > {_LONGEST_LIST}
        THEN array_to_string({names}[:{_LONGEST_LIST}], '; ')
            || '; and ' || (len({names}) - {_LONGEST_LIST}) || ' more'
        ELSE {column} END"""


def most_cited_by_them(db: duckdb.DuckDBPyConnection) -> dict[str, Any]:
    """A work that is not loaded is called what the references to it call it."""
    db.execute("""
        CREATE OR REPLACE TEMP TABLE report_links AS
        SELECT doi, position, cited_doi FROM reference_links SEMI JOIN report_works USING (doi)
        WHERE cited_doi <> doi""")
    rows = records(
        db,
        f"""
        WITH top AS (
            SELECT cited_doi, count(DISTINCT doi) AS works FROM report_links
            GROUP BY cited_doi ORDER BY works DESC, cited_doi LIMIT {_MOST_CITED}
        ),
        wordings AS (
            SELECT l.cited_doi, coalesce(
                mode(article_title ORDER BY article_title),
                mode(unstructured ORDER BY unstructured),
                mode(volume_title ORDER BY volume_title),
                max(nullif(concat_ws(', ', author, year, journal_title), ''))
            ) AS wording
            FROM (FROM report_links SEMI JOIN top USING (cited_doi)) AS l
            JOIN work_references USING (doi, position) GROUP BY l.cited_doi
        )
        SELECT cited_doi AS doi, coalesce(title, wording, cited_doi) AS title, top.works
        FROM top LEFT JOIN wordings USING (cited_doi) LEFT JOIN works AS w ON w.doi = cited_doi
        ORDER BY top.works DESC, cited_doi""",
    )
    return {"rows": rows, "citing": count(db, "SELECT count(DISTINCT doi) FROM report_links")}
