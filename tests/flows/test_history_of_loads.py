"""rebuild, remove, undo and compact."""

import random
import shutil

import duckdb
import pytest

import crossduck
from crossduck import CrossduckError, GateBlockedError
from crossduck.flows.compact import compact
from crossduck.staging.raw_store import stored_paths
from tests.support.common import data_tables, indexed_on, query, run_cli, work, write_lines
from tests.support.history import assert_rebuild_agrees, drop, rebuild, undo, watch_file

A, B, C = "10.5555/a", "10.5555/b", "10.5555/c"

pytestmark = pytest.mark.usefixtures("prefect_server")


def titles(home):
    return dict(query(home, "SELECT doi, title FROM works"))


def test_rebuild_honours_options_removals_and_blocks(load, home, tmp_path):
    load(work(A, reference=[{"DOI": B}]), work(B), work(C, type="book"), where="type <> 'book'")
    wanted = tmp_path / "wanted.csv"
    wanted.write_text("doi\n10.5555/d\n")
    load(work("10.5555/d"), work("10.5555/e"), where=f"doi IN (FROM read_csv('{wanted}'))")
    wanted.unlink()
    with pytest.raises(GateBlockedError):
        load(work("10.5555/blocked"), *["{not json"] * 20)
    load(work("10.5555/accepted"), *["{not json"] * 20, accept=["quarantined_share"])
    load(watch_file(tmp_path / "watch.csv", (1, A, "Retraction")))
    drop(home, f"doi = '{B}'")
    assert sorted(titles(home)) == [A, "10.5555/accepted", "10.5555/d"]
    history = query(home, "SELECT load_id, status, records_read FROM ops.loads ORDER BY 1")
    before = data_tables(home)

    home.database.unlink()
    with pytest.raises(CrossduckError, match="crossduck rebuild"):
        load(work(C))
    assert rebuild(home) == 3
    assert data_tables(home) == before
    assert query(home, "SELECT load_id, status, records_read FROM ops.loads ORDER BY 1") == history


def test_users_objects_survive_loads_undo_and_rebuild(load, home):
    load(work(A))
    with duckdb.connect(home.database) as db:
        db.execute(
            """
            CREATE TABLE mine AS SELECT 7 AS n; CREATE VIEW my_works AS SELECT doi FROM works;
            CREATE MACRO twice(x) AS 2 * x; CREATE INDEX my_index ON works (doi);
            DELETE FROM works
            """
        )
    load(work(B))
    undo(home, 2)
    rebuild(home)
    assert query(home, "SELECT doi, twice(n) FROM mine, my_works") == [(A, 14)]
    assert query(home, "SELECT index_name FROM duckdb_indexes()") == [("my_index",)]


def test_rebuild_names_a_missing_and_a_changed_file_and_changes_nothing(load, home, tmp_path):
    copied = write_lines(tmp_path / "copied.jsonl", [work(A)])
    outside = write_lines(tmp_path / "outside.jsonl", [work(B)])
    load(copied)
    load(outside, write_lines(tmp_path / "twin.jsonl", [work(B)]), no_copy=True)
    (stored,) = stored_paths(home)
    assert rebuild(home) == 2
    before = data_tables(home)
    stored.unlink()
    write_lines(outside, [work(C)])
    with pytest.raises(CrossduckError) as refusal:
        rebuild(home)
    assert f"{stored.stem} (loaded from {copied}) is missing" in str(refusal.value)
    assert f"{outside} has changed" in str(refusal.value)
    assert data_tables(home) == before


def test_a_lost_journal_entry_or_an_older_database_is_noticed(load, home, tmp_path):
    load(work(A))
    backup = shutil.copy(home.database, tmp_path / "backup")
    load(work(B))
    shutil.copy(backup, home.database)
    with pytest.raises(CrossduckError, match="older backup"):
        load(work(C))
    assert rebuild(home) == 2
    (home.journal / "000001.json").unlink()
    with pytest.raises(CrossduckError, match=r"000001\.json is missing"):
        rebuild(home)
    (home.journal / "000002.json").unlink()
    with pytest.raises(CrossduckError, match="has 2 loads"):
        load(work(C))


def test_undo_restores_what_was_replaced_and_keeps_later_loads(load, home):
    load(work(A, title=["Good"], reference=[{"key": "r"}]))
    after_first = data_tables(home)
    load(work(A, title=["Bad"], indexed=indexed_on(5)), work(B), work(C))
    assert undo(home, 2).counts == {"works_removed": 2, "works_restored": 1}
    assert data_tables(home) == after_first

    load(work(A, title=["Bad"], indexed=indexed_on(5)), work(B), work(C))
    load(work(A, title=["Better"], indexed=indexed_on(2)), work(B))
    undo(home, 4)
    assert titles(home) == {A: "Better", B: f"About {B}"}
    assert_rebuild_agrees(home)
    for load_id, reason in [(4, "already undone"), (3, "an undo itself"), (99, "no load 99")]:
        with pytest.raises(CrossduckError, match=reason):
            undo(home, load_id)


def test_a_repeated_load_stands_in_for_the_one_undone(load, home):
    load(work(A, title=["First"]))
    load(work(A, title=["Second"]))
    load(work(A, title=["Second"]))
    undo(home, 2)
    assert titles(home) == {A: "Second"}
    assert_rebuild_agrees(home)


def test_undo_takes_back_registry_rows_and_removals(load, home, tmp_path):
    load(work(A, reference=[{"key": "r"}]), watch_file(tmp_path / "1.csv", (1, A, "Correction")))
    before = data_tables(home)
    load(watch_file(tmp_path / "2.csv", (1, A, "Retraction"), (2, B, "Retraction")))
    undo(home, 2)
    assert data_tables(home) == before
    assert drop(home, "true").counts == {"works_removed": 1}
    assert query(home, "FROM work_references") == []
    undo(home, 4)
    assert data_tables(home) == before


def test_compaction_keeps_just_what_is_in_use(load, home, tmp_path):
    noise = random.Random(0).randbytes(200_000).hex()
    load(work(A, abstract=noise), work(B, novel_field="survives"))
    load(work(A, indexed=indexed_on(1)), work(C))
    load(watch_file(tmp_path / "1.csv", (1, A, "Correction")))
    load(watch_file(tmp_path / "2.csv", (1, A, "Correction"), (2, B, "Retraction")))
    before = data_tables(home)

    size_before, size_after = compact(home)
    assert size_after < size_before - 150_000
    assert data_tables(home) == before
    assert_rebuild_agrees(home)
    with pytest.raises(CrossduckError, match="compaction 5"):
        undo(home, 2)

    mistake = load(work(B, title=["Mistake"], indexed=indexed_on(2)))
    undo(home, mistake.load_id)
    assert data_tables(home) == before
    compact(home)
    assert_rebuild_agrees(home)


def test_remove_and_undo_show_the_plan_and_ask(load, home):
    load(work(A), work(B))
    refused = run_cli(home, "remove", "--where", f"doi = '{A}'", input="n\n")
    assert (refused.returncode, len(titles(home))) == (1, 2)
    assert "removes 1 work" in refused.stderr and A in refused.stderr
    assert "names these works, not the condition" in refused.stderr
    unanswered = run_cli(home, "undo", "1")
    assert unanswered.returncode == 1 and "--yes" in unanswered.stderr
    assert "2 new" in unanswered.stderr
    done = run_cli(home, "remove", "--where", f"doi = '{A}'", "--yes")
    assert (done.returncode, done.stdout) == (0, "Load 2: 1 removed.\n")
    with crossduck.connect(home.root) as db:
        assert db.sql("FROM ops.reversals").fetchall() == [(2, A, "removed")]
