"""What a real Prefect server is shown of a run: its tasks, their states and their edges."""

import errno
import time

import pytest

from crossduck import GateBlockedError
from tests.support.common import indexed_on, run_cli, work, write_lines


def graph(state, last="merge"):
    """{task run's name: (its state's name, the names of those it depends on)}, and the logs."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter, LogFilter

    ids = {"any_": [state.state_details.flow_run_id]}
    with get_client(sync_client=True) as client:
        # The server writes task runs and logs down a moment after they happen.
        for _ in range(300):
            runs = client.read_task_runs(flow_run_filter=FlowRunFilter(id=ids))
            logs = client.read_logs(LogFilter(flow_run_id=ids))
            names = {run.id: run.name for run in runs}
            inputs = {r.name: {i.id for kind in r.task_inputs.values() for i in kind} for r in runs}
            if (
                all(run.state and run.state.is_final() for run in runs)
                and all(each <= names.keys() for each in inputs.values())
                and any(names.get(log.task_run_id, "").startswith(last) for log in logs)
            ):
                break
            time.sleep(0.2)
    tasks = {run.name: (run.state_name, {names[i] for i in inputs[run.name]}) for run in runs}
    return tasks, "\n".join(f"{names.get(log.task_run_id)}: {log.message}" for log in logs)


def chain(*names):
    before = [set(), *({name} for name in names)]
    return {name: ("Completed", before[place]) for place, name in enumerate(names)}


@pytest.fixture
def run_load(prefect_server, home, tmp_path):
    from crossduck.flows.load import load_flow

    def run(*works):
        path = write_lines(tmp_path / "w.jsonl", works)
        return load_flow(str(home.root), [str(path)], return_state=True)

    return run


def test_a_load_fans_out_into_shards_and_in_again(run_load, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.0001")
    tasks, logs = graph(run_load(*(work(f"10.5555/{n}", abstract=n * 300_000) for n in "ab")))
    shards = {name for name in tasks if name.startswith("shard w.jsonl")}
    assert len(shards) > 1
    assert tasks == chain("stage w.jsonl", "gate w.jsonl", "derive w.jsonl", "merge w.jsonl") | {
        "gate w.jsonl": ("Completed", shards),
        **{name: ("Completed", {"stage w.jsonl"}) for name in shards},
    }
    assert "stage w.jsonl: files 1" in logs and "works_new 2" in logs


def test_a_block_fails_the_gate_and_no_merge_runs(run_load):
    state = run_load(work("10.5555/a"), *["{not json"] * 50)
    assert isinstance(state.result(raise_on_failure=False), GateBlockedError)
    assert graph(state, "gate")[0] == chain("stage w.jsonl", "shard w.jsonl #1") | {
        "gate w.jsonl": ("Failed", {"shard w.jsonl #1"})
    }


def test_a_merge_that_cannot_commit_is_not_green(run_load, home, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("crossduck.warehouse.history.journal.write_pending", fail)
    state = run_load(work("10.5555/a"))
    tasks, _ = graph(state)
    assert state.is_failed()
    assert tasks["merge w.jsonl"] == ("Failed", {"derive w.jsonl"})
    assert not home.database.exists()


@pytest.mark.parametrize(("code", "attempts"), [(errno.ESTALE, 2), (errno.ENOSPC, 1)])
def test_only_a_passing_fault_is_tried_again(run_load, monkeypatch, code, attempts):
    from crossduck.flows import load

    store_files, calls = load.store_files, []

    def fail_once(*args, **options):
        calls.append(args)
        if len(calls) == 1:
            raise OSError(code, "A fault")
        return store_files(*args, **options)

    monkeypatch.setattr(load, "store_files", fail_once)
    state = run_load(work("10.5555/a"))
    assert (len(calls), state.is_completed()) == (attempts, attempts == 2)


def test_a_sync_stages_each_window_and_exports_last(prefect_server, standin, home):
    from crossduck.flows.sync import sync_flow

    standin.add(work("10.5555/a"))
    assert run_cli(home, "feed", "add", "tcs", "--since", "2020", "--export", "out").returncode == 0
    state = sync_flow(str(home.root), return_state=True)
    tasks, _ = graph(state, "export")
    windows = {name for name in tasks if name.startswith("stage")}
    assert min(windows).startswith("stage tcs 2020-01-01..")
    assert tasks == chain("shard tcs #1", "gate tcs", "derive tcs", "merge tcs", "export tcs") | {
        "shard tcs #1": ("Completed", windows),
        **{name: ("Completed", set()) for name in windows},
    }


def test_a_fetch_takes_the_same_path(prefect_server, standin, home):
    from crossduck.flows.fetch import fetch_flow

    standin.add(work("10.5555/a"))
    state = fetch_flow(str(home.root), ["10.5555/a"], return_state=True)
    steps = ("stage {}", "shard {} #1", "gate {}", "derive {}", "merge {}")
    assert graph(state)[0] == chain(*(step.format("works 1..1") for step in steps))


def test_a_rebuild_replays_each_load_after_the_one_before(load, home):
    from crossduck.flows.rebuild import rebuild_flow

    load(work("10.5555/a"))
    load(work("10.5555/a", indexed=indexed_on(1)))
    replays = [
        step.format(n)
        for n in (1, 2)
        for step in ("shard load {} #1", "gate load {}", "merge load {}")
    ]
    assert graph(rebuild_flow(str(home.root), return_state=True))[0] == chain(
        "stage raw files", *replays, "derive rebuilt tables", "merge rebuilt tables"
    )
