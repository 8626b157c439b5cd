"""Derived tables follow their inputs, and pay only for what changed."""

import dataclasses

import pytest

from crossduck.core.settings import Settings
from crossduck.derived import making
from crossduck.derived.job import Job
from crossduck.derived.making import add_derived, derive_in_place
from crossduck.transforms.matching.matcher import Matcher
from crossduck.warehouse.patches.patch import Patch
from crossduck.warehouse.patches.preview import previewing
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.tables.derived import DERIVED, NAME_MATCHES
from tests.support.analytics import rows, warehouse_of
from tests.support.common import work
from tests.support.ror import author, organization, ror

MATCHES = "SELECT text, ror_ids FROM ops.name_matches ORDER BY text"


@pytest.fixture
def db():
    registry = [organization(1, "Saltmarsh Hospital"), organization(2, "Marlow Observatory")]
    return warehouse_of(work("10.5555/a", author=author("Saltmarsh Hospital")), ror=registry)


@pytest.fixture
def asked(db, monkeypatch):
    """The names that the matcher is given from now on."""
    texts, match = [], Matcher.match

    def watched(self, given):
        texts.extend(given["text"])
        return match(self, given)

    monkeypatch.setattr(Matcher, "match", watched)
    return texts


def arrival(doi, *affiliations):
    def whole(table, values):
        return Patch(TABLES[table], added=f"(({TABLES[table].no_rows}) UNION ALL BY NAME {values})")

    return [
        whole("works", f"SELECT '{doi}' AS doi"),
        whole("work_affiliations", f"SELECT '{doi}' AS doi, unnest({list(affiliations)}) AS name"),
    ]


def departure(doi):
    gone = f"(SELECT '{doi}' AS doi)"
    return [Patch(TABLES[name], dropped=gone) for name in ("works", "work_affiliations")]


def test_only_new_names_are_matched_and_a_name_goes_with_its_last_work(db, asked):
    derive_in_place(db, *arrival("10.5555/b", "Saltmarsh Hospital", "Marlow Observatory"))
    assert asked == ["Marlow Observatory"]
    derive_in_place(db, *departure("10.5555/b"))
    assert rows(db, MATCHES) == [("Saltmarsh Hospital", [ror(1)])]
    assert asked == ["Marlow Observatory"]


def test_a_changed_registry_makes_the_table_again(db, asked):
    records = TABLES["ror_records"]
    derive_in_place(db, Patch(records, records.key, f"(SELECT '{ror(1)}' AS ror_id)"))
    assert (asked, rows(db, MATCHES)) == (["Saltmarsh Hospital"], [("Saltmarsh Hospital", None)])


def test_new_code_makes_the_table_again_and_writes_only_what_differs(
    db, asked, monkeypatch, tmp_path
):
    later = [dataclasses.replace(d, code=d.code + (d.table is NAME_MATCHES)) for d in DERIVED]
    monkeypatch.setattr(making, "DERIVED", later)
    with previewing(db, []) as preview:
        add_derived(preview, Settings(), tmp_path, "", later)
    assert asked == ["Saltmarsh Hospital"]
    assert [patch.table.name for patch in preview.patches] == ["ops.derived"]


def test_a_rerun_of_the_same_write_reuses_its_batches(db, asked, monkeypatch, tmp_path):
    monkeypatch.setattr(Job, "_batch_rows", 1)
    for write, expected in ("one", 2), ("one", 2), ("another", 4):
        with previewing(db, arrival("10.5555/b", "The Shed", "Marlow Observatory")) as preview:
            add_derived(preview, Settings(), tmp_path, write)
            assert len(rows(db, MATCHES)) == 3
        assert len(asked) == expected
