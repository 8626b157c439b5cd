from datetime import date

import polars as pl
import pytest

from crossduck.transforms.cleaning.updates import update_type
from crossduck.transforms.registries.retraction_watch import flatten_retractions
from tests.support.analytics import cites, on, rows, update, warehouse_of, watch_row
from tests.support.common import query, work

A, N, M = "10.5555/a", "10.5555/n", "10.5555/m"
DAY = date(2020, 6, 15)
AFFECTED = work(A, updated_by=update(N, "retraction"))
NOTICE = work(N, update_to=update(A.upper(), "retraction"), reference=cites(A))
STATUS = "SELECT doi, status, event_date, notice_doi, sources FROM retractions ORDER BY doi"


@pytest.mark.parametrize("works", [[AFFECTED], [NOTICE], [AFFECTED, NOTICE]])
@pytest.mark.slow
def test_either_side_is_enough_and_the_notice_is_not_retracted(works):
    assert rows(warehouse_of(*works), STATUS) == [(A, "retracted", DAY, N, ["publisher"])]


def test_an_event_reported_three_ways_is_one():
    db = warehouse_of(
        AFFECTED, NOTICE, retraction_rows=[watch_row(1, A, day="6/14/2020", notice=N)]
    )
    assert rows(db, STATUS) == [
        (A, "retracted", date(2020, 6, 14), N, ["publisher", "retraction-watch"])
    ]


def test_retraction_watch_alone_is_enough_and_rows_without_a_doi_do_no_harm():
    watched = [watch_row(1, A), watch_row(2, "Unavailable"), watch_row(3, "")]
    db = warehouse_of(work(A), retraction_rows=watched)
    assert rows(db, STATUS) == [(A, "retracted", DAY, None, ["retraction-watch"])]


def test_a_notice_that_lists_itself_is_not_retracted_but_a_work_replaced_in_place_is():
    db = warehouse_of(
        work(N, update_to=update(A, "retraction") + update(N, "retraction")),
        work(M, update_to=update(M, "retraction")),
    )
    assert rows(db, "SELECT doi, notice_doi FROM retractions ORDER BY doi") == [(A, N), (M, M)]


def test_current_status():
    histories = {
        "erratum": "corrected",
        "partial_retraction": "corrected",
        "new_version": None,
        "removal": "withdrawn",
        "expression-of-concern correction": "concern",
        "correction expression_of_concern retracion": "retracted",
        "Retraction correction": "retracted",
        "retraction reinstatement": "reinstated",
        "retraction reinstatement expression_of_concern": "concern",
        "retraction reinstatement retraction": "retracted",
    }
    works = [
        work(
            f"10.5555/{number}",
            updated_by=[
                update(f"{N}{year}", kind, f"{year}-01-01")[0]
                for year, kind in enumerate(history.split(), 2001)
            ],
        )
        for number, history in enumerate(histories)
    ]
    db = warehouse_of(*works)
    found = dict(rows(db, "SELECT doi, status FROM retractions"))
    assert {h: found.get(f"10.5555/{n}") for n, h in enumerate(histories)} == histories
    assert rows(db, "SELECT year(event_date) FROM retractions WHERE doi = '10.5555/9'") == [(2003,)]
    assert rows(db, "SELECT type FROM work_updates WHERE type_raw = 'retracion'") == [
        ("retraction",)
    ]


def test_a_late_report_of_a_lifted_retraction_does_not_revive_it():
    watched = [
        watch_row(1, A, day="1/20/2019", notice=N),
        watch_row(2, A, "Reinstatement", day="3/20/2019", notice=M),
    ]
    assert rows(warehouse_of(AFFECTED, retraction_rows=watched), STATUS) == [
        (A, "reinstated", date(2019, 3, 20), M, ["retraction-watch"])
    ]


def test_cites_retracted():
    published = {
        "after": (on(2020, 6, 16), True),
        "before": (on(2020, 5), False),
        "next-year": (on(2021), True),
        "same-day": (on(2020, 6, 15), False),
        "same-month": (on(2020, 6), None),
        "same-year": (on(2020), None),
    }
    db = warehouse_of(
        NOTICE,
        work(
            M,
            update_to=update(A, "correction") + update("10.5555/b", "erratum"),
            reference=cites(A),
        ),
        *(
            work(f"10.5555/{name}", published=day, reference=cites(A, A, "10.5555/b"))
            for name, (day, _) in published.items()
        ),
    )
    assert rows(
        db, "SELECT citing_doi, cited_doi, cited_after_retraction FROM cites_retracted ORDER BY 1"
    ) == [(f"10.5555/{name}", A, after) for name, (_, after) in published.items()]


def test_update_types():
    spellings = {
        "Retraction": "retraction",
        "retracion": "retraction",
        "Retracted": "retraction",
        "Notice of retraction": "retraction",
        "expression-of-concern": "expression_of_concern",
        "Partial Retraction": "partial_retraction",
        "withdrawn": "withdrawal",
        "Retraction request": "retraction_request",
        " ": None,
    }
    found = pl.select(update_type(pl.lit(pl.Series(list(spellings))))).to_series()
    assert dict(zip(spellings, found, strict=True)) == spellings


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["3/4/2020 0:00"], date(2020, 3, 4)),
        (["03/04/2020 00:00", "03/25/2020 00:00"], date(2020, 3, 4)),
        (["3/4/2020 0:00", "25/3/2020 0:00"], date(2020, 4, 3)),
        (["03.04.2020 00:00", "25.03.2020 00:00"], date(2020, 4, 3)),
        (["2020-03-04 00:00:00"], date(2020, 3, 4)),
        (["3/4/2020 12:00:00 AM"], date(2020, 3, 4)),
        (["3/4/20 0:00", "3/25/20 0:00"], date(2020, 3, 4)),
        (["3/4/98 0:00", "25/3/98 0:00"], date(1998, 4, 3)),
        (["03/04/2020 00:00"], None),
        (["3/4/2020", "25/3/2020", "3/25/2020"], None),
        (["43894"], None),
        (["########"], None),
    ],
)
def test_dates_of_a_resaved_file_are_read_or_kept_as_text(cells, first):
    frame = flatten_retractions([watch_row(1, A, day=cell) for cell in cells])
    assert frame.select("event_date", "event_date_raw").row(0) == (
        first,
        None if first else cells[0],
    )


@pytest.mark.parametrize("nature", ["RETRACTION", "Ｒｅｔｒａｃｔｉｏｎ"])
def test_a_nature_as_another_keyboard_types_it(nature):
    assert flatten_retractions([watch_row(1, A, nature)])["nature"].to_list() == ["retraction"]


def test_every_record_gives_one_row():
    full = watch_row("7.0", "https://doi.org/10.5555/A") | {
        "Reason": "+Error in Data;+Paper Mill;",
        "Paywalled": "Unknown",
        "OriginalPaperPubMedID": "0",
    }
    frame = flatten_retractions([{}, full, {"Record ID": "9" * 30}])
    assert frame.select("record_id", "doi", "reasons", "is_paywalled", "pubmed_id").rows() == [
        (None,) * 5,
        (7, A, ["Error in Data", "Paper Mill"], None, None),
        (None,) * 5,
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_csv_loads_in_either_encoding(home, load, tmp_path, encoding):
    row = watch_row(1, A) | {"Title": "Café “results”"}
    path = tmp_path / "watch.csv"
    path.write_text(",".join(row) + "\n" + ",".join(row.values()) + "\n", encoding=encoding)
    load(path)
    assert query(home, STATUS) == [(A, "retracted", DAY, None, ["retraction-watch"])]
    assert query(home, "SELECT title FROM retraction_watch") == [("Café “results”",)]


@pytest.mark.real_data
def test_the_real_csv(home, load, real_data):
    load(real_data / "retraction-watch.csv")
    assert query(home, "SELECT status, count(*) FROM retractions GROUP BY 1 ORDER BY 1") == [
        ("concern", 1),
        ("retracted", 9),
    ]
    assert query(
        home, "SELECT event_date FROM retractions WHERE doi = '10.1016/s0140-6736(97)11096-0'"
    ) == [(date(2010, 2, 6),)]
