"""Numbers that cannot be true stay in the tables, and out of the views."""

from datetime import UTC, datetime

import pytest

from tests.support.analytics import cites, on, rows, warehouse_of, watch_row
from tests.support.common import work

LATEST = datetime.now(UTC).year + 2
AUTHOR = [{"family": "Doe", "ORCID": "0000-0002-1825-0097"}]


@pytest.fixture(scope="module")
def db():
    numbers = [(2, 2001), (4, 2003), (9, 2003), (805_910_320, 2203), (-3, 203)]
    return warehouse_of(
        *(
            work(
                f"10.5555/{n}",
                type="journal-article",
                container_title=["Bees"],
                author=AUTHOR,
                is_referenced_by_count=count,
                published=on(year, 5, 1),
                reference=cites("10.5555/gone"),
            )
            for n, (count, year) in enumerate(numbers)
        ),
        retraction_rows=[watch_row(1, "10.5555/gone")],
    )


def test_the_limits(db):
    counts = "SELECT plausible_citations(unnest([-1, 0, 1000000, 1000001]))"
    assert rows(db, counts) == [(None,), (0,), (1_000_000,), (None,)]
    years = f"SELECT plausible_year(unnest([999, 1000, {LATEST}, {LATEST + 1}]))"
    assert rows(db, years) == [(None,), (1000,), (LATEST,), (None,)]


def test_the_limits_of_references(db):
    counts = "SELECT plausible_references(unnest([-1, 0, 100000, 100001]))"
    assert rows(db, counts) == [(None,), (0,), (100_000,), (None,)]


def test_the_table_keeps_them(db):
    query = "SELECT max(cited_by_count), max(published_year) FROM works"
    assert rows(db, query) == [(805_910_320, 2203)]


def test_no_view_is_ruined_by_one_record(db):
    figures = "articles, articles_with_citation_count, citation_mean, citation_median"
    assert rows(db, f"SELECT {figures} FROM journal_metrics") == [(5, 3, 5, 4)]
    for view in ("journal_metrics", "researchers"):
        assert rows(db, f"SELECT first_year, last_year FROM {view}") == [(2001, 2003)]
    after = "SELECT cited_after_retraction FROM cites_retracted ORDER BY citing_doi"
    assert rows(db, after) == [(False,)] * 3 + [(None,)] * 2
    coverage = "SELECT published_year, works FROM metadata_coverage ORDER BY 1"
    assert rows(db, coverage) == [(2001, 1), (2003, 2), (None, 2)]
