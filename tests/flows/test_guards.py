"""Files and tables that change behind crossduck's back."""

import duckdb
import pytest

from crossduck import CrossduckError, GateBlockedError
from crossduck.flows.compact import compact
from tests.support.common import query, work, write_lines
from tests.support.ror import ror


def test_a_file_left_in_place_that_changes_during_the_load_stops_it(
    load, home, tmp_path, monkeypatch
):
    from crossduck.flows import load as flow

    path, ingest = write_lines(tmp_path / "w.jsonl", [work("10.5555/a")]), flow.ingest

    def overwrite_first(*args):
        write_lines(path, [work("10.5555/b")])
        return ingest(*args)

    monkeypatch.setattr(flow, "ingest", overwrite_first)
    with pytest.raises(CrossduckError, match="changed during the load"):
        load(path, no_copy=True)
    assert not home.database.exists()
    # Its shards are of other bytes than their name says, so they must not be reused either.
    monkeypatch.undo()
    load(write_lines(path, [work("10.5555/a")]), no_copy=True)
    assert query(home, "SELECT doi FROM works") == [("10.5555/a",)]


def test_a_kept_shard_with_a_wrong_byte_is_made_again(load, home, tmp_path):
    path = write_lines(tmp_path / "w.jsonl", [work("10.5555/a", title=["Right"]), *["{no"] * 50])
    with pytest.raises(GateBlockedError):
        load(path)
    (kept,) = home.shards.glob("*/works.parquet")
    assert b"Right" in kept.read_bytes()
    kept.write_bytes(kept.read_bytes().replace(b"Right", b"Wrong"))
    load(path, accept=["quarantined_share"])
    assert query(home, "SELECT title FROM works") == [("Right",)]


def test_compact_minds_edits_by_hand(load, home, tmp_path):
    from crossduck.flows.rebuild import rebuild_flow

    load(write_lines(tmp_path / "mine.csv", ["text,ror_id", f"Quill,{ror(1)}"]))
    with duckdb.connect(home.database) as db:
        db.execute("DELETE FROM corrections; ALTER TABLE feed_works ADD note VARCHAR")
    with pytest.raises(CrossduckError, match="1 rows of corrections were added or deleted"):
        compact(home)
    rebuild_flow(str(home.root))
    compact(home)
    rebuild_flow(str(home.root))
    assert query(home, "SELECT count(*) FROM corrections") == [(1,)]
