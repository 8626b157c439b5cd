"""The report's panels on review times, metadata coverage and retractions."""

import duckdb

from crossduck.core.messages import counted
from crossduck.outputs.report.charts import histogram, ranked_bars
from crossduck.outputs.report.panel import Panel, ranking, share
from crossduck.warehouse.queries import records, single_value
from crossduck.warehouse.sqltext import identifier
from crossduck.warehouse.views.overviews import COVERAGE_MEASURES

_BINS = 24
_LATEST_RETRACTIONS = 10
_MEASURE_LABELS = {
    "orcids": "ORCID iDs",
    "ror_ids": "ROR ids",
    "awards": "Award numbers",
    "text_mining_links": "Text-mining links",
    "licenses": "Licences",
    "similarity_check_links": "Similarity Check links",
}


def review_times(db: duckdb.DuckDBPyConnection) -> list[Panel]:
    """A preprint's acceptance is its screening, mostly on the day that it is posted."""
    db.execute("""
        CREATE TEMP TABLE report_days AS
        SELECT days_to_accept, days_to_publish FROM report_publication_history
        WHERE doi NOT IN (SELECT doi FROM report_works WHERE type = 'posted-content')""")
    return [
        _days(db, "From received to accepted", "days_to_accept", 30),
        _days(db, "From accepted to published", "days_to_publish", 10),
    ]


def _days(db: duckdb.DuckDBPyConnection, title: str, column: str, width: int) -> Panel:
    works, median = db.execute(
        f"SELECT count({column}), median({column}) FROM report_days"
    ).fetchall()[0]
    empty = "No work, preprints aside, states both dates to the day."
    if not works:
        return Panel(title, "", empty, [], [])
    counts = dict(
        db.execute(f"""
            SELECT least({column} // {width}, {_BINS}), count(*) FROM report_days
            WHERE {column} IS NOT NULL GROUP BY 1""").fetchall()
    )
    spans = [f"{n * width}–{(n + 1) * width - 1}" for n in range(_BINS)] + [f"{_BINS * width}+"]
    rows = [(span, counts.get(n, 0)) for n, span in enumerate(spans[: max(counts) + 1])]
    total = single_value(db, "SELECT count(*) FROM report_works")
    note = (
        f"Median {median:g} days, over the {works:,} of {counted(total, 'work')} "
        f"({share(works, total)}) with both dates to the day, leaving out preprints. "
        "Few publishers deposit them."
    )
    chart = histogram([{"days": span, "works": count} for span, count in rows])
    return Panel(title, note, empty, ["Days", "Works"], rows, chart)


def coverage(db: duckdb.DuckDBPyConnection) -> list[Panel]:
    """Split as in Crossref's Participation Reports: this year and the two before, and the rest."""
    year = single_value(db, "SELECT year(current_date) - 2")
    sums = ", ".join(f"sum(with_{name}) AS {identifier(name)}" for name in COVERAGE_MEASURES)
    periods = {
        row["is_current"]: row
        for row in records(
            db,
            f"""SELECT coalesce(published_year >= {year}, false) AS is_current,
            sum(works) AS works, {sums} FROM report_metadata_coverage GROUP BY 1""",
        )
    }
    return [
        _coverage(f"Published in {year} or later", periods.get(True)),
        _coverage(f"Published before {year}, or undated", periods.get(False)),
    ]


def _coverage(title: str, counts: dict[str, int] | None) -> Panel:
    empty = "No full record is from these years."
    if counts is None:
        return Panel(title, "", empty, [], [])
    works = counts["works"]
    labels = {
        name: _MEASURE_LABELS.get(name, name.replace("_", " ").capitalize())
        for name in COVERAGE_MEASURES
    }
    rows = [(label, counts[name], works) for name, label in labels.items()]
    bars = [{"label": label, "detail": f"{n:,}", "value": n / works} for label, n, _ in rows]
    note = f"The share that has each kind of metadata, of {counted(works, 'full record')}."
    chart = ranked_bars(bars, ("Measure", "Works", "Share"), is_share=True)
    return Panel(title, note, empty, ["Measure", "Works", "Of"], rows, chart)


def notices(db: duckdb.DuckDBPyConnection) -> Panel:
    total = single_value(db, "SELECT count(*) FROM report_works")
    elsewhere = single_value(db, "SELECT count(*) FROM report_notices WHERE NOT is_loaded")
    statuses = db.execute("""
        SELECT status, count(*) FROM report_notices WHERE is_loaded
        GROUP BY 1 ORDER BY 2 DESC, 1""").fetchall()
    rows = [{"label": status, "detail": share(n, total), "value": n} for status, n in statuses]
    caveat = "Many notices are never deposited, so having none proves nothing."
    if elsewhere:
        caveat = f"Notices also name {counted(elsewhere, 'work')} not loaded here. {caveat}"
    note = f"The current status of the loaded works that have a notice, out of {total:,}. {caveat}"
    empty = f"No loaded work has a notice. {caveat}"
    return ranking("Works with a notice", note, empty, ("Status", "Share", "Works"), rows)


def citing_retracted(db: duckdb.DuckDBPyConnection) -> Panel:
    timings = db.execute("""
        SELECT timing, count(*) FROM (
            SELECT CASE
                WHEN bool_or(cited_after_retraction) THEN 'Published after the notice'
                WHEN bool_or(cited_after_retraction IS NULL) THEN 'Unknown order'
                ELSE 'Published before the notice'
            END AS timing
            FROM report_cites_retracted GROUP BY citing_doi
        ) GROUP BY timing ORDER BY timing""").fetchall()
    total = sum(count for _, count in timings)
    rows = [{"label": label, "detail": share(n, total), "value": n} for label, n in timings]
    return ranking(
        "Works that cite retracted work",
        f"{counted(total, 'loaded work')} with a reference to a retracted or withdrawn work, "
        "not counting the notices themselves. A citation may be critical.",
        "No loaded work cites one that is known to be retracted or withdrawn.",
        ("Timing", "Share", "Works"),
        rows,
    )


def latest_retractions(db: duckdb.DuckDBPyConnection) -> list[Panel]:
    """No panel when there is none: the panel on notices has said so."""
    rows = db.execute(f"""
        SELECT event_date::VARCHAR, status, doi, title FROM report_notices
        WHERE is_loaded AND status IN ('retracted', 'withdrawn')
        ORDER BY event_date DESC, doi LIMIT {_LATEST_RETRACTIONS}""").fetchall()
    note = "The loaded works most recently retracted or withdrawn. The retractions view has all."
    columns = ["Since", "Status", "DOI", "Title"]
    return [Panel("Latest retractions", note, "", columns, rows, is_wide=True)] if rows else []
