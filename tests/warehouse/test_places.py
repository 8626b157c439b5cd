"""Homes in odd places, and a database that lies elsewhere."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import crossduck
from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.settings import Settings
from crossduck.outputs.export import exporting
from crossduck.warehouse.storage.publishing import publishing
from crossduck.warehouse.storage.workspace import workspace
from tests.support.common import EXAMPLES, query, run_cli

TO_NOWHERE = "COPY works TO '/dev/null/works.parquet'"
KILLED_WRITER = """
import duckdb, os, sys
db = duckdb.connect(sys.argv[1])
db.execute("INSERT INTO mine VALUES (2)")
os.kill(os.getpid(), 9)
"""


def write(home, statement):
    with home_lock(home), workspace(home, Settings()) as db, publishing(db, home, Settings()):
        db.execute(statement)


@pytest.fixture
def other_disk():
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as name:
        yield Path(name)


@pytest.mark.slow
@pytest.mark.parametrize("is_linked_first", [True, False])
def test_a_linked_database_outlasts_a_kill_and_a_reader(home, other_disk, is_linked_first):
    link, target = home.root / "crossref.duckdb", other_disk / "big.db"
    home.root.mkdir()
    if is_linked_first:
        link.symlink_to(target)
    write(home, "CREATE TABLE mine AS SELECT 1 AS n")
    if not is_linked_first:
        shutil.move(link, target)
        link.symlink_to(target)
    subprocess.run([sys.executable, "-c", KILLED_WRITER, link])
    assert (other_disk / "big.db.wal").exists()
    with crossduck.connect(home.root) as reader:
        write(home, "INSERT INTO mine VALUES (3)")
        assert reader.sql("SELECT count(*) FROM mine").fetchall() == [(2,)]
    assert query(home, "SELECT list(n ORDER BY n) FROM mine") == [([1, 2, 3],)]
    assert link.is_symlink() and os.listdir(other_disk) == ["big.db"]


def test_a_link_to_a_disk_that_is_away_is_named_and_kept(home, tmp_path):
    home.root.mkdir()
    (home.root / "crossref.duckdb").symlink_to(tmp_path / "unmounted" / "big.db")
    with pytest.raises(crossduck.CrossduckError, match=r"link to .*unmounted"):
        write(home, "SELECT 1")
    assert (home.root / "crossref.duckdb").is_symlink()


@pytest.mark.parametrize("name", ["what?/h", "a\\b[1]", "a\\b", "caf\udce9"])
def test_a_home_that_duckdb_cannot_use_is_refused_untouched(tmp_path, name):
    with pytest.raises(crossduck.UsageError, match="Choose another --home"):
        crossduck.load(EXAMPLES, home=tmp_path / name)
    assert os.listdir(tmp_path) == []


@pytest.mark.slow
def test_other_odd_names_work_with_the_homes_own_server(tmp_path, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    home = Home(tmp_path / "~[a]* %41#'\"{b}$c;@:/doi=x/é\n/h")
    done = run_cli(home, "load", EXAMPLES)
    assert done.returncode == 0, done.stderr
    assert query(home, "SELECT count(*) FROM works WHERE doi LIKE '10.%'") == [(5,)]
    assert len(os.listdir(tmp_path)) == 1
    assert crossduck.export(tmp_path / "out", home=home.root).rows["works"] == 5


def test_an_export_leaves_the_programs_own_limits_alone(examples_home, tmp_path):
    limits = "SELECT current_setting('memory_limit'), current_setting('threads')"
    with crossduck.connect(examples_home.root) as db:
        db.execute("SET memory_limit = '777MiB'; SET threads = 7")
        crossduck.export(tmp_path / "out", home=examples_home.root, tables="works")
        assert db.sql(limits).fetchall() == [("777.0 MiB", 7)]


@pytest.mark.parametrize(("free", "cause"), [(1, "No space left"), (5000, "more than 5,000 MB")])
def test_an_export_without_room_says_so(examples_home, tmp_path, monkeypatch, free, cause):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free << 20))
    monkeypatch.setattr(exporting, "build_manifest", lambda job, _: job.db.execute(TO_NOWHERE))
    with pytest.raises(crossduck.CrossduckError, match=f"Cannot export .*{cause}") as refusal:
        crossduck.export(tmp_path / "out", home=examples_home.root, tables="works")
    assert "{" not in str(refusal.value) and os.listdir(tmp_path) == []
