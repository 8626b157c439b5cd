"""Kills, interrupts and failing disks. kill_drill.py does the same at random."""

import signal
import subprocess
import sys
import time

import pytest

from crossduck import CrossduckError
from crossduck.core.home import Home
from tests.support.common import (
    cli_command,
    data_tables,
    indexed_on,
    query,
    run_cli,
    work,
    write_lines,
)
from tests.support.killing import run_killed

FIRST = [work("10.5555/a", reference=[{"key": "old"}]), work("10.5555/b")]
SECOND = [work("10.5555/a", indexed=indexed_on(1), reference=[{"key": "new"}]), work("10.5555/c")]


@pytest.mark.parametrize(
    ("place", "is_committed"),
    [
        ("crossduck.warehouse.history.journal.write_pending", False),
        ("crossduck.warehouse.storage.publishing.swap_in", True),
    ],
)
def test_a_killed_load_is_all_or_nothing_and_a_rerun_finishes(
    load, home, tmp_path, caplog, place, is_committed
):
    import crossduck

    caplog.set_level("INFO", "crossduck")
    second, unharmed = write_lines(tmp_path / "second.jsonl", SECOND), Home(tmp_path / "unharmed")
    for target in (home, unharmed):
        load(*FIRST, home=target.root)
    before = data_tables(home)
    load(second, home=unharmed.root)
    after = data_tables(unharmed)

    reader = crossduck.connect(home.root)
    if not is_committed:
        reader.close()
    run_killed(home, place, "load", second)
    reader.close()
    assert data_tables(home) == (after if is_committed else before)
    load(second)
    assert data_tables(home) == after
    assert "Reused 1 of 1 shards" in caplog.text
    assert [path.name for path in (home.root / "work").rglob("*") if path.is_file()] == ["lock"]
    loads = [path.name for path in sorted(home.journal.iterdir())]
    assert loads == [f"{n:06}.json" for n in range(1, 4 if is_committed else 3)]


def test_the_shards_of_a_sync_killed_after_its_commit_go_with_the_next(
    prefect_server, standin, home
):
    import crossduck

    standin.add(*FIRST)
    assert run_cli(home, "feed", "add", "all", "--since", "2020").returncode == 0
    run_killed(home, "crossduck.warehouse.history.journal.confirm", "sync")
    assert any(home.shards.iterdir())
    crossduck.sync(home=home.root)
    assert not any(home.shards.iterdir())
    assert query(home, "SELECT count(*) FROM feed_works") == [(2,)]


def test_a_killed_rebuild_changes_nothing(load, home):
    load(*FIRST)
    before = data_tables(home)
    run_killed(home, "crossduck.warehouse.replays.past.restore_past", "rebuild")
    assert data_tables(home) == before


def test_an_undo_killed_before_its_commit_can_be_run_again(load, home):
    load(*FIRST)
    run_killed(home, "crossduck.warehouse.history.journal.write_pending", "undo", "1", "--yes")
    assert query(home, "SELECT count(*) FROM works") == [(2,)]
    assert run_cli(home, "undo", "1", "--yes").stdout.startswith("Load 2 undid load 1: 2 removed")


def test_ctrl_c_stops_quietly(prefect_server, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "8")
    many = write_lines(tmp_path / "many.jsonl", (work(f"10.5555/{n}") for n in range(300_000)))
    with subprocess.Popen(cli_command(home, "load", many), stderr=-1, text=True) as process:
        while not any(home.shards.glob("*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.strip()) == (130, "Interrupted.")
    assert not home.database.exists()


# Runs the command line, and sends it SIGTERM during a query of the merge that has no end.
TERMINATED_IN_THE_MERGE = """
import os, signal, threading
from crossduck.warehouse.history import recording
def endless(db, entries):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGTERM]).start()
    db.execute("SELECT sum(hash(md5(range::VARCHAR))) FROM range(1_000_000_000_000)")
recording.insert_entries = endless
from crossduck.cli import main
main()
"""


@pytest.mark.parametrize("name", ["load", "remove"])
def test_sigterm_in_a_merge_stops_as_ctrl_c_does(load, home, tmp_path, name):
    load(*FIRST)
    before = data_tables(home)
    second = write_lines(tmp_path / "second.jsonl", SECOND)
    arguments = {"load": [second], "remove": ["--where", "true", "--yes"]}[name]
    command = [sys.executable, "-c", TERMINATED_IN_THE_MERGE, "--home", home.root, name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (143, "Interrupted."), done.stderr
    assert "Traceback" not in done.stderr
    assert data_tables(home) == before


def test_a_full_disk_gives_one_line_and_a_usable_warehouse(load, home, tmp_path):
    import random
    import resource

    load(*FIRST)
    before = data_tables(home)
    noise = random.Random(0)
    works = [work(f"10.5555/n{n}", abstract=noise.randbytes(2000).hex()) for n in range(1000)]
    big = write_lines(tmp_path / "big.jsonl", works)

    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    done = run_cli(home, "load", big, preexec_fn=cap_file_size)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: The disk is full") and done.stderr.count("\n") == 1
    assert data_tables(home) == before
    load(big)
    assert query(home, "SELECT count(*) FROM works") == [(1002,)]


def test_a_full_disk_that_also_fails_prefects_server_is_named_as_the_cause(prefect_server, home):
    import httpx

    from crossduck.flows.runtime.session import prefect_runtime

    with pytest.raises(CrossduckError, match="The disk is full"), prefect_runtime(home):
        try:
            raise OSError(28, "No space left on device")
        finally:
            raise httpx.ReadError("no answer", request=httpx.Request("POST", prefect_server))


def test_a_home_that_cannot_be_written_is_named(load, tmp_path):
    (tmp_path / "a-file").touch()
    with pytest.raises(CrossduckError, match=r"Cannot write to .*a-file"):
        load(*FIRST, home=tmp_path / "a-file" / "home")
