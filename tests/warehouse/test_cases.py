"""Invented records, modelled on public reports of wrong retractions, licences and awards."""

import json
from pathlib import Path

import pytest

from tests.support.analytics import rows, warehouse_of


@pytest.fixture(scope="module")
def db():
    files = (Path(__file__).parent / "cases").glob("*.jsonl")
    works = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return warehouse_of(*works, funders=[{"id": "100000001", "name": "NSF"}])


def test_retractions(db):
    assert dict(rows(db, "SELECT doi[9:], status FROM retractions")) == {
        **dict.fromkeys(("keep.ferns", "ponds", "eels"), "retracted"),
        **dict.fromkeys(("dunes.corrigendum", "kelp.letter"), "withdrawn"),
        **dict.fromkeys(("keep.moss", "weirs", "tides"), "withdrawn"),
        "reeds": "corrected",
        "dykes": "concern",
    }


def test_licences(db):
    assert dict(rows(db, "SELECT doi[9:], license FROM open_access")) == {
        "acs": "cc-by",
        "optica": "cc-by",
        "zero": "cc0",
        "spaced": "cc-by-nc-nd",
        "mit": "other-open",
        "keep.acs": "publisher",
    }


def test_a_work_without_a_licence_is_unknown_and_not_closed(db):
    query = "SELECT is_open FROM publications WHERE doi[9:] IN ('acs', 'keep.acs', 'kelp')"
    assert rows(db, f"{query} ORDER BY doi") == [(True,), (False,), (None,)]


def test_a_contradicted_funder_id_does_not_name_the_funder(db):
    query = "SELECT funders FROM publications WHERE doi[9:] IN ('career', 'nsfc') ORDER BY doi"
    assert rows(db, query) == [("NSF",), ("National Science Foundation of China (NSFC)",)]


def test_awards(db):
    query = "SELECT doi[9:], funder_doi[10:], award_key, has_conflict FROM funding ORDER BY doi"
    assert rows(db, query) == [
        ("acronym", "100010661", "871203", False),
        ("career", "100000001", "1845171", False),
        ("fellowship", None, None, False),
        ("kakenhi", "501100001691", "19K12345", False),
        ("keep.spanish", "501100008530", "PID2020-114532GBI00", False),
        ("nsfc", "100000001", "51275321", True),
        ("phrase", "100010661", "764318", False),
        ("scheme", "501100000780", "318442", False),
    ]
