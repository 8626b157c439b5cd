"""Which version of a work wins."""

import itertools

import pytest

from crossduck.core.home import Home
from tests.support.common import data_tables, indexed_on, query, work, write_lines

A, B = "10.5555/a", "10.5555/b"
TWO_REFERENCES = [{"key": "r1"}, {"key": "r2"}]


def title(home, doi=A):
    return query(home, "SELECT title FROM works WHERE doi = ?", doi)[0][0]


def outcomes(result):
    return {k[6:]: n for k, n in result.counts.items() if k.startswith("works_") and n}


@pytest.fixture(params=["one shard", "a shard a record"])
def any_shard_size(request, monkeypatch):
    if request.param != "one shard":
        monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.0001")


def test_a_newer_version_replaces_all_child_rows_and_an_older_one_nothing(load, home):
    old = work(A, title=["Old"], reference=TWO_REFERENCES, funder=[{"name": "F", "award": ["1"]}])
    load(old)
    new = work(A, title=["New"], indexed=indexed_on(1), reference=[{"key": "only"}])
    assert outcomes(load(new, work(B))) == {"changed": 1, "new": 1}
    assert query(home, "SELECT key FROM work_references") == [("only",)]
    assert query(home, "FROM work_funders") == query(home, "FROM work_awards") == []
    assert query(home, "SELECT doi, first_load_id, load_id FROM works ORDER BY doi") == [
        (A, 1, 2),
        (B, 2, 2),
    ]
    before = data_tables(home)
    assert outcomes(load(old, work(B))) == {"older": 1, "unchanged": 1}
    assert data_tables(home) == before


def test_a_new_citation_count_is_no_edit_and_rewrites_no_child_row(load, home):
    load(work(A, is_referenced_by_count=1, reference=TWO_REFERENCES))
    row_ids = query(home, "SELECT rowid FROM work_references")
    cited = work(A, is_referenced_by_count=5, reference=TWO_REFERENCES, indexed=indexed_on(3))
    assert outcomes(load(cited)) == {"citation_count_only": 1}
    assert query(home, "SELECT cited_by_count, day(indexed_at), load_id FROM works") == [(5, 4, 2)]
    assert query(home, "SELECT rowid FROM work_references") == row_ids


def test_a_reindexed_work_is_unchanged_but_still_beats_what_lies_between(load, home):
    load(work(A))
    assert outcomes(load(work(A, indexed=indexed_on(9)))) == {"unchanged": 1}
    assert outcomes(load(work(A, indexed=indexed_on(5), title=["Between"]))) == {"older": 1}


def test_ties_within_a_load(load, home, tmp_path, any_shard_size):
    c, d = "10.5555/c", "10.5555/d"
    first = [
        work(A, title=["With references"], reference=TWO_REFERENCES),
        work(B, title=["First file"]),
        work(c, title=["First line"]),
        work(c.upper(), title=["Later line"]),
        work(d, title=["Full"]),
    ]
    second = [
        work(A, title=["Without"], reference=[]),
        work(B, title=["Later file"]),
        {"DOI": d, "title": ["Partial"], "indexed": indexed_on(9)},
    ]
    result = load(write_lines(tmp_path / "b.json", second), write_lines(tmp_path / "a.json", first))
    assert [title(home, doi) for doi in (A, B, c, d)] == [
        "With references",
        "Later file",
        "Later line",
        "Full",
    ]
    assert (result.counts["records_kept"], result.counts["records_superseded"]) == (4, 4)


def test_ties_between_loads_and_loading_the_same_input_again(load, home):
    first = [work(A, title=["First"]), work(B, title=["Listed"], reference=TWO_REFERENCES)]
    load(*first)
    load(work(A, title=["Second"]), work(B, title=["Bare"]))
    assert (title(home), title(home, B)) == ("Second", "Listed")
    before = data_tables(home)
    load(*first)
    assert data_tables(home) == before


def test_a_partial_record_never_replaces_a_full_one_but_gives_way_to_any(load, home):
    load(work(A), {"DOI": B, "title": ["Cut down"], "indexed": indexed_on(9)})
    assert query(home, "SELECT doi FROM works WHERE is_partial") == [(B,)]
    result = load({"DOI": A, "indexed": indexed_on(9)}, work(B, title=["Full"]))
    assert outcomes(result) == {"older": 1, "changed": 1}
    assert query(home, "SELECT title FROM works WHERE NOT is_partial ORDER BY doi") == [
        (f"About {A}",),
        ("Full",),
    ]


def test_distinct_index_times_give_the_same_tables_in_any_order(load, tmp_path):
    def version(doi, day):
        references = [{"key": f"{day}-{n}"} for n in range(3 - day)]
        return work(doi, indexed=indexed_on(day), title=[f"Day {day}"], reference=references)

    # Each of the six works meets its three versions in another order.
    orders = list(itertools.permutations(range(3)))
    for step in range(3):
        load(*(version(f"10.5555/{n}", order[step]) for n, order in enumerate(orders)))
    straight = Home(tmp_path / "straight")
    load(*(version(f"10.5555/{n}", 2) for n in range(6)), home=straight.root)
    shuffled = Home(tmp_path / "home")
    assert data_tables(shuffled, load_ids=False) == data_tables(straight, load_ids=False)
