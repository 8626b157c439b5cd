"""Undoing a sync or a fetch reads no earlier works, and gives what a rebuild gives."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

import crossduck
from crossduck.core.settings import Feed
from crossduck.flows.compact import compact
from crossduck.flows.fetch import fetch_flow
from crossduck.staging.feeds.feed_file import add_feed, remove_feed
from tests.support.common import query, work, write_lines
from tests.support.history import assert_rebuild_agrees, drop, undo, watch_file
from tests.support.standin_index import stamp

A, B, C, D = (f"10.5555/{name}" for name in "abcd")

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.fixture
def without_bulk(load, tmp_path):
    """The first load's file is away for a while, which a whole rebuild would refuse."""
    bulk = write_lines(tmp_path / "bulk.jsonl", [work("10.5555/bulk")])
    load(bulk, no_copy=True)

    @contextmanager
    def away():
        moved = bulk.rename(tmp_path / "away")
        yield
        moved.rename(bulk)

    return away


def publish(standin, doi, hours_ago, **fields):
    moment = stamp(standin.now() - timedelta(hours=hours_ago))
    standin.add(work(doi, **{"member": "1", "indexed": moment} | fields))


def sync(home, **options):
    (result,) = crossduck.sync(home=home.root, **options)
    return result.load_ids


def members(home):
    return dict(query(home, "SELECT doi, last_seen_load_id FROM feed_works"))


def test_a_sync_in_the_middle_and_a_removal(home, standin, without_bulk):
    add_feed(home, "one", Feed(filter="member:1"))
    for doi, hours_ago in (A, 900), (B, 900), (C, 0.9):
        publish(standin, doi, hours_ago)
    (first,) = sync(home)
    publish(standin, A, 0.6, title=["Mistake"])
    publish(standin, D, 0.6)
    (second,) = sync(home)
    removal = drop(home, f"doi = '{B}'").load_id
    publish(standin, A, 0.3, member="2")
    (third,) = sync(home)

    with without_bulk():
        undo(home, second)
    assert members(home) == {A: first, C: third, D: third}
    assert query(home, "SELECT title FROM works WHERE doi = ?", A) == [(f"About {A}",)]
    assert_rebuild_agrees(home)
    undo(home, removal)
    assert members(home) == {A: first, B: first, C: third, D: third}
    assert_rebuild_agrees(home)


def test_a_full_listing_and_a_new_definition(home, standin, without_bulk):
    add_feed(home, "one", Feed(filter="member:1"))
    publish(standin, A, 900)
    publish(standin, B, 900)
    (first,) = sync(home)
    publish(standin, B, 800, member="2")
    *_, dropping = sync(home, full=True)
    remove_feed(home, "one")
    add_feed(home, "one", Feed(filter="member:2"))
    (restart,) = sync(home)
    assert members(home) == {B: restart}

    with without_bulk():
        undo(home, dropping)
        undo(home, restart)
    assert members(home) == {A: first + 1, B: first}
    assert query(home, "SELECT full_load_id FROM ops.feed_checkpoints") == [(first + 1,)]
    assert_rebuild_agrees(home)


def test_fetches_of_works_and_funders_after_a_compaction(
    home, standin, without_bulk, load, tmp_path
):
    def fetch(*dois, **options):
        return fetch_flow(str(home.root), list(dois), **options).load_ids

    for number in "12":
        standin.add_funder({"id": number, "name": f"Funder {number}"})
    load(
        work(D, funder=[{"DOI": "10.13039/1"}]),
        watch_file(tmp_path / "w.csv", (1, A, "Retraction")),
    )
    fetch(A, B, funders=True)
    compact(home)
    standin.add(work(A, funder=[{"DOI": "10.13039/2"}]), work(B))
    works, funders = fetch(A, B, C, funders=True)
    fetch(B)

    with without_bulk():
        undo(home, funders)
        undo(home, works)
    assert query(home, "SELECT name FROM funders") == [("Funder 1",)]
    assert query(home, "SELECT doi FROM ops.lookups WHERE kind = 'work'") == [(A,)]
    assert_rebuild_agrees(home)
