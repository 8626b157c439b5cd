"""What a home has loaded can be loaded again: by a rebuild, or by another home."""

import gzip

import pytest

import crossduck
from crossduck.core.home import Home
from crossduck.core.settings import Feed
from crossduck.flows.compact import compact
from crossduck.flows.rebuild import rebuild_flow
from crossduck.flows.undo import undo_flow
from crossduck.staging.feeds.feed_file import add_feed
from tests.support.common import data_tables, indexed_on, query, work
from tests.support.reader import lines
from tests.support.standin_index import stamp


def test_another_home_with_a_feed_an_export_and_a_selection_loads(load, home, standin, tmp_path):
    standin.add(work("10.5555/a", member="1", indexed=stamp(standin.now())))
    add_feed(home, "one", Feed(filter="member:1", export=str(home.root / "out")))
    crossduck.sync(home=home.root)
    load(work("10.5555/b"), where="random() < 2")
    other = Home(tmp_path / "other")
    load(home.root, home=other.root)
    assert query(other, "SELECT doi FROM works ORDER BY doi") == [("10.5555/a",), ("10.5555/b",)]


def test_what_raised_limits_let_in_survives_undo_compaction_and_rebuild(
    load, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_LIMITS_RECORD_MEGABYTES", "0.01")
    monkeypatch.setenv("CROSSDUCK_LIMITS_NESTING", "10")
    monkeypatch.setenv("CROSSDUCK_LIMITS_DECOMPRESSION_RATIO", "20")
    deep = [[[[[[[[[[[[1]]]]]]]]]]]]
    works = [work("10.5555/a", abstract="a" * 100_000, deep=deep), work("10.5555/b")]
    (path := tmp_path / "big.jsonl.gz").write_bytes(gzip.compress(lines(works)))
    with pytest.raises(crossduck.CrossduckError, match="under \\[limits\\]"):
        load(path)
    with monkeypatch.context() as raised:
        for name in ("RECORD_MEGABYTES", "NESTING", "DECOMPRESSION_RATIO"):
            raised.setenv(f"CROSSDUCK_LIMITS_{name}", "1000")
        load(path)
    load(work("10.5555/b", indexed=indexed_on(1)))
    tables = data_tables(home)
    undo_flow(str(home.root), load(work("10.5555/a", indexed=indexed_on(1))).load_id)
    for step in (lambda: None, lambda: compact(home)):
        step()
        rebuild_flow(str(home.root))
        assert data_tables(home) == tables
