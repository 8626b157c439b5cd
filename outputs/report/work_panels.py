"""The report's panels on works, journals and citations."""

import duckdb

from crossduck.core.messages import counted
from crossduck.outputs.report.charts import yearly_columns
from crossduck.outputs.report.panel import NO_WORKS, TOP, Figure, Panel, ranking, share
from crossduck.outputs.report.who_panels import funder_figure
from crossduck.warehouse.queries import records, single_value

_COLOURED_TYPES = 6
_OTHER_TYPES = "other types"
_YEARS_AHEAD = 2
# A few misdated or very old works would squeeze all the others into a corner.
_EARLY_SHARE = 0.01
_LONGEST_SPAN = 150


def summarise(db: duckdb.DuckDBPyConnection) -> None:
    """Work out once what both a headline figure and a panel need."""
    db.execute("""
        CREATE TEMP TABLE report_journals AS
        SELECT journal_id, coalesce(mode(journal ORDER BY journal), journal_id) AS name,
            count(*) AS articles
        FROM report_journal_articles GROUP BY journal_id;

        CREATE TEMP TABLE report_notices AS
        SELECT doi, r.status, event_date, title, works.doi IS NOT NULL AS is_loaded
        FROM report_retractions AS r LEFT JOIN works USING (doi)""")


def headline_figures(db: duckdb.DuckDBPyConnection) -> list[Figure]:
    queries = (
        "SELECT count(*), count(DISTINCT type) FROM report_works",
        "SELECT count(*), count(cited_doi) FROM report_work_references",
        "SELECT count(*), coalesce(sum(articles), 0) FROM report_journals",
        """SELECT count(*) FILTER (status = 'retracted'), count(*) FILTER (status = 'withdrawn')
        FROM report_notices WHERE is_loaded""",
    )
    (works, types), (listed, linked), (journals, articles), notices = (
        db.execute(query).fetchall()[0] for query in queries
    )
    return [
        Figure("Works", works, f"of {counted(types, 'type')}"),
        Figure("References", listed, f"{share(linked, listed)} with a DOI"),
        Figure("Journals", journals, f"with {counted(articles, 'article')}"),
        funder_figure(db),
        Figure("Known retractions", notices[0], f"and {notices[1]:,} withdrawn"),
    ]


def works_by_year(db: duckdb.DuckDBPyConnection) -> Panel:
    commonest = db.execute(f"""
        SELECT type FROM report_works WHERE type IS NOT NULL
        GROUP BY type ORDER BY count(*) DESC, type LIMIT {_COLOURED_TYPES}""").fetchall()
    types = [name for (name,) in commonest]
    rows = records(
        db,
        """
        SELECT published_year AS "year", count(*) AS works,
            CASE WHEN list_contains(?::VARCHAR[], type) THEN type ELSE ? END AS "group"
        FROM report_works WHERE published_year IS NOT NULL GROUP BY ALL ORDER BY ALL""",
        types,
        _OTHER_TYPES,
    )
    years = _year_span(db)
    shown = [row for row in rows if row["year"] in years]
    total = single_value(db, "SELECT count(*) FROM report_works")
    dated, drawn = (sum(row["works"] for row in part) for part in (rows, shown))
    note = f"{drawn:,} of {counted(total, 'work')}, by year of publication."
    left_out = {"without a year": total - dated, "outside these years": dated - drawn}
    if drawn < total:
        note += f" Not drawn: {' and '.join(f'{n:,} {why}' for why, n in left_out.items() if n)}."
    return Panel(
        "Works by year and type",
        note,
        "No work has a year of publication." if total else NO_WORKS,
        ["Year", "Type", "Works"],
        [(str(row["year"]), row["group"], row["works"]) for row in rows],
        yearly_columns(shown, years, [*types, _OTHER_TYPES]) if shown else None,
        is_wide=True,
    )


def _year_span(db: duckdb.DuckDBPyConnection) -> range:
    earliest, early, latest = db.execute(f"""
        SELECT min(published_year), quantile_disc(published_year, {_EARLY_SHARE}),
            max(published_year)
        FROM report_works
        WHERE published_year <= year(current_date) + {_YEARS_AHEAD}""").fetchall()[0]
    if latest is None:
        return range(0)
    first = earliest if latest - earliest <= 50 else max(early, latest - _LONGEST_SPAN)
    return range(first, latest + 1)


def top_journals(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""SELECT name AS label, journal_id AS detail, articles AS value FROM report_journals
        ORDER BY articles DESC, name, journal_id LIMIT {TOP}""",
    )
    journals = single_value(db, "SELECT count(*) FROM report_journals")
    note = f"Articles loaded from each journal, out of {counted(journals, 'journal')}."
    empty = "No journal article is loaded."
    return ranking("Top journals", note, empty, ("Journal", "ISSN or title", "Articles"), rows)


def most_cited(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""SELECT coalesce(title, doi) AS label, doi AS detail, cited_by_count AS value
        FROM report_works WHERE cited_by_count > 0
        ORDER BY cited_by_count DESC, doi LIMIT {TOP}""",
    )
    note = "The loaded works, by citations from all of Crossref when each was last indexed."
    empty = "Crossref counts no citation of any loaded work."
    return ranking("Most cited in Crossref", note, empty, ("Work", "DOI", "Citations"), rows)


def most_cited_here(db: duckdb.DuckDBPyConnection) -> Panel:
    rows = records(
        db,
        f"""
        WITH top AS (
            SELECT cited_doi, count(*) AS value FROM report_citations
            GROUP BY cited_doi ORDER BY value DESC, cited_doi LIMIT {TOP}
        )
        SELECT coalesce(title, cited_doi) AS label, cited_doi AS detail, value
        FROM top LEFT JOIN works ON doi = cited_doi ORDER BY value DESC, cited_doi""",
    )
    citing = single_value(
        db, "SELECT count(DISTINCT doi) FROM report_work_references WHERE cited_doi IS NOT NULL"
    )
    note = (
        f"Citing works, out of the {citing:,} whose references hold a DOI. For titles in place "
        "of DOIs, run crossduck fetch --cited."
    )
    columns = ("Work", "DOI", "Citing works")
    return ranking("Most cited by these works", note, "No reference has a DOI.", columns, rows)
