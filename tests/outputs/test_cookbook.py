"""Every query of the cookbook, on a small invented literature whose answers are worked by hand."""

import json
import re
import shlex
from datetime import date
from pathlib import Path
from statistics import fmean

import duckdb
import polars as pl
import pytest

from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.views import VIEWS
from tests.support.analytics import cites, dated, licence, on, rows, update, warehouse_of
from tests.support.common import latest_real_records, run_cli, work, year_of
from tests.support.reader import response

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"
_, *_SECTIONS = re.split(r"(?m)^### ", COOKBOOK.read_text("utf-8"))
# By the question's number.
QUERIES, COMMANDS = (
    {
        int(section.partition(".")[0]): blocks
        for section in _SECTIONS
        if (blocks := re.findall(f"(?s)```{language}\n(.*?)```", section))
    }
    for language in ("sql", "sh")
)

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
        assertion=[
            *dated(received="2023-01-01", accepted="2023-02-20"),
            {"name": "coi", "label": "Conflict of interest", "value": "None declared."},
        ],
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

# The rows of a question's queries, one after another.
ANSWERS = {
    1: [(B, 2023, B, "text"), (A, 2022, "Deep Learning", "publisher")],
    2: [(2, 2.0), (2,)],
    3: [
        *[(2022, 4, 1, 2.0), (2023, 1, 1, 1.0), (2024, 2, 2, 1.0)],
        *[(2022, 2, 9.5), (2023, 1, 3.0), (2024, 2, 4.5)],
    ],
    4: [
        (B, 2),
        *((doi, 1) for doi in (RETRACTED, CLASSIC, "10.48550/arxiv.1706.03762")),
        *((doi, 1) for doi in ("10.5061/dryad.1", E, "see above")),
    ],
    6: [("Caltech, Pasadena",)],
    7: [(2,)],
    9: [(A, "Deep Learning", "NSFC"), (C, C, "Unit"), (D, D, "Another")],
    10: [(297, "Ours", 3, 3), (1, "Theirs", 4, 1)],
    11: [(3, 2, 1, 1)],
    12: [(B, date(2024, 2, 29), 365, "cc-by")],
    13: [
        ("ours", 2, 1, 0.5, 1, 0, 0, 0.5, 0.5, 0.5, 0.5, 0.5, 0),
        ("others", 1, 1, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1),
    ],
    14: [("Ours", C, 4, "see above")],
    15: [("retracted", NOTICE_DAY, N, ["publisher"])],
    16: [(A, RETRACTED, NOTICE_DAY, False), (B, RETRACTED, NOTICE_DAY, True)],
    17: [("Fast", 4, 24, 0.167)],
    18: [("Ours", 3, 1 / 3, 1, 1.0), ("Theirs", 2, None, 0, None)],
    19: [("Fast", 3, 40.0, 2, 19.0, 2)],
    20: [(P, "published", A), (P, "reviewed", "10.5555/review")],
    21: [(D, 1, 2)],
}
EXPORTED = {5: [A, B], 6: [D], 7: [A, B, C], 8: [A, B, C]}


def answer(db, number):
    return [row for query in QUERIES[number] for row in rows(db, query)]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Attached under another name than it was made with, as analysts do."""
    path = tmp_path_factory.mktemp("cookbook") / "made.duckdb"
    warehouse_of(*LITERATURE, funders=REGISTRY, db=duckdb.connect(path)).close()
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{path}' AS theirs (READ_ONLY); USE theirs")
        yield db


def test_every_question_has_an_answer():
    assert (QUERIES.keys(), COMMANDS.keys()) == (ANSWERS.keys(), EXPORTED.keys())
    assert sorted(QUERIES | COMMANDS) == list(range(1, len(_SECTIONS) + 1))


@pytest.mark.parametrize("number", ANSWERS)
@pytest.mark.slow
def test_answer(db, number):
    assert answer(db, number) == ANSWERS[number]


def test_swapping_the_columns_gives_shared_references(db):
    swap = {"doi": "cited_doi", "cited_doi": "doi"}
    query = re.sub(r"\b(cited_)?doi\b", lambda found: swap[found[0]], QUERIES[4][0])
    assert rows(db, query) == [(B, 2), (N, 1)]


def test_the_commands_export_the_right_works(home, load, tmp_path, monkeypatch):
    registry = tmp_path / "funder.json"
    registry.write_text(json.dumps(response("funder", REGISTRY[0])))
    load(registry, *LITERATURE)
    monkeypatch.chdir(tmp_path)
    exported = {}
    for number, (command,) in COMMANDS.items():
        _, *arguments = shlex.split(command)
        done = run_cli(home, *arguments)
        assert done.returncode == 0, done.stderr
        exported[number] = sorted(pl.read_csv(arguments[1])["doi"])
    assert exported == EXPORTED


def test_journal_metrics(db):
    assert rows(db, "FROM journal_metrics ORDER BY journal") == [
        ("2524-4922", "Fast", 3, 2022, 2024, 4.0, 3, 4 / 24, 4, 24, 4, 40.0, 2, 2.0),
        ("Slow", "Slow", 2, 2022, 2024, 25.0, 2, 0.0, 0, 7, 2, None, 0, 25.0),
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
        assert answer(db, 2) == [(2, 0.0), (2,)]
        assert [row[0] for row in answer(db, 9)] == ["10.1007/s10586-024-04959-6"]
        assert [row[2:4] for row in answer(db, 19)] == [((82 + 54) / 2, 2), (233, 1)]


@pytest.mark.real_data
def test_keys_are_unique_and_counts_equal_plain_pythons_on_real_records(real_home, real_data):
    with reading(real_home) as db:
        for view in VIEWS:
            key = ", ".join(view.key)
            assert rows(db, f"SELECT {key} FROM {view.name} GROUP BY ALL HAVING count(*) > 1") == []
        answers = {number: answer(db, number) for number in QUERIES}
    records = latest_real_records(real_data)

    def cites_classic(record):
        return CLASSIC in json.dumps(record.get("reference", [])).lower()

    assert {row[0] for row in answers[1]} == {d for d in records if cites_classic(records[d])}

    recent = [each for each in records.values() if year_of(each) == 2024]
    teams = [len(each["author"]) for each in recent if each.get("author")]
    assert (2024, len(recent), len(teams), pytest.approx(fmean(teams))) in answers[3]

    ours = [each for each in records.values() if str(each.get("member")).split("/")[-1] == "297"]
    assert [row[2:] for row in answers[10] if row[0] == 297] == [
        (len(ours), sum(bool(each.get("funder")) for each in ours))
    ]
    articles = [each for each in ours if each["type"] == "journal-article"]
    ((counted, open_, _, unknown),) = answers[11]
    assert (counted, open_, unknown) == (
        len(articles),
        sum("creativecommons.org" in str(each.get("license")) for each in articles),
        sum(not each.get("license") for each in articles),
    )
