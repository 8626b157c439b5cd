"""What comes later does not leave old rows standing, nor take away good ones."""

import json

import pytest

from crossduck.cli.summary import describe_counts
from crossduck.core.settings import Feed
from crossduck.flows.compact import compact
from crossduck.staging.feeds.feed_file import add_feed
from tests.flows.test_undo_harvests import members, publish, sync
from tests.support.analytics import cites, rows, warehouse_of
from tests.support.common import indexed_on, query, work
from tests.support.history import assert_rebuild_agrees, drop, undo, watch_file
from tests.support.ror import organization, ror

A, B, C, D = (f"10.5555/{name}" for name in "abcd")
CHANGES = "SELECT load_id, doi, change FROM changes"


def dois(home):
    return [doi for (doi,) in query(home, "SELECT doi FROM works ORDER BY doi")]


def test_a_feed_keeps_current_what_it_brought_whatever_its_condition_says(
    prefect_server, standin, home
):
    add_feed(home, "one", Feed(filter="member:1", where="title LIKE 'About%'"))
    publish(standin, A, 900)
    publish(standin, B, 900, title=["Never wanted"])
    sync(home)
    publish(standin, A, 0.6, title=["RETRACTED: Tides"])
    sync(home)
    assert query(home, "SELECT doi, status FROM retractions") == [(A, "retracted")]
    assert (dois(home), list(members(home))) == ([A], [A])

    sync(home, full=True)
    assert (dois(home), members(home)) == ([A], {})
    publish(standin, A, 0.3, title=["Reinstated"])
    sync(home)
    assert query(home, "SELECT title FROM works") == [("Reinstated",)]


def test_a_plain_sync_brings_a_removed_work_back_only_once_crossref_changes_it(
    prefect_server, standin, home
):
    add_feed(home, "one", Feed(filter="member:1"))
    publish(standin, A, 0.9)
    publish(standin, B, 0.9)
    sync(home)
    drop(home, "true")
    publish(standin, B, 0.6)
    sync(home)
    assert (dois(home), list(members(home))) == ([B], [B])
    assert_rebuild_agrees(home)


def test_only_a_whole_edition_of_retraction_watch_takes_rows_back(load, home, tmp_path):
    def edition(name, record_ids):
        listed = [(number, f"10.5555/{number}", "Retraction") for number in record_ids]
        counts = load(watch_file(tmp_path / f"{name}.csv", *listed)).counts
        held = [number for (number,) in query(home, "SELECT record_id FROM retraction_watch")]
        return describe_counts(counts), set(range(1, 102)) - set(held)

    edition("first", range(1, 101))
    said, lacking = edition("98 in 100", range(3, 101))
    assert lacking == {101} and "deleted nothing" in said
    said, lacking = edition("older", range(1, 100))
    assert lacking == {101} and "deleted nothing" in said
    said, lacking = edition("99 in 100", range(2, 102))
    assert lacking == {1} and "1 removed" in said
    assert (4, "10.5555/1", "reinstated") in query(home, CHANGES)

    undo(home, 4)
    assert query(home, "SELECT count(*) FROM retraction_watch") == [(100,)]
    assert_rebuild_agrees(home)


def test_one_record_of_ror_is_added_to_the_dump(load, home, tmp_path):
    dump, single = tmp_path / "v2.1-2026-01-15-ror-data.json", tmp_path / "one.json"
    dump.write_text(json.dumps([organization(n, f"Bureau {n}") for n in (1, 2, 3)]))
    single.write_text(json.dumps(organization(4, "Marlow Observatory")))
    load(dump)
    assert "deleted nothing" in describe_counts(load(single).counts)
    assert query(home, "SELECT ror_id FROM organizations ORDER BY 1") == [
        (ror(number),) for number in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize(
    ("given_up", "staying", "targets"),
    [
        ({B: [A], C: [B]}, [C], {A: C, B: C}),
        ({A: [B], B: [A]}, [A, B, C], {}),
        ({A: [B, C], B: [A]}, [A, B], {C: A}),
        ({A: [D]}, [A, B, C], {D: A}),
    ],
    ids=["chain", "cycle", "into a cycle", "never held"],
)
def test_aliases_are_followed(given_up, staying, targets):
    db = warehouse_of(*(work(doi, aliases=given_up.get(doi, [])) for doi in (A, B, C)))
    assert rows(db, "SELECT doi FROM works ORDER BY doi") == [(doi,) for doi in staying]
    assert dict(rows(db, "FROM aliases")) == targets


def test_an_alias_leaves_for_its_target_and_returns_without_it(load, home):
    cited = "SELECT citing_doi, cited_doi FROM citations ORDER BY ALL"
    load(work(A, reference=cites(D)), work(C, reference=cites(A)), work(D))
    load(work(B, aliases=[A], reference=cites(D)))
    assert (dois(home), query(home, cited)) == ([B, C, D], [(B, D), (C, B)])
    assert (2, A, "removed") in query(home, CHANGES)

    load(work(A, title=["Later"], indexed=indexed_on(1)))
    assert dois(home) == [B, C, D]
    compact(home)
    drop(home, f"doi = '{B}'")
    assert query(home, "SELECT title FROM works WHERE doi = ?", A) == [("Later",)]
    assert query(home, cited) == [(C, A)]
    assert_rebuild_agrees(home)
