"""What the report counts. test_report_page.py has the page in a browser."""

import pytest

import crossduck
from crossduck.core.errors import CrossduckError
from crossduck.outputs.report.page import page_content, share
from crossduck.outputs.selection.request import Selection
from tests.support.analytics import cites, dated, licence, on, warehouse_of
from tests.support.common import run_cli, work
from tests.support.ror import author, organization, ror

FUND, PROGRAMME = "10.13039/100000001", "10.13039/100000999"
ORCID = "0000-0002-1825-0097"
CC_BY = "https://creativecommons.org/licenses/by/4.0"


def person(given, family, place=None, **fields):
    (placed,) = author(("Somewhere", ror(place))) if place else [{}]
    return placed | {"given": given, "family": family} | fields


@pytest.fixture(scope="module")
def db():
    return warehouse_of(
        work(
            "10.5555/a",
            author=[person("Jane", "Doe", 1, ORCID=ORCID), person("Li", "Wei", 2)],
            editor=[person("Ed", "Itor", 3)],
            funder=[
                {"name": "SF", "DOI": FUND, "award": ["CBET-1033451", "1912345"]},
                {"name": "Alpha", "award": ["77777"]},
            ],
            license=[licence(CC_BY, "vor")],
            reference=[*cites("10.5555/b"), {"DOI": "10.5555/far", "article-title": "Far away"}],
            assertion=[
                *dated(accepted="1 May 2020"),
                {"name": "coi", "label": "Conflict of interest", "value": "None declared."},
            ],
            member="1",
            published=on(2020, 5, 21),
        ),
        work(
            "10.5555/b",
            title=["Tides"],
            member="1",
            author=[person("JANE", "DOE", 1), person("Ann", "Roe")],
            funder=[{"name": "SF", "DOI": FUND, "award": ["#1033451"]}, {"name": "Beta"}],
            license=[licence("https://example.org/terms", "vor")],
            reference=cites("10.5555/far"),
            published=on(2021),
        ),
        work(
            "10.5555/c",
            type="posted-content",
            funder=[{"name": "Tides Programme", "DOI": PROGRAMME}, {"name": "Beta"}],
            license=[licence(CC_BY, "am", "2099-01-01")],
            accepted=on(2020, 5, 1),
            published=on(2020, 5, 1),
        ),
        work("10.5555/d", published=on(9999), is_referenced_by_count=805_910_320),
        ror=[
            organization(1, "Northern University", ("GB", "York")),
            organization(2, "Northern University", ("CN", "Shenyang")),
            organization(3, "Editors' College", ("NO", None)),
            organization(4, "Science Fund", funder_ids=[FUND[9:], PROGRAMME[9:]]),
        ],
    )


@pytest.fixture(scope="module")
def whole(db):
    return page_content(db)


def counts(content, facet):
    return {row["label"]: row["works"] for row in content["data"]["totals"][facet]["rows"]}


@pytest.mark.parametrize(
    ("facet", "expected"),
    [
        ("year", {"2020": 2, "2021": 1}),
        ("citations", {}),
        ("access", {"open": 1, "other": 2, "unknown": 1}),
        (
            "licence",
            dict.fromkeys(
                [
                    "CC BY",
                    "Open after an embargo",
                    "Publisher's own terms",
                    "Unknown: none deposited",
                ],
                1,
            ),
        ),
        (
            "funder",
            {"Science Fund": 2, "Tides Programme": 1, "Beta (no id)": 2, "Alpha (no id)": 1},
        ),
        (
            "institution",
            {"Northern University (York, GB)": 2, "Northern University (Shenyang, CN)": 1},
        ),
        ("reach", {"Authors in one country": 1, "Authors in several countries": 1}),
        ("author", {"JANE DOE": 2, "Ann Roe": 1, "Li Wei": 1}),
        ("statement", {"conflict nothing": 1, "conflict absent": 1}),
        ("days_to_publish", {"20": 1}),
    ],
)
def test_what_each_facet_counts(whole, facet, expected):
    assert counts(whole, facet) == expected


def test_the_works_cited_most_have_titles_whether_or_not_they_are_loaded(whole):
    cited = [(row["title"], row["works"]) for row in whole["cited"]["rows"]]
    assert cited == [("Far away", 2), ("Tides", 1)]


def test_an_institution_has_its_title_its_own_authors_and_the_coverage_of_the_warehouse(db, whole):
    content = page_content(db, Selection.of({"institution": ror(1), "years": "2020-2025"}))
    assert content["title"] == "Northern University, 2020 to 2025"
    assert counts(content, "author") == {"JANE DOE": 2}
    assert content["warehouse"] == whole["warehouse"]
    assert (content["warehouse"]["with_affiliation"], content["warehouse"]["works"]) == (2, 4)
    assert whole["history"] and not content["history"]


def test_a_funder_gets_its_own_awards_however_they_are_spelled(db):
    content = page_content(db, Selection.of({"funder": FUND}), "Our portfolio")
    assert content["title"] == "Our portfolio"
    assert counts(content, "award") == {"1033451": 2, "1912345": 1}


def test_a_few_are_not_rounded_to_none():
    assert [share(n, 10_000) for n in (0, 1, 9_999)] == ["0.0%", "<0.1%", ">99.9%"]


def test_the_command_takes_a_selection_and_a_title(examples_home, tmp_path):
    file = tmp_path / "r.html"
    done = run_cli(examples_home, "report", file, "--years", "2023-", "--title", "R&D <2024>")
    assert done.stdout.strip() == str(file)
    page = file.read_text(encoding="utf-8")
    assert "<title>R&amp;D &lt;2024&gt;</title>" in page and "Checks that have failed" not in page


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("false", "No work matches"),
        ("", "--where does not work"),
        ("yaer = 1", "--where does not work"),
        ("title::INTEGER = 1", "--where does not work"),
    ],
)
def test_a_bad_selection_writes_no_report(examples_home, tmp_path, where, message):
    with pytest.raises(CrossduckError, match=message):
        crossduck.report(tmp_path / "r.html", home=examples_home.root, where=where)
    assert not (tmp_path / "r.html").exists()


def test_it_replaces_only_a_report(examples_home, tmp_path):
    file = tmp_path / "r.html"
    for _ in range(2):
        assert crossduck.report(str(file), home=examples_home.root) == file
    assert "Checks that have failed" in file.read_text(encoding="utf-8")
    file.write_text("<p>My own page")
    for target in (file, tmp_path):
        with pytest.raises(CrossduckError, match="is not"):
            crossduck.report(target, home=examples_home.root)
    assert file.read_text() == "<p>My own page"
