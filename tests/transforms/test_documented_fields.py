"""Each field that Crossref documents has a column."""

from datetime import date, datetime

import pytest

from crossduck.warehouse.tables.grants import INVESTIGATOR_KINDS
from tests.support.analytics import on
from tests.support.common import work
from tests.support.flattening import flattened

A = "10.5555/a"
DESCRIBED = [{"language": "en", "description": "A sensor."}]


def row(record, table, *columns):
    tables, odd_values = flattened(record)
    assert not odd_values
    return tables[table].select(columns).rows()


@pytest.mark.parametrize("key", ["update", "updated"])
@pytest.mark.parametrize(
    "day", [on(2022, 2, 14), {"date-time": "2022-02-14T10:00:00Z", "timestamp": 1644832800000}]
)
def test_status(key, day):
    record = work(A, status={"type": "withdrawn", key: day, "status-description": DESCRIBED})
    columns = ("type", "date", "precision", "descriptions", "description_languages")
    assert row(record, "works", *(f"status_{name}" for name in columns)) == [
        ("withdrawn", date(2022, 2, 14), "day", ["A sensor."], ["en"])
    ]


def test_version():
    record = work(A, version={"version": "2", "language": "de", "version-description": DESCRIBED})
    assert row(record, "works", "version_language", "version_descriptions") == [
        ("de", ["A sensor."])
    ]


def test_grant_dois_stay_with_their_award_or_their_funder():
    def ids(doi):
        return [{"id": doi, "id-type": "DOI", "asserted-by": "publisher"}]

    infos = [{"award-number": ["B"], "id": ids("10.5555/G")}, {"id": ids("10.5555/h")}]
    record = work(A, funder=[{"name": "Fund", "award": ["A", "B"], "award-info": infos}])
    assert row(record, "work_awards", "award", "grant_doi") == [("A", None), ("B", "10.5555/g")]
    ((kept,),) = row(record, "work_funders", "award_ids")
    assert [each["id"] for each in kept] == ["10.5555/G", "10.5555/h"]


@pytest.mark.parametrize("kind", INVESTIGATOR_KINDS)
def test_investigators(kind):
    person = {"alternate-name": "P. H.", "role-start": on(2020, 3), "role-end": on(2022, 12, 31)}
    columns = ("alternate_name", "role_start_date", "role_end_date")
    assert row(work(A, project=[{kind: [person]}]), "work_investigators", *columns) == [
        ("P. H.", date(2020, 3, 1), date(2022, 12, 31))
    ]


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        ({"timestamp": 1741064767}, (2025, 3, 4, 5, 6, 7)),
        ({"timestamp": 1741064767, "date-time": "2025-03-04T05:06:07Z"}, (2025, 3, 4, 5, 6, 7)),
        ({"timestamp": -631152000}, (1950, 1, 1)),
        ({"timestamp": 63072000, **on(1972, 1, 1)}, (1972, 1, 1)),
        ({"timestamp": 2678400000, **on(1970, 2, 1)}, (1970, 2, 1)),
        ({"timestamp": 63072000000}, (1972, 1, 1)),
        ({"date-time": "2025-03-04 05:06:07"}, (2025, 3, 4, 5, 6, 7)),
        ({"date-time": "2025-03-04 05:06:07.5+02"}, (2025, 3, 4, 3, 6, 7, 500000)),
        ({"date-time": "2025-03-04 05:06:07 -0130"}, (2025, 3, 4, 6, 36, 7)),
        ({"date-time": "2025-03-04 05:06 UTC"}, (2025, 3, 4, 5, 6)),
        ({"date-time": "2025-03-04"}, (2025, 3, 4)),
    ],
)
@pytest.mark.slow
def test_moments_as_other_programs_write_them(moment, expected):
    record = work(A, license=[{"start": moment}])
    assert row(record, "work_licenses", "start_at") == [(datetime(*expected),)]


def test_an_unreadable_moment_is_counted():
    tables, odd_values = flattened(work(A, created={"date-time": "4 March, 5 am"}))
    assert (tables["works"]["created_at"].item(), odd_values) == (None, {("created", "dropped")})
