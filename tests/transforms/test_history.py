from datetime import date

import polars as pl
import pytest

from crossduck.transforms.works.assertions import category
from crossduck.warehouse.storage.access import reading
from tests.support.analytics import dated, on, rows, warehouse_of
from tests.support.common import work

DATES = {
    "2024-03-27": (date(2024, 3, 27), "day"),
    "2024-4-2": (date(2024, 4, 2), "day"),
    "2024/04/02": (date(2024, 4, 2), "day"),
    "20240402": (date(2024, 4, 2), "day"),
    "2024-04-02T23:10:00+02:00": (date(2024, 4, 2), "day"),
    "27 May 2026": (date(2026, 5, 27), "day"),
    "13 January 2014, 16:04:04": (date(2014, 1, 13), "day"),
    "Sept. 3rd, 2021": (date(2021, 9, 3), "day"),
    "03-SEP-2021": (date(2021, 9, 3), "day"),
    "2021 Sep 3": (date(2021, 9, 3), "day"),
    "3\u00a0de marzo de 2021": (date(2021, 3, 3), "day"),
    "27-12-2023": (date(2023, 12, 27), "day"),
    "27\u201312\u20132023": (date(2023, 12, 27), "day"),
    "26/02/2024": (date(2024, 2, 26), "day"),
    "02/26/2024": (date(2024, 2, 26), "day"),
    "04.04.2024": (date(2024, 4, 4), "day"),
    "May 2021": (date(2021, 5, 1), "month"),
    "2021-05": (date(2021, 5, 1), "month"),
    "2021": (date(2021, 1, 1), "year"),
    "03/04/2024": (None, None),
    "30 February 2024": (None, None),
    "13/13/2024": (None, None),
    "5 Smarch 2024": (None, None),
    "--": (None, None),
}
SENTENCE = (
    "Received 10 September 2014; Revised 1 October 2014, 9 October 2014 and 20 October 2014; "
    "Accepted 30 October 2014;  Accepted Manuscript published 2 November 2014; "
    "Version of Record published 9 December 2014; Correction published 1 January 2014"
)
CASES = {
    "sentence": {"assertion": dated(history=SENTENCE), "published": on(2014, 12, 9)},
    "names": {
        "assertion": dated(
            submitted="2020-01-01",
            revision_requested="2020-01-20",
            revision_received="2020-02-01",
            date_revised="2020-02-10",
            Accepted="2020-03-01",
            conference_start_date="2020-01-02",
            change_date="2020-01-03",
            published_by="A press founded in 1999",
        )
    },
    "sibling": {"assertion": dated(received="03/04/2024", accepted="25/04/2024")},
    "american": {"assertion": dated(received="03/04/2024", accepted="04/25/2024")},
    "own-date": {
        "assertion": dated(received="03/04/2024", accepted="05/06/2024"),
        "accepted": on(2024, 6, 5),
    },
    "unsettled": {"assertion": dated(received="03/04/2024", accepted="05/06/2024")},
    "conflict": {
        "assertion": dated(received="03/04/2024", revised="04/25/2024", accepted="26/04/2024")
    },
    "field": {"assertion": dated(date_received="2020-01-01"), "accepted": on(2020, 1, 11)},
    "backwards": {"assertion": dated(received="2020-05-01", accepted="2020-04-01")},
    "epoch": {"assertion": dated(received="1970-01-01", accepted="2020-04-01")},
    "same-day": {"assertion": dated(received="2020-04-01", accepted="2020-04-01")},
    "late": {"assertion": dated(accepted="2020-04-01"), "published": on(2020, 3, 1)},
    "month": {
        "assertion": dated(received="March 2020", accepted="2020-03-20"),
        "published": on(2020, 3),
    },
    "online": {
        "accepted": on(2020, 3, 1),
        "published": on(2020),
        "published_online": on(2020, 3, 8),
    },
    "chapter": {"assertion": dated(first_online="2020-04-01")},
}


@pytest.fixture(scope="module")
def db():
    late = {"published": on(2030, 1, 1), "issued": on(2030, 1, 1)}
    return warehouse_of(
        *(work(f"10.5555/{name}", **(late | fields)) for name, fields in CASES.items()),
        *(work(f"10.5555/{n}", assertion=dated(received=text)) for n, text in enumerate(DATES)),
    )


def history(db, name, columns):
    (row,) = rows(db, f"SELECT {columns} FROM publication_history WHERE doi = '10.5555/{name}'")
    return row


@pytest.mark.parametrize("text", DATES)
@pytest.mark.slow
def test_date_forms(db, text):
    assert history(db, list(DATES).index(text), "received_date, received_precision") == DATES[text]


def test_history_sentence(db):
    columns = "revised_date, revisions, days_to_accept, days_to_publish"
    assert history(db, "sentence", columns) == (date(2014, 10, 20), 3, 50, 3)


def test_names_of_events(db):
    columns = "revised_date, revisions, days_to_accept, first_published_date"
    assert history(db, "names", columns) == (date(2020, 2, 10), 2, 60, date(2030, 1, 1))


@pytest.mark.parametrize(
    ("name", "received"),
    [
        ("sibling", date(2024, 4, 3)),
        ("american", date(2024, 3, 4)),
        ("own-date", date(2024, 4, 3)),
        ("unsettled", None),
        ("conflict", None),
    ],
)
def test_only_the_same_record_settles_day_and_month(db, name, received):
    assert history(db, name, "received_date, has_ambiguous_date") == (received, received is None)


@pytest.mark.parametrize(
    ("name", "column", "days", "is_impossible"),
    [
        ("field", "days_to_accept", 10, False),
        ("same-day", "days_to_accept", 0, False),
        ("backwards", "days_to_accept", None, True),
        ("epoch", "days_to_accept", None, True),
        ("late", "days_to_publish", None, True),
        ("month", "days_to_accept", None, False),
        ("month", "days_to_publish", None, False),
        ("online", "days_to_publish", 7, False),
    ],
)
def test_day_counts(db, name, column, days, is_impossible):
    assert history(db, name, f"{column}, has_impossible_interval") == (days, is_impossible)


def test_publication_alone_is_no_history(db):
    assert rows(db, "FROM publication_history WHERE doi = '10.5555/chapter'") == []


@pytest.mark.parametrize(
    ("name", "label", "group_label", "value", "expected"),
    [
        ("Ethics", None, "Competing interests", "None.", "conflict of interest"),
        ("Ethics", "Conflict of interest", "Declarations", "None.", "conflict of interest"),
        ("Ethics", None, "Declarations", "No conflict of interest.", "conflict of interest"),
        ("Ethics", None, "Ethics approval", "No conflict of interest arose.", "ethics"),
        ("Ethics", None, "Declarations", None, "ethics"),
        ("Ethics", None, "Ethics", "We declare no conflict of interest.", "conflict of interest"),
        ("Ethics", None, "Ethics", "Informed consent was given. No conflicts.", "ethics"),
        ("Ethics", None, "Ethics", "Funding This work had none.", "funding"),
        ("Ethics", None, "Guarantor", "Dr. A.", "other"),
        ("Ethics", None, "Availability of data and materials", "On request.", "data availability"),
        ("Ethics", None, "Funding", "None received.", "funding"),
        ("Ethics", None, "Authors' contributions", "All wrote it.", "other"),
        ("Ethics", None, "Consent to be published", "Given.", "ethics"),
        ("Ethics", None, "Region of interest", "None.", "ethics"),
        ("date_received", None, None, "2020-01-01", "history"),
        ("papers_accepted", None, "Peer Review Information", "60", "peer review"),
        ("license", "Published under", None, "CC BY", "copyright"),
        ("articletitle", "Article Title", None, "Conflict of interest in ethics", "other"),
        (None, None, None, None, "other"),
    ],
)
def test_category(name, label, group_label, value, expected):
    columns = ("name", "label", "group_label", "value", "group_name")
    frame = pl.DataFrame(
        [(name, label, group_label, value, None)], dict.fromkeys(columns, pl.String), orient="row"
    )
    assert frame.select(category()).item() == expected


def test_example(examples_home):
    with reading(examples_home) as db:
        assert rows(
            db,
            "SELECT days_to_accept, days_to_publish FROM publication_history "
            "WHERE doi = '10.1007/s10586-024-04959-6'",
        ) == [(233, 141)]


@pytest.mark.real_data
def test_real_works_that_state_a_received_date_get_one(real_home):
    with reading(real_home) as db:
        ((stated, read),) = rows(
            db,
            r"""SELECT count(*), count(received_date)
            FROM (
                SELECT DISTINCT doi FROM work_assertions
                WHERE regexp_matches(concat(name, label, left(value, 9)), '(?i)received|submitted')
                  AND regexp_matches(value, '\d{4}')
            ) LEFT JOIN publication_history USING (doi)""",
        )
    assert stated > 800
    assert read / stated >= 0.99
