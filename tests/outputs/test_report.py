import shutil

import duckdb
import pytest

from crossduck.core.errors import CrossduckError
from crossduck.outputs.report import quality_panels, who_panels, work_panels
from crossduck.outputs.report.page import summarise, write_report
from crossduck.outputs.report.panel import share
from crossduck.outputs.selection.request import Selection
from crossduck.warehouse.storage.migrations import create_warehouse
from crossduck.warehouse.storage.schema import create_tables, create_views
from crossduck.warehouse.storage.snapshot import snapshot
from tests.support.analytics import cites, dated, licence, on, warehouse_of
from tests.support.common import work
from tests.support.ror import organization

MARKUP = "</script><img src=x onerror=alert(1)>'\"{{7*7}}"


def test_figures_and_denominators_of_the_examples(examples_home):
    with snapshot(examples_home) as db:
        summarise(db)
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
        create_views(db)
        summarise(db)
        panel = work_panels.works_by_year(db)
    assert panel.note.startswith("200 of 203 works")
    assert panel.note.endswith("1 without a year and 2 outside these years.")
    assert panel.chart["encoding"]["x"]["scale"]["domain"] == [2019, 2020]


@pytest.mark.slow
def test_every_funder_without_an_id_counts_when_a_work_has_several():
    db = warehouse_of(
        work("10.5555/a", funder=[{"name": "Alpha"}, {"name": "Beta", "award": ["1", "2"]}]),
        work("10.5555/b", funder=[{"name": "Beta"}]),
    )
    summarise(db)
    assert who_panels.top_funders(db).rows == [
        ("Beta (no id)", "none", 2),
        ("Alpha (no id)", "none", 1),
    ]


@pytest.mark.slow
def test_the_screening_of_preprints_is_no_production_time():
    db = warehouse_of(
        work("10.5555/a", assertion=dated(accepted="1 May 2020"), published=on(2020, 5, 21)),
        work("10.5555/b", type="posted-content", accepted=on(2020, 5, 1), published=on(2020, 5, 1)),
    )
    summarise(db)
    _, published = quality_panels.review_times(db)
    assert published.note.startswith("Median 20 days, over the 1 of 2 works")


ROR = "https://ror.org/05dxps055"


def people_and_funders(*organizations):
    ours = [{"family": "Roe", "affiliation": [{"id": [{"id": ROR, "id-type": "ROR"}]}]}] * 2
    return warehouse_of(
        work(
            "10.5555/ours",
            author=ours,
            funder=[{"name": "NSF"}],
            abstract="Text",
            reference=cites("10.5555/x"),
            license=[licence("https://creativecommons.org/licenses/by/4.0", "vor")],
        ),
        *(
            work(
                f"10.5555/{number}",
                author=[{"family": "Doe", "affiliation": [{"name": "Somewhere"}][:number]}],
                funder=[{"name": "NSF", "DOI": "10.13039/100000001"}],
                reference=cites("10.5555/y"),
            )
            for number in range(3)
        ),
        ror=organizations,
    )


@pytest.mark.slow
def test_counts_by_institution_and_country_state_the_share_with_affiliations():
    db = people_and_funders()
    summarise(db)
    institutions, countries = who_panels.top_institutions(db), who_panels.top_countries(db)
    assert institutions.rows == [(ROR, ROR, 1)]
    assert "3 of 4 works here (75.0%) carry any" in institutions.note
    assert "ROR, the registry of organisations, is not loaded" in institutions.note
    assert "(75.0%) carry any" in countries.when_empty

    caltech = organization(1, "Caltech", ("US", "Pasadena")) | {"id": ROR}
    caltech["locations"][0]["geonames_details"]["country_name"] = "United States"
    db = people_and_funders(caltech)
    summarise(db)
    institutions, countries = who_panels.top_institutions(db), who_panels.top_countries(db)
    assert (institutions.rows, countries.rows) == (
        [("Caltech", ROR, 1)],
        [("United States", "US", 1)],
    )
    assert "not loaded" not in institutions.note
    assert "(75.0%) carry any" in countries.note


@pytest.mark.slow
def test_a_slice_counts_its_own_works_with_the_identities_of_the_whole():
    db = people_and_funders()
    summarise(db, Selection(institution=(ROR,)))
    assert [figure.value for figure in work_panels.headline_figures(db)][:2] == [1, 1]
    assert who_panels.top_funders(db).rows == [("NSF", "10.13039/100000001", 1)]
    assert work_panels.most_cited_here(db).rows == [("10.5555/x", "10.5555/x", 1)]
    assert who_panels.open_licences(db).rows == [("cc-by", "100.0%", 1)]
    assert "1 of 1 work here" in who_panels.top_institutions(db).note
    coverage = [row for period in quality_panels.coverage(db) for row in period.rows]
    assert ("Abstracts", 1, 1) in coverage


def test_a_slice_is_named_at_the_top_as_text(examples_home, tmp_path):
    where = "type = 'journal-article' AND title <> '</title><b>'"
    page = write_report(examples_home, tmp_path / "slice.html", Selection(where=where)).read_text(
        encoding="utf-8"
    )
    header = page[page.index("<header>") : page.index("</header>")]
    assert "the 4 of 5 loaded works where <code>type = &#39;journal-article&#39;" in header
    assert "</title><b>" not in page


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("false", "No work matches"),
        ("", "--where does not work"),
        ("yaer = 1", "--where does not work"),
        ("title::INTEGER = 1", "--where does not work"),
    ],
)
def test_a_bad_slice_writes_no_report(examples_home, tmp_path, where, message):
    with pytest.raises(CrossduckError, match=message):
        write_report(examples_home, tmp_path / "slice.html", Selection(where=where))
    assert not (tmp_path / "slice.html").exists()


def test_a_few_are_not_rounded_to_none():
    assert [share(n, 10_000) for n in (0, 1, 9_999)] == ["0.0%", "under 0.1%", "over 99.9%"]


@pytest.mark.slow
def test_an_empty_warehouse_gets_empty_states_and_replaces_only_a_report(home, tmp_path):
    home.root.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(home.database) as db:
        create_warehouse(db)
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
