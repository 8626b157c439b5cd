"""Records that differ from the held ones only in their indexing are not flattened again."""

import json

import duckdb
import pytest

from crossduck import GateBlockedError
from crossduck.core.home import Home
from crossduck.flows.tasks import shard
from tests.support.common import data_tables, indexed_on, query, work, write_lines

BOOKKEEPING = (
    "SELECT COLUMNS('^(records|works)_') FROM ops.loads",
    "SELECT load_id, check_name, rows_failed, passed FROM ops.checks",
    *(
        f"FROM ops.{name}"
        for name in ("work_sources", "replaced", "changes", "odd_values", "unknown_fields")
    ),
)


@pytest.fixture
def flattened(monkeypatch):
    """The DOIs that have been flattened."""
    dois, flatten = set(), shard.flatten

    def watched(records):
        dois.update(doi.removeprefix("10.5555/") for doi in records["doi"])
        return flatten(records)

    monkeypatch.setattr(shard, "flatten", watched)
    return dois


def cited(name, day=0, count=1, **fields):
    fields = {"reference": [{"key": "a"}], "indexed": indexed_on(day)} | fields
    return work(f"10.5555/{name}", is_referenced_by_count=count, **fields)


def test_only_what_has_changed_is_flattened_and_the_result_is_the_same(
    load, home, tmp_path, flattened, monkeypatch
):
    never_known = {
        "unknown": {"novel": 1},
        "odd": {"volume": 3},
        "lost": {"issued": {"date-parts": [[2020, 13]]}},
        "warned": {"issued": {"date-parts": [[9000]]}},
        "partial": {"source": None},
    }
    known = ["same", "counted", "reindexed", "older", "reordered", "implausible", "twice"]
    changed = ["edited", "gains-a-field", "odd-count", "odd-time", "no-time", "deleted", "beaten"]
    first = [cited(name) for name in known + changed]
    first += [cited(name, **fields) for name, fields in never_known.items()]
    second = [
        cited("same"),
        cited("counted", 1, 1234),
        cited("reindexed", 1, indexed=indexed_on(1) | {"version": "3.4"}),
        cited("older", -1, 0),
        dict(reversed(cited("reordered", 1, 2).items())),
        cited("implausible", 1, 2_000_000),
        cited("twice", 2, 7),
        cited("twice", 1, 9, title=["Loses"]),
        cited("beaten", 1, 3_000_000),
        cited("beaten", 2, 4, title=["Wins"]),
        cited("edited", 1, reference=[{"key": "b"}]),
        cited("gains-a-field", 1, other=1),
        cited("odd-count", 1, "5"),
        cited("odd-time", indexed={"date-time": "soon"}),
        cited("no-time", indexed=None),
        cited("deleted", 1),
        cited("new"),
        *(cited(name, 1, **fields) for name, fields in never_known.items()),
    ]
    files = [write_lines(tmp_path / f"{n}.jsonl", each) for n, each in enumerate((first, second))]
    plain = Home(tmp_path / "plain")
    for each in (home, plain):
        load(files[0], home=each.root)
        with duckdb.connect(each.database) as db:
            db.execute("DELETE FROM works WHERE doi = '10.5555/deleted'")
        flattened.clear()
        load(files[1], home=each.root)
        assert flattened == {*changed, *never_known, "new", *(known if each is plain else ())}
        monkeypatch.setattr("crossduck.flows.tasks.sharding.write_record_hashes", lambda *_: "")
    assert data_tables(home) == data_tables(plain)
    for sql in BOOKKEEPING:
        assert query(home, f"{sql} ORDER BY ALL") == query(plain, f"{sql} ORDER BY ALL"), sql
    failed = "SELECT check_name, rows_failed FROM ops.checks WHERE load_id = 2 AND NOT passed"
    assert ("impossible_citation_count", 1) in query(home, failed)


def test_a_users_suite_sees_their_rows_and_a_rerun_says_what_it_cannot_reuse(
    load, home, tmp_path, flattened, caplog
):
    caplog.set_level("INFO", "crossduck")
    load(cited("a"), cited("b"))
    home.expectations.mkdir()
    for table, column, values in [("works", "cited_by_count", [1]), ("work_references", "key", [])]:
        rule = {"type": "expect_column_values_to_be_in_set", "meta": {"name": "own"}}
        rule["kwargs"] = {"column": column, "value_set": values or ["z"]}
        rule["meta"]["level"] = "block"
        (home.expectations / f"{table}.json").write_text(json.dumps({"expectations": [rule]}))
    again = write_lines(tmp_path / "again.jsonl", [cited("a", 1, 5), cited("b", 1)])
    flattened.clear()
    with pytest.raises(GateBlockedError):
        load(again)
    own = (
        "SELECT check_name, rows_checked, rows_failed FROM ops.checks WHERE check_name LIKE '%own'"
    )
    assert sorted(query(home, own)) == [("work_references.own", 2, 2), ("works.own", 2, 1)]
    assert not flattened

    for suite in home.expectations.iterdir():
        suite.unlink()
    load(cited("a", title=["Edited"]))
    assert load(again).counts["works_changed"] == 1
    assert "Cannot reuse 1 shard of an earlier run: the warehouse's works changed." in caplog.text
    assert query(home, "SELECT title FROM works WHERE cited_by_count = 5") == [("About 10.5555/a",)]
