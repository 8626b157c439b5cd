"""A load that outgrows the warehouse is built in a draft, and gives what any other load gives."""

import json

import duckdb
import pytest

import crossduck
from crossduck import GateBlockedError
from crossduck.core.home import Home
from crossduck.flows.compact import compact
from crossduck.warehouse.merge import draft
from tests.support.common import EXAMPLES, data_tables, indexed_on, query, work, write_lines
from tests.support.killing import run_killed

REAL = [json.loads(path.read_text())["message"] for path in sorted(EXAMPLES.glob("*.json"))]
COUNTS = "SELECT COLUMNS('^(records|works)_') FROM ops.loads ORDER BY load_id"
BOOKKEEPING = ("ops.work_sources", "ops.replaced", "ops.quarantine")


@pytest.fixture
def drafting(monkeypatch):
    """Call it to make every load from then on a large one."""

    def begin():
        monkeypatch.setenv("CROSSDUCK_LOAD_DRAFT_MEGABYTES", "0.01")
        monkeypatch.setattr("crossduck.flows.tasks.draft._OUTGROWN_AT", 0)

    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.03")
    return begin


@pytest.fixture
def files(tmp_path):
    """Each outcome of a merge, and a version that loses to one in another shard."""
    later = [
        work("10.5555/changed", indexed=indexed_on(2), reference=[{"key": "new"}]),
        work("10.5555/counted", indexed=indexed_on(2), is_referenced_by_count=3),
        work("10.5555/older", title=["Older"]),
        work("10.5555/same"),
        work("10.5555/twice", indexed=indexed_on(1), reference=[{"key": "wins"}]),
        "{not json",
    ]
    parts = [later, *([each] for each in REAL), [work("10.5555/twice", reference=[{"key": "x"}])]]
    return [write_lines(tmp_path / f"{n}.jsonl", part) for n, part in enumerate(parts)]


def leftovers(home):
    return [path.name for path in (home.root / "work").rglob("*") if path.is_file()]


def test_a_draft_gives_the_same_tables_and_keeps_what_users_made(
    load, home, tmp_path, files, drafting
):
    first = [work(f"10.5555/{name}", reference=[{"key": "old"}]) for name in ("changed", "stays")]
    first += [work("10.5555/counted"), work("10.5555/older", indexed=indexed_on(1))]
    start = write_lines(tmp_path / "first.jsonl", [*first, work("10.5555/same")])
    plain = Home(tmp_path / "plain")
    for each in (home, plain):
        load(start, home=each.root)
    load(*files, home=plain.root)
    with duckdb.connect(home.database) as db:
        db.execute(
            "CREATE SCHEMA my; CREATE TABLE my.t AS FROM range(3); CREATE VIEW v AS FROM works"
        )
        db.execute("CREATE MACRO twice(n) AS 2 * n; CREATE INDEX by_key ON work_references (doi)")
    inode = home.database.stat().st_ino

    drafting()
    with crossduck.connect(home.root) as reader:
        load(*files)
        assert reader.sql("SELECT count(*) FROM works").fetchall() == [(5,)]
    assert home.database.stat().st_ino != inode and leftovers(home) == ["lock"]
    assert data_tables(home) == data_tables(plain)
    layout = "SELECT table_name, column_name, data_type, comment FROM duckdb_columns() "
    layout += "WHERE table_name NOT IN ('t', 'v') ORDER BY table_name, column_index"
    for sql in (COUNTS, layout, *(f"FROM {table} ORDER BY ALL" for table in BOOKKEEPING)):
        assert query(home, sql) == query(plain, sql)
    mine = "SELECT twice(count(*)), (SELECT index_name FROM duckdb_indexes()) FROM my.t, v"
    assert query(home, mine) == [(2 * 3 * 11, "by_key")]


def test_the_gate_judges_the_draft_and_accept_goes_on_with_it(load, home, files, drafting, caplog):
    caplog.set_level("INFO", "crossduck")
    home.expectations.mkdir(parents=True)
    rule = {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "publisher"}}
    rule["meta"] = {"name": "published", "level": "block"}
    (home.expectations / "works.json").write_text(json.dumps({"expectations": [rule]}))
    drafting()
    with pytest.raises(GateBlockedError, match="published"):
        load(*files)
    assert query(home, "SELECT count(*) FROM works") == [(0,)]
    assert "works.parquet" not in leftovers(home) and "large-load.duckdb" in leftovers(home)
    assert load(*files, accept=["works.published"]).counts["works_new"] == 10
    assert "Reused" in caplog.text
    assert query(home, "SELECT DISTINCT first_load_id, load_id FROM works") == [(2, 2)]


@pytest.mark.parametrize(
    ("place", "is_published"),
    [
        ("crossduck.warehouse.merge.draft.save_result", False),
        ("crossduck.warehouse.history.journal.write_pending", False),
        ("crossduck.warehouse.storage.publishing._add_constraints", False),
        ("crossduck.warehouse.storage.publishing.swap_in", True),
    ],
)
def test_a_killed_large_load_is_all_or_nothing_and_resumes(
    load, home, tmp_path, files, drafting, caplog, place, is_published
):
    caplog.set_level("INFO", "crossduck")
    plain = Home(tmp_path / "plain")
    load(*files, home=plain.root)
    drafting()
    run_killed(home, place, "load", *files)
    if home.database.exists():
        assert query(home, "SELECT count(*) FROM works") == [(10 if is_published else 0,)]
    load(*files)
    assert "Reused" in caplog.text
    assert data_tables(home) == data_tables(plain) and leftovers(home) == ["lock"]


@pytest.fixture
def many_files(tmp_path):
    """Far more shards than are ever queued, so that the later ones find the draft open."""
    cited = [{"key": f"r{n}", "unstructured": "A reference. " * 20} for n in range(60)]
    parts = ([work(f"10.5555/{n}.{m}", reference=cited) for m in range(2)] for n in range(14))
    return [write_lines(tmp_path / f"{n}.jsonl", part) for n, part in enumerate(parts)]


def test_rows_that_make_a_batch_go_into_the_draft_without_a_file(
    load, home, tmp_path, many_files, drafting, monkeypatch
):
    plain, direct, add_rows = Home(tmp_path / "plain"), [], draft.add_rows
    load(*many_files, home=plain.root)
    drafting()
    monkeypatch.setenv("CROSSDUCK_LOAD_DRAFT_MEGABYTES", "0.03")
    monkeypatch.setattr(draft, "add_rows", lambda *args: (direct.append(args[2]), add_rows(*args)))
    load(*many_files)
    assert set(direct) == {"work_references"}
    assert data_tables(home) == data_tables(plain) and leftovers(home) == ["lock"]


def test_rows_of_a_shard_that_was_killed_unfinished_are_not_drafted_twice(
    load, home, tmp_path, many_files, drafting, caplog
):
    caplog.set_level("INFO", "crossduck")
    plain = Home(tmp_path / "plain")
    load(*many_files, home=plain.root)
    drafting()
    run_killed(home, "crossduck.warehouse.merge.draft.add_rows", "load", *many_files)
    load(*many_files)
    assert "Reused" in caplog.text
    assert query(home, "SELECT count(*) FROM work_references") == [(14 * 2 * 60,)]
    assert data_tables(home) == data_tables(plain) and leftovers(home) == ["lock"]


def test_compact_gives_back_the_room_of_replaced_rows(load, home):
    import random

    noise = random.Random(0)
    for day in range(3):
        texts = (noise.randbytes(4000).hex() for _ in range(2000))
        load(
            *(
                work(f"10.5555/{n}", abstract=t, indexed=indexed_on(day))
                for n, t in enumerate(texts)
            )
        )
    size, before = home.database.stat().st_size, data_tables(home)
    compact(home)
    assert home.database.stat().st_size < size * 0.7 and data_tables(home) == before
