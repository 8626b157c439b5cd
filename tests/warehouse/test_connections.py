"""Other people's connections, with real processes."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import duckdb
import pytest

import crossduck
from crossduck import CrossduckError
from tests.support.common import cli_command, query, run_cli, work, write_lines

A, B, C = "10.5555/a", "10.5555/b", "10.5555/c"
ANALYST = """
import sys, duckdb
db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
for line in sys.stdin:
    print(db.execute(line).fetchall(), flush=True)
"""


@contextmanager
def other_program(home, *, read_only):
    command = [sys.executable, "-c", ANALYST, str(home.database), str(read_only)]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:

        def ask(sql):
            print(sql, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        assert ask("SELECT 1") == "[(1,)]"
        ask.process = process
        yield ask


def works(home):
    return query(home, "SELECT count(*) FROM works")[0][0]


def test_an_open_reader_keeps_its_snapshot_and_fails_no_load(load, home, caplog):
    caplog.set_level("INFO", "crossduck")
    load(work(A))
    with other_program(home, read_only=False) as ask:
        ask("CREATE TABLE mine AS SELECT 1 AS n")
        # Killed, it leaves its change in the write-ahead log alone.
        ask.process.kill()
    assert home.database.with_suffix(".duckdb.wal").exists()
    with other_program(home, read_only=True) as ask:
        load(work(B))
        assert ask("SELECT count(*) FROM works") == "[(1,)]"
        assert f"PID {ask.process.pid}" in caplog.text and "copy" in caplog.text
        assert works(home) == 2
    load(work(C))
    assert query(home, "SELECT count(*), min(n) FROM works, mine") == [(3, 1)]


def test_connect_is_read_only_and_sees_the_latest_load_beside_an_older_connection(load, home):
    load(work(A))
    with crossduck.connect(home.root) as first:
        load(work(B))
        with crossduck.connect(home.root) as second:
            counts = [db.cursor().sql("FROM works").shape[0] for db in (first, second)]
            assert counts == [1, 2]
            with pytest.raises(duckdb.Error, match="read-only"):
                second.execute("DELETE FROM works")


def test_closing_one_connection_leaves_the_other_its_lock(load, home):
    load(work(A))
    writer = [sys.executable, "-c", f"import duckdb; duckdb.connect({str(home.database)!r})"]
    with crossduck.connect(home.root):
        crossduck.connect(home.root).close()
        assert b"Conflicting lock" in subprocess.run(writer, capture_output=True).stderr
    assert subprocess.run(writer).returncode == 0


def test_a_writer_is_named_waited_for_and_loses_nothing(load, home, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "crossduck")
    load(work(A))
    second = write_lines(tmp_path / "second.jsonl", [work(B)])
    with other_program(home, read_only=False) as ask:
        ask("CREATE TABLE mine AS SELECT 1 AS n")
        monkeypatch.setenv("CROSSDUCK_LOAD_LOCK_TIMEOUT_SECONDS", "0.5")
        for attempt in (lambda: load(second), lambda: works(home)):
            with pytest.raises(CrossduckError, match=f"PID {ask.process.pid}"):
                attempt()
        monkeypatch.delenv("CROSSDUCK_LOAD_LOCK_TIMEOUT_SECONDS")
        caplog.clear()

        def finish_once_waited_for():
            deadline = time.monotonic() + 120
            while "Waiting for" not in caplog.text and time.monotonic() < deadline:
                time.sleep(0.05)
            ask("INSERT INTO mine VALUES (2)")
            ask.process.stdin.close()

        threading.Thread(target=finish_once_waited_for).start()
        load(second)
    assert "Reused 1 of 1 shards" in caplog.text and f"PID {ask.process.pid}" in caplog.text
    assert (works(home), query(home, "SELECT sum(n) FROM mine")) == (2, [(3,)])


def test_a_query_waits_for_a_merge_past_any_time_out(load, home, monkeypatch):
    from crossduck.core.home_lock import home_lock
    from crossduck.core.settings import Settings
    from crossduck.warehouse.storage.publishing import publishing
    from crossduck.warehouse.storage.workspace import workspace

    load(work(A))
    monkeypatch.setenv("CROSSDUCK_LOAD_LOCK_TIMEOUT_SECONDS", "0")
    command = cli_command(home, "sql", "SELECT count(*) AS n FROM works", "--format", "csv")
    with home_lock(home), workspace(home, Settings()) as db, publishing(db, home, Settings()):
        reader = subprocess.Popen(command, stdout=-1, stderr=-1, text=True)
        assert "Waiting for a merge" in reader.stderr.readline()
        time.sleep(0.6)
        db.execute("DELETE FROM works")
    assert (reader.communicate()[0].split(), reader.returncode) == (["n", "0"], 0)


def test_two_commands_at_once_queue_up(load, home, tmp_path):
    from crossduck.core.home_lock import home_lock

    command = cli_command(home, "load", write_lines(tmp_path / "b.jsonl", [work(B)]))
    with home_lock(home):
        second = subprocess.Popen(command, stdout=-1, stderr=-1, text=True)
        assert "Waiting for another crossduck command" in second.stderr.readline()
        load(work(A))
    assert second.communicate()[0].startswith("Load 2: ")
    assert "2 works" in run_cli(home, "status").stdout
