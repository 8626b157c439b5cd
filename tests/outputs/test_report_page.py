"""The report in Chromium, used as a reader uses it."""

import csv
import re
from collections import Counter

import pytest

import crossduck
from crossduck.outputs.report import page as report
from tests.support.analytics import dated, licence, on, update, warehouse_of
from tests.support.common import latest_real_records, work
from tests.support.ror import author, organization, ror

pytestmark = [pytest.mark.browser, pytest.mark.slow]

MARKUP = "</script><img src=x onerror=alert(1)>'\"{{7*7}}"
NUMBERS = range(30)


def paper(n):
    """Each facet has a period of its own, so that no two filters keep the same works."""
    (person,) = author(("Somewhere", ror(1 + n % 4)))
    return work(
        f"10.5555/{n:02}",
        title=[f"Paper {n:02}"],
        published=on(2020 + n % 2, 7, 15),
        container_title=[f"Journal {n % 3}"],
        funder=[{"name": f"Fund {'ABCDE'[n % 5]}"}],
        author=[person | {"family": f"Author {n % 7}"}],
        license=[] if n % 6 else [licence("https://creativecommons.org/licenses/by/4.0", "vor")],
        is_referenced_by_count=n,
        updated_by=update("10.5555/notice", "retraction") if n == 1 else [],
    )


@pytest.fixture(scope="module")
def db():
    places = enumerate(["GB", "NO", "NO", "SE"], 1)
    return warehouse_of(
        *map(paper, NUMBERS), ror=[organization(n, f"College {n}", (c, None)) for n, c in places]
    )


def written(db, folder, **options):
    content = report.page_content(db, **options)
    (folder / "report.html").write_text(report.render(content), encoding="utf-8")
    return folder / "report.html"


@pytest.fixture(scope="module")
def file(db, tmp_path_factory):
    return written(db, tmp_path_factory.mktemp("report"))


def drawn(page):
    page.locator("main[aria-busy=false]").wait_for()
    return page


def panel(page, facet):
    return page.locator(f"section[data-facet={facet}]").first


def click(page, facet, label):
    panel(page, facet).locator("li button", has_text=label).click()
    drawn(page)


def ranking(page, facet):
    pairs = (
        panel(page, facet)
        .locator("li button")
        .evaluate_all("all => all.map((one) => [one.title, one.querySelector('meter').value])")
    )
    return dict(pairs)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with open(download.value.path(), encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        return list(csv.DictReader(file))


def listed(page):
    return sorted(int(row["doi"][-2:]) for row in downloaded(page))


def test_a_click_filters_the_list_and_the_other_charts_and_another_clears_it(visit, file):
    page = drawn(visit(file))
    for facet, label, kept in [
        ("journal", "Journal 1", NUMBERS[1::3]),
        ("funder", "Fund C", NUMBERS[2::5]),
        ("institution", "College 4", NUMBERS[3::4]),
        ("country", "NO", [n for n in NUMBERS if n % 4 in (1, 2)]),
        ("author", "Author 5", NUMBERS[5::7]),
        ("licence", "Unknown", [n for n in NUMBERS if n % 6]),
    ]:
        click(page, facet, label)
        assert listed(page) == list(kept)
        assert ranking(page, "type") == {"journal article": len(kept)}
        click(page, facet, label)
    assert listed(page) == list(NUMBERS)

    panel(page, "year").locator("svg path[aria-label*='2021']").click()
    click(drawn(page), "journal", "Journal 0")
    assert listed(page) == list(NUMBERS[3::6])
    assert ranking(page, "author") == Counter(f"Author {n % 7}" for n in NUMBERS[3::6])
    assert ranking(page, "journal") == {f"Journal {n}": 5 for n in range(3)}
    assert "Paper 27 (2021)" in page.locator("[data-kind=mostCited] li").first.inner_text()
    page.get_by_role("button", name="Clear all").click()
    assert listed(drawn(page)) == list(NUMBERS)
    assert "5 of 5 with a licence; 25 unknown" in page.locator("#figures").inner_text()


def test_the_list_and_the_filters_work_by_keyboard_at_a_phones_width(visit, file):
    page = drawn(visit(file, width=360))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    first = page.locator("#list tbody a").first

    page.get_by_role("button", name="Cited").first.press("Enter")
    page.locator("#list tbody tr:first-child", has_text="Paper 29").wait_for()
    assert first.get_attribute("href") == "https://doi.org/10.5555/29"
    page.get_by_label("Next").press("Enter")
    assert first.inner_text() == "Paper 19"

    panel(page, "year").locator("select").press("ArrowDown")
    assert drawn(page).locator("#count").inner_text() == "15 of 30 works"
    panel(page, "journal").locator("li button").first.press("Enter")
    assert drawn(page).locator("#count").inner_text() == "5 of 30 works"
    page.keyboard.press("Space")
    assert drawn(page).locator("#count").inner_text() == "15 of 30 works"

    page.get_by_label("Search").fill('"fund d" "author 6"')
    page.locator(".dt-info", has_text="of 1 work").wait_for()
    assert listed(page) == [13]


@pytest.mark.parametrize(
    ("recounted", "count"), [(30, "10 of 30 works"), (29, "2 of 4 listed works")]
)
def test_beyond_the_list_the_charts_count_all(visit, db, tmp_path, monkeypatch, recounted, count):
    monkeypatch.setattr(report, "MOST_LISTED", 4)
    monkeypatch.setattr(report, "MOST_RECOUNTED", recounted)
    page = drawn(visit(written(db, tmp_path)))
    assert "The list holds 4 of the 30 works" in page.locator(".list .notice").inner_text()
    assert listed(page) == [1, 27, 28, 29]
    assert sum(ranking(page, "journal").values()) == 30
    click(page, "journal", "Journal 1")
    assert (page.locator("#count").inner_text(), listed(page)) == (count, [1, 28])


def test_text_from_records_stays_text(visit, tmp_path):
    db = warehouse_of(
        work(
            "10.5555/<b>a</b>",
            published=on(2020, 7, 15),
            is_referenced_by_count=3,
            author=[{"family": "Doe"}],
            funder=[{"name": "Fund"}],
            assertion=dated(received="1 May 2020", accepted="20 June 2020"),
            reference=[{"DOI": "10.5555/<b>x</b>"}],
        ),
        paper(0),
    )
    # Cleaning takes tags out, but an escaped one comes through like this.
    db.execute("UPDATE works SET title = '=' || $1, container_title = $1", [MARKUP])
    db.execute("UPDATE works SET type = ? WHERE doi LIKE '%<%'", [MARKUP])
    db.execute("UPDATE work_contributors SET family = ?", [MARKUP])
    db.execute("UPDATE work_funders SET name = ?", [MARKUP])
    page = drawn(visit(written(db, tmp_path, title=MARKUP)))
    assert MARKUP in ranking(page, "journal")
    for facet in ("type", "author", "funder"):
        click(page, facet, MARKUP)
    panel(page, "year").locator("svg path[aria-label]").last.hover()
    page.locator("#vg-tooltip-element", has_text=MARKUP).wait_for()
    assert page.title() == page.locator("h1").inner_text() == MARKUP
    assert page.locator("#list tbody").inner_text().count(MARKUP) == 3
    assert "Median 50 days, over the 1 of 1 work" in panel(page, "days_to_accept").inner_text()
    assert page.locator("img, b").count() == 0
    assert downloaded(page)[0]["title"] == f"'={MARKUP}"


def test_an_empty_warehouse_says_so_in_every_panel(visit, tmp_path):
    db = warehouse_of(work("10.5555/a"))
    db.execute("DELETE FROM works")
    page = drawn(visit(written(db, tmp_path)))
    assert page.locator("[data-kind]").count() == page.locator("[data-kind] .empty").count() > 10
    assert not re.search("NaN|undefined", page.locator("body").inner_text())


@pytest.mark.real_data
def test_real_works_open_quickly_and_count_as_plain_python_does(
    visit, real_home, real_data, tmp_path
):
    records = latest_real_records(real_data).values()
    page = drawn(visit(crossduck.report(tmp_path / "all.html", home=real_home.root)))
    # The processor's time, since other tests run beside this one.
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    spent = {
        each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]
    }
    assert 0 < spent["ProcessTime"] < 3
    assert f"holds 20,000 of the {len(records):,}" in page.locator(".list .notice").inner_text()

    click(page, "licence", "Unknown")
    types = Counter(each.get("type") for each in records if not each.get("license"))
    assert page.locator("#count").inner_text() == f"{types.total():,} of {len(records):,} works"
    assert ranking(page, "type").items() < {
        (name.replace("-", " "), works) for name, works in types.items() if name
    }
    assert len(ranking(page, "type")) == 4
