"""These start real servers, in processes of their own that have never imported Prefect."""

import base64
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.flows.runtime.doors import SIGN_IN_PAGE
from crossduck.flows.runtime.empty_history import create_history
from crossduck.flows.runtime.locks import open_lock_file, try_lock
from crossduck.flows.runtime.server import home_server
from crossduck.flows.runtime.session import prefect_runtime
from tests.support.prefect_fixture import assert_all_end, bare_environment

NOTEBOOK = """
import asyncio, logging, os, sys
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.core.home import Home
from crossduck.core.messages import log

def use(home, ending):
    with prefect_runtime(home), prefect_runtime(home):
        from prefect import flow, task

        @task
        def step():
            log.warning("A word from crossduck.")

        @flow
        def job():
            step.submit().result()
            with prefect_runtime(home):
                raise ending("The reason.")

        try:
            job()
        except ending:
            print("ended")

async def cell():
    use(Home.locate("first"), ValueError)
    use(Home.locate("second"), KeyboardInterrupt)

environment = dict(os.environ)
asyncio.run(cell())
from prefect.settings import get_current_settings
assert dict(os.environ) == environment
assert get_current_settings().api.url is None
assert get_current_settings().home.name == ".prefect"
assert not logging.getLogger().handlers and not log.handlers
"""
HOLD = """
import psutil, sys
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.core.home import Home
from crossduck.core.messages import log
import logging
log.addHandler(logging.StreamHandler(sys.stdout))
log.setLevel(logging.INFO)
with prefect_runtime(Home.locate("first"), lambda: print("spawned", flush=True)) as own:
    sys.stdin.read()
    assert own is None and not psutil.Process().children()
"""


def history(home, sql):
    with closing(sqlite3.connect(home / "prefect" / "prefect.db")) as db:
        return db.execute(sql).fetchall()


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.mark.slow
def test_temporary_servers_are_quiet_keep_the_runs_and_leave_all_as_found(tmp_path, closed_port):
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "__init__.py").write_text("raise SystemExit('the wrong flows')")
    # The first home holds what a kill during the first migration leaves.
    (tmp_path / "first" / "prefect").mkdir(parents=True)
    history(tmp_path / "first", "CREATE TABLE flow (half_done TEXT)")
    # The second holds a damaged one.
    (tmp_path / "second" / "prefect").mkdir(parents=True)
    create_history(damaged := tmp_path / "second" / "prefect" / "prefect.db")
    history(tmp_path / "second", "CREATE TABLE earlier (x)")
    with damaged.open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 65536)
    proxy = f"http://127.0.0.1:{closed_port}"
    proxies = {"http_proxy": proxy, "HTTPS_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
    proxies["ALL_PROXY"] = f"socks5://127.0.0.1:{closed_port}"

    done = subprocess.run(
        [sys.executable, "-c", NOTEBOOK],
        cwd=tmp_path,
        env=bare_environment(tmp_path) | proxies,
        capture_output=True,
        text=True,
    )

    assert done.stderr == "A word from crossduck.\n" * 2
    assert (done.returncode, done.stdout) == (0, "ended\n" * 2)
    assert list((tmp_path / "user").iterdir()) == []
    for home, ending in (tmp_path / "first", "FAILED"), (tmp_path / "second", "CRASHED"):
        assert history(home, "SELECT state_type FROM flow_run") == [(ending,)]
        assert history(home, "SELECT state_type FROM task_run") == [("COMPLETED",)]
        assert ("A word from crossduck.",) in history(home, "SELECT message FROM log")
        assert history(home, "PRAGMA quick_check") == [("ok",)]
        assert history(home, "SELECT 1 FROM sqlite_master WHERE name = 'earlier'") == []
    messages = history(tmp_path / "first", "SELECT message FROM flow_run_state")
    assert any("The reason." in (message or "") for (message,) in messages)


@pytest.mark.slow
def test_a_second_command_waits_and_a_killed_one_leaves_no_server(tmp_path):
    other = open_lock_file(Home(tmp_path / "first"), "server.lock")
    assert try_lock(other)
    with subprocess.Popen(
        [sys.executable, "-c", HOLD],
        cwd=tmp_path,
        env=bare_environment(tmp_path),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as command:
        try:
            assert command.stdout.readline().startswith("Waiting for another crossduck command")
            other.close()
            assert command.stdout.readline() == "spawned\n"
            (server,) = psutil.Process(command.pid).children()
        finally:
            command.kill()
    assert_all_end([server])


def test_the_server_wants_its_secret_and_a_local_name(prefect_server):
    url = httpx.URL(prefect_server)
    count, owner = f"{url.copy_with(userinfo=b'')}/flow_runs/count", (url.username, url.password)
    with httpx.Client(trust_env=False, timeout=None) as api:
        assert api.post(count).status_code == 401
        assert api.post(count, auth=("crossduck", "guess")).status_code == 401
        hosts = {"example.org": 400, "localhost.example.org": 400, "localhost:8": 200}
        for host, status in (hosts | {url.netloc.decode(): 200}).items():
            assert api.post(count, auth=owner, headers={"Host": host}).status_code == status


def test_who_cannot_read_the_secret_of_serve_gets_a_server_of_their_own(home):
    with open_lock_file(home, "server.lock") as lock, socket.create_server(("127.0.0.1", 0)) as up:
        assert try_lock(lock)
        theirs = f"http://127.0.0.1:{up.getsockname()[1]}/api"
        (home.prefect / "api-url").write_text(theirs)
        (home.prefect / "secret").write_text("crossduck:word")
        with home_server(home) as server:
            assert server == (theirs, "crossduck:word")
        (home.prefect / "secret").unlink()
        with home_server(home) as server:
            assert server.api_url != theirs


def test_more_names_than_the_server_would_record(prefect_server):
    from crossduck.flows.runtime.command_flow import command_flow

    @command_flow("many-names")
    def lengths(paths: list[str], where: str):
        return len(paths), len(where)

    names = [f"public-data/{number}.jsonl.gz" for number in range(35_908)]
    assert lengths(names, "x" * 600_000) == (35_908, 600_000)


def test_a_configured_server_that_is_down_gets_one_line(tmp_path, closed_port, prefect_server):
    from prefect.settings import temporary_settings

    url = f"http://me:secret@127.0.0.1:{closed_port}/api"
    with (
        temporary_settings({"api.url": url}),
        pytest.raises(CrossduckError, match="Cannot use the Prefect server") as caught,
        prefect_runtime(Home(tmp_path)),
    ):
        pass
    assert f"127.0.0.1:{closed_port}/api" in str(caught.value)
    assert "secret" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_server_named_by_a_profile_is_used(tmp_path, prefect_server):
    environment = bare_environment(tmp_path)
    (tmp_path / "user" / ".prefect").mkdir()
    (tmp_path / "user" / ".prefect" / "profiles.toml").write_text(
        f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{prefect_server}"\n'
    )
    subprocess.run(
        [sys.executable, "-c", HOLD], cwd=tmp_path, env=environment, input="", check=True
    )
    assert not (tmp_path / "first" / "prefect" / "prefect.db").exists()


def test_a_home_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(CrossduckError, match=r"Cannot write to .*file/home"),
        prefect_runtime(Home(tmp_path / "file" / "home")),
    ):
        pass


def test_a_proxy_that_httpx_cannot_set_up_is_named(tmp_path, monkeypatch, closed_port):
    monkeypatch.setenv("all_proxy", f"gopher://127.0.0.1:{closed_port}")
    monkeypatch.setenv("no_proxy", "localhost")
    with pytest.raises(UsageError, match="gopher"), prefect_runtime(Home(tmp_path)):
        pass


@pytest.mark.browser
def test_the_sign_in_page_leaves_the_secret_where_the_ui_looks(tmp_path, prefect_server, browser):
    import prefect

    (tmp_path / "page.html").write_text(SIGN_IN_PAGE)
    page = browser.new_page(offline=True)
    page.goto(f"{(tmp_path / 'page.html').as_uri()}#crossduck:abc", wait_until="commit")
    page.wait_for_url("file:///")
    ((key, value),) = page.evaluate("Object.entries(localStorage)")
    assert base64.b64decode(value) == b"crossduck:abc"
    scripts = Path(prefect.__ui_v2_static_path__).glob("assets/index-*.js")
    assert any(key in script.read_text() for script in scripts)
