"""Shards on a real Dask scheduler with two worker processes."""

import json
import threading
import time

import psutil
import pytest

from crossduck import CrossduckError
from crossduck.core.home import Home
from tests.support.common import EXAMPLES, data_tables, query, write_lines

distributed = pytest.importorskip("distributed")


def test_tables_equal_a_local_runs_even_when_a_worker_is_killed(load, home, tmp_path, monkeypatch):
    originals = [json.loads(p.read_text())["message"] for p in sorted(EXAMPLES.glob("*.json"))]
    works = [each | {"DOI": f"10.5555/{n}.{each['DOI']}"} for n in range(20) for each in originals]
    works.insert(50, {"title": ["No DOI"]})
    path, local = write_lines(tmp_path / "works.jsonl", works), Home(tmp_path / "local")
    load(path, home=local.root)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "memory_limit": 0}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster:
        killed = []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 200
            while not killed and time.monotonic() < deadline:
                busy = [w for w in list(cluster.scheduler.workers.values()) if w.processing]
                if busy and any(home.shards.glob("*")):
                    (nanny,) = (n for n in cluster.workers.values() if n.name == busy[0].name)
                    killed.append(nanny.pid)
                    psutil.Process(nanny.pid).kill()
                time.sleep(0.01)

        monkeypatch.setenv("CROSSDUCK_LOAD_DASK_SCHEDULER", cluster.scheduler_address)
        monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.2")
        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        load(path)
        assert killed
    assert data_tables(home) == data_tables(local)
    set_aside = "SELECT record_number, record FROM ops.quarantine"
    assert query(home, set_aside) == query(local, set_aside) == [(51, '{"title": ["No DOI"]}')]


def test_an_address_that_is_no_scheduler_is_named(load, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_LOAD_DASK_SCHEDULER", "nonsense://127.0.0.1")
    with pytest.raises(CrossduckError, match="No Dask scheduler answers at nonsense://"):
        load(EXAMPLES)
