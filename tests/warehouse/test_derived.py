"""Derived tables follow their sources, and pay only for what changed."""

import duckdb
import pytest

from crossduck.warehouse import derived
from crossduck.warehouse.derived.declaration import Derived
from crossduck.warehouse.derived.refreshing import refresh_derived, stale_tables
from crossduck.warehouse.storage.schema import create_tables
from crossduck.warehouse.tables import TABLES, Table
from crossduck.warehouse.tables.declaration import DOI


@pytest.fixture
def toy(monkeypatch):
    """A warehouse with two derived tables, and the DOIs that each was asked to refresh."""
    asked = []

    def declare(name, sources, source_name, **options):
        def refresh(db, works, *transform):
            asked.append((name, sorted(doi for (doi,) in db.sql(f"FROM {works}").fetchall())))
            db.execute(f"DELETE FROM {name} WHERE doi IN {works}")
            db.execute(f"INSERT INTO {name} SELECT doi FROM {source_name} WHERE doi IN {works}")

        db.execute(f"CREATE TABLE {name} (doi VARCHAR)")
        return Derived(Table(name, "A toy.", ("doi",), (DOI,)), sources, refresh, **options)

    db = duckdb.connect()
    create_tables(db)
    first = declare("one", (TABLES["works"], TABLES["funders"]), "works", needs_transform=True)
    monkeypatch.setattr(derived, "DERIVED", (first, declare("two", (first.table,), "one")))
    add_load(db, 1, "a")
    return db, asked


def add_load(db, load_id, *dois):
    db.execute("INSERT INTO ops.loads (load_id) VALUES (?)", [load_id])
    db.execute("INSERT INTO works (doi, load_id) SELECT unnest(?::TEXT[]), ?", [dois, load_id])


def test_only_the_works_that_came_or_went_are_refreshed(toy):
    db, asked = toy
    assert refresh_derived(db, {"one": len}) == {"one": 1, "two": 1}
    add_load(db, 2)
    assert stale_tables(db) == []
    add_load(db, 3, "b", "c")
    refresh_derived(db, {"one": len})
    add_load(db, 4)
    db.execute("DELETE FROM works WHERE doi = 'b'; INSERT INTO ops.reversals VALUES (4, 'b', '')")
    assert refresh_derived(db, {"one": len}) == {"one": 2, "two": 2}
    assert [dois for name, dois in asked if name == "two"] == [["a"], ["b", "c"], ["b"]]


def test_a_changed_registry_makes_a_table_and_those_made_from_it_again(toy):
    db, asked = toy
    refresh_derived(db, {"one": len})
    db.execute("INSERT INTO funders (load_id) VALUES (2)")
    assert stale_tables(db) == ["one", "two"]
    refresh_derived(db, {"one": len})
    assert asked[2:] == [("one", ["a"]), ("two", ["a"])]


def test_a_table_that_waited_for_its_transform_is_passed_on_later(toy):
    db, _ = toy
    assert refresh_derived(db, {}) == {"two": 0}
    assert refresh_derived(db, {"one": len}) == {"one": 1, "two": 1}
