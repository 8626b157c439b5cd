import shutil

import duckdb
import pytest

from crossduck.core.errors import CrossduckError
from crossduck.outputs.report import quality_panels, work_panels
from crossduck.outputs.report.page import write_report
from crossduck.outputs.report.panel import share
from crossduck.warehouse.storage.schema import create_tables, create_views
from crossduck.warehouse.storage.snapshot import snapshot
from tests.support.analytics import dated, on, warehouse_of
from tests.support.common import work

MARKUP = "</script><img src=x onerror=alert(1)>'\"{{7*7}}"


def test_figures_and_denominators_of_the_examples(examples_home):
    with snapshot(examples_home) as db:
        work_panels.summarise(db)
        figures = {figure.name: figure for figure in work_panels.headline_figures(db)}
        accepted, _ = quality_panels.review_times(db)
        periods = quality_panels.coverage(db)
        by_year = work_panels.works_by_year(db)
    assert (figures["Works"].value, figures["Known retractions"].value) == (5, 0)
    assert (figures["References"].value, figures["References"].note) == (217, "69.6% with a DOI")
    assert accepted.note.startswith("Median 82 days, over the 3 of 5 works (60.0%)")
    assert [span for span, works in accepted.rows if works] == ["30–59", "60–89", "210–239"]
    assert sum(period.rows[0][2] for period in periods if period.rows) == 5
    assert sum(works for *_, works in by_year.rows) == 5


def test_undated_and_misdated_works_are_counted_but_not_drawn():
    with duckdb.connect() as db:
        create_tables(db)
        db.execute("""
            INSERT INTO works (doi, published_year)
            SELECT range, 2019 + range % 2 FROM range(200)
            UNION ALL VALUES (-1, NULL), (-2, 1066), (-3, 9999)""")
        panel = work_panels.works_by_year(db)
    assert panel.note.startswith("200 of 203 works")
    assert panel.note.endswith("1 without a year and 2 outside these years.")
    assert panel.chart["encoding"]["x"]["scale"]["domain"] == [2019, 2020]


def test_every_funder_without_an_id_counts_when_a_work_has_several():
    db = warehouse_of(
        work("10.5555/a", funder=[{"name": "Alpha"}, {"name": "Beta", "award": ["1", "2"]}]),
        work("10.5555/b", funder=[{"name": "Beta"}]),
    )
    work_panels.summarise(db)
    assert work_panels.top_funders(db).rows == [
        ("Beta (no id)", "none", 2),
        ("Alpha (no id)", "none", 1),
    ]


def test_the_screening_of_preprints_is_no_production_time():
    db = warehouse_of(
        work("10.5555/a", assertion=dated(accepted="1 May 2020"), published=on(2020, 5, 21)),
        work("10.5555/b", type="posted-content", accepted=on(2020, 5, 1), published=on(2020, 5, 1)),
    )
    _, published = quality_panels.review_times(db)
    assert published.note.startswith("Median 20 days, over the 1 of 2 works")


def test_a_few_are_not_rounded_to_none():
    assert [share(n, 10_000) for n in (0, 1, 9_999)] == ["0.0%", "under 0.1%", "over 99.9%"]


def test_an_empty_warehouse_gets_empty_states_and_replaces_only_a_report(home, tmp_path):
    home.root.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(home.database) as db:
        create_tables(db)
        create_views(db)
        db.execute("INSERT INTO ops.format VALUES (1)")
    path = write_report(home)
    assert path == home.reports / "overview.html"
    assert "No work is loaded." in path.read_text(encoding="utf-8")
    assert write_report(home, path) == path
    before = home.database.read_bytes()
    for target in (home.database, tmp_path):
        with pytest.raises(CrossduckError, match="is not"):
            write_report(home, target)
    assert home.database.read_bytes() == before


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser_charts_are_drawn_offline_and_markup_stays_text(home, load):
    from playwright.sync_api import expect, sync_playwright

    dates = {"received": "1 May 2020", "accepted": "20 June 2020"}
    load(
        work(
            "10.5555/a",
            type=MARKUP,
            issued={"date-parts": [[2020, 7, 15]]},
            is_referenced_by_count=3,
            assertion=[{"name": name, "value": value} for name, value in dates.items()],
            funder=[{"name": MARKUP}],
            reference=[{"key": "r", "DOI": "10.5555/<b>x</b>"}],
            updated_by=[{"type": "retraction", "DOI": "10.5555/n"}],
        )
    )
    with duckdb.connect(home.database) as db:
        # Cleaning takes tags out of titles, but an escaped one comes through like this.
        db.execute("UPDATE works SET title = ?", [MARKUP])
    address = write_report(home).as_uri()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(address)
        charts = page.locator(".chart")
        assert charts.count() == 8
        for chart in charts.all():
            chart.locator("svg .mark-rect path").first.wait_for(state="attached")
        cited = page.locator("section", has_text="Most cited in Crossref")
        cited.locator("svg text", has_text=MARKUP).hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
        expect(page.locator("section", has_text="Latest retractions")).to_contain_text(MARKUP)
        expect(page.locator("main")).to_contain_text("Median 50 days, over the 1 of 1 work")
        assert page.locator("img, b").count() == 0
    assert (requests, complaints) == ([address], [])
