"""Every query of the cookbook, on a small invented literature whose answers are worked by hand."""

import re
from datetime import date
from pathlib import Path

import duckdb
import pytest

from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.views import VIEWS
from tests.support.analytics import cites, dated, licence, on, rows, update, warehouse_of
from tests.support.common import work
from tests.support.ror import author, organization

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"
QUERIES = dict(enumerate(re.findall(r"```sql\n(.*?)```", COOKBOOK.read_text("utf-8"), re.S), 1))

# The identifiers that the cookbook asks about.
A, CLASSIC = "10.1007/s42514-022-00098-9", "10.1109/cvpr.2016.90"
RETRACTED = "10.1016/s0140-6736(97)11096-0"
AGENCY, UNIT = "10.13039/501100001809", "10.13039/501100000002"
B, C, D, E, N, P = (f"10.5555/{name}" for name in "bcdenp")
CARBERRY = {"family": "Carberry", "ORCID": "https://orcid.org/0000-0002-1825-0097"}
CC = "https://creativecommons.org/licenses/"


def article(doi, published, cited, issns=None, **fields):
    ours = {"member": "297", "publisher": "Ours", "container_title": ["Fast"], "ISSN": issns}
    theirs = {"member": "1", "publisher": "Theirs", "container_title": ["Slow"]}
    known = {
        "type": "journal-article",
        "title": [doi],
        "published": published,
        "is_referenced_by_count": cited,
        "reference_count": len(fields.get("reference", [])),
    }
    return work(doi, **(known | (ours if issns else theirs) | fields))


def related(doi):
    return [{"id": doi, "id-type": "doi"}]


LITERATURE = [
    article(
        A,
        on(2022, 3, 1),
        9,
        ["2524-4922", "2524-4930"],
        title=["Deep Learning"],
        author=[CARBERRY | {"affiliation": [{"name": "Caltech, Pasadena"}]}, {"family": "Roe"}],
        reference=cites(CLASSIC, RETRACTED, *(f"10.5555/old{n}" for n in range(15))),
        funder=[{"DOI": AGENCY, "name": "NSFC", "award": ["NSFC-61673265"]}],
        license=[licence(CC + "by/4.0/", "vor")],
        assertion=dated(received="2022-01-01", accepted="2022-01-31"),
        relation={"has-preprint": related(P)},
    ),
    article(
        B,
        on(2023, 3, 1),
        2,
        ["2524-4930"],
        abstract="<jats:p>On deep learning.</jats:p>",
        author=[CARBERRY],
        reference=[*cites(A, RETRACTED), {"unstructured": f"doi:{CLASSIC}"}],
        funder=[{"name": "nsfc"}],
        license=[
            licence(CC + "by-nc/4.0/", "vor"),
            licence("https://example.org/closed", "am"),
            licence(CC + "by/4.0/", "am", "2024-02-29", 365),
        ],
        assertion=dated(received="2023-01-01", accepted="2023-02-20"),
        update_policy="https://example.org/policy",
    ),
    article(
        C,
        on(2024, 3, 1),
        1,
        ["2524-4922"],
        author=[CARBERRY],
        reference=cites(A, A, B, "see above"),
        funder=[{"DOI": UNIT, "name": "Unit", "award": ["61673265"]}],
        link=[{"URL": "https://example.org/c", "intended-application": "text-mining"}],
    ),
    article(
        D,
        on(2024),
        50,
        author=[
            {"family": "Roe", "affiliation": [{"id": [{"id": "05dxps055", "id-type": "ROR"}]}]}
        ],
        editor=[CARBERRY],
        funder=[{"DOI": "10.13039/100000001", "name": "Another", "award": ["61673265"]}],
        reference=[*cites(A, B, E, "10.5061/dryad.1"), {"unstructured": "arXiv:1706.03762"}],
        link=[{"URL": "https://example.org/d", "intended-application": "similarity-checking"}],
    ),
    article(E, on(2022), 0, type="dataset"),
    article(
        N,
        on(2022, 6, 15),
        0,
        update_to=update(RETRACTED, "retraction", "2022-06-15"),
        reference=cites(RETRACTED, P + "."),
    ),
    article(
        P,
        on(2022),
        0,
        type="posted-content",
        subtype="preprint",
        relation={"is-preprint-of": related(A), "has-review": related("10.5555/review")},
    ),
]
REGISTRY = [{"id": "501100001809", "name": "NSFC", "descendants": ["501100000002"]}]
NOTICE_DAY = date(2022, 6, 15)

ANSWERS = {
    1: [(B, 2023, B, "text"), (A, 2022, "Deep Learning", "publisher")],
    2: [(2, 2.0, 2)],
    3: [(2022, 4, 2.0, 1, 9.5, 2), (2023, 1, 1.0, 1, 3.0, 1), (2024, 2, 1.0, 2, 4.5, 2)],
    4: [
        ("cited together", B, 2),
        ("shares references", B, 2),
        *(
            ("cited together", doi, 1)
            for doi in (
                RETRACTED,
                CLASSIC,
                "10.48550/arxiv.1706.03762",
                "10.5061/dryad.1",
                E,
                "see above",
            )
        ),
        ("shares references", N, 1),
    ],
    5: [(A, "Deep Learning", ["NSFC"]), (B, B, ["nsfc"])],
    6: [(A, 2022, "Deep Learning", ["name"], 0.29), (D, 2024, D, ["deposited"], 0.29)],
    7: [("Carberry", *row) for row in [(A, "Deep Learning", 9, 2), (B, B, 2, 2), (C, C, 1, 2)]],
    8: [(A, ["deposited"]), (B, ["matched"]), (C, ["deposited"])],
    9: [(A, "journal-article", "Deep Learning"), (C, "journal-article", C)],
    10: [(297, "Ours", 3, 3, 1.0), (1, "Theirs", 4, 1, 0.25)],
    11: [(3, 2, 0.667, 1, 0.333)],
    12: [(B, date(2024, 2, 29), 365, "cc-by")],
    13: [
        ("ours", 2, 1, 0.5, 1, 0, 0, 0.5, 0.5, 0.5, 0.5, 0.5, 0),
        ("others", 1, 1, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1),
    ],
    14: [("Ours", C, 4, "see above", "publisher")],
    15: [("retracted", NOTICE_DAY, N, ["publisher"])],
    16: [(A, RETRACTED, NOTICE_DAY, False), (B, RETRACTED, NOTICE_DAY, True)],
    17: [("Fast", 4, 24, 0.167)],
    18: [("Fast", 3, 40.0, 2, 19.0, 2)],
    19: [(P, "published", A), (P, "reviewed", "10.5555/review")],
    20: [(D, 1, 2)],
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Attached under another name than it was made with, as analysts do."""
    path = tmp_path_factory.mktemp("cookbook") / "made.duckdb"
    warehouse_of(*LITERATURE, funders=REGISTRY, db=duckdb.connect(path)).close()
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{path}' AS theirs (READ_ONLY); USE theirs")
        yield db


def test_every_query_has_an_answer():
    assert list(QUERIES) == list(ANSWERS) == list(range(1, 21))


@pytest.mark.parametrize("number", ANSWERS)
@pytest.mark.slow
def test_answer(db, number):
    assert rows(db, QUERIES[number]) == ANSWERS[number]


@pytest.mark.slow
def test_ror_brings_in_the_works_of_sub_units():
    def under(parent, number, name, **fields):
        tie = {"relationships": [{"type": "parent", "id": parent}]}
        return organization(number, name, **fields) | tie

    caltech, agency = "https://ror.org/05dxps055", "https://ror.org/01h0zpd94"
    db = warehouse_of(
        work(B, author=author("Palomar Tide Observatory, UK")),
        work(C, funder=[{"name": "Yangtze Science Fund", "award": ["No. 61673265, 61673266"]}]),
        work(D, author=author("Caltech Street School")),
        ror=[
            organization(1, "California Institute of Technology") | {"id": caltech},
            organization(2, "NSFC", funder_ids=["501100001809"]) | {"id": agency},
            under(caltech, 3, "Palomar Tide Observatory"),
            under(agency, 4, "Yangtze Science Fund", types=["funder"]),
        ],
        corrections={"Caltech Street School": []},
    )
    assert [(row[0], *row[3:]) for row in rows(db, QUERIES[6])] == [(B, ["matched"], 0.67)]
    assert rows(db, QUERIES[8]) == [(C, ["matched"])]
    assert [row[0] for row in rows(db, QUERIES[9])] == [C]


def test_journal_metrics(db):
    assert rows(db, "FROM journal_metrics ORDER BY journal") == [
        ("2524-4922", "Fast", 3, 2022, 2024, 4.0, 3, 4 / 24, 4, 24, 4, 40.0, 2),
        ("Slow", "Slow", 2, 2022, 2024, 25.0, 2, 0.0, 0, 7, 2, None, 0),
    ]


def test_coverage_shares_leave_partial_records_out():
    cut_down = {key: value for key, value in LITERATURE[1].items() if key != "deposited"}
    works = [LITERATURE[1], article(C, on(2023), 0, ["2524-4930"]), cut_down | {"DOI": D}]
    sql = "SELECT works, abstracts_share FROM metadata_coverage"
    assert rows(warehouse_of(*works), sql) == [(2, 0.5)]


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)
def test_a_view_has_its_declared_columns_and_works_from_another_database(db, view):
    described = rows(db.cursor(), f"DESCRIBE FROM theirs.{view.name}")
    assert [row[:2] for row in described] == [(c.name, c.type) for c in view.columns]
    assert rows(db.cursor(), f"FROM theirs.{view.name}")


def test_answers_on_the_examples(examples_home):
    with reading(examples_home) as db:
        answers = {number: rows(db, sql) for number, sql in QUERIES.items()}
    assert answers[2] == [(2, 0.0, 2)]
    assert [row[0] for row in answers[9]] == ["10.1007/s10586-024-04959-6"]
    assert [row[2:4] for row in answers[18]] == [((82 + 54) / 2, 2), (233, 1)]


@pytest.mark.real_data
def test_keys_are_unique_and_queries_run_on_real_records(real_home):
    with reading(real_home) as db:
        for view in VIEWS:
            key = ", ".join(view.key)
            assert rows(db, f"SELECT {key} FROM {view.name} GROUP BY ALL HAVING count(*) > 1") == []
        answers = {number: rows(db, sql) for number, sql in QUERIES.items()}
    assert sum(row[1] for row in answers[3]) == 20_012
