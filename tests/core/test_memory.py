"""Little memory: lower defaults, and one line when even those do not fit."""

import json
import os
import resource
import subprocess
import sys

import pytest

from crossduck.core.memory import explain_lack_of_memory, require_memory_to_load, settings_within
from tests.support.common import EXAMPLES, run_cli

PRINT_SETTINGS = """
import msgspec, sys
from crossduck.core.settings import Home, read_settings
print(msgspec.json.encode(read_settings(Home.locate(sys.argv[1])).load).decode())
"""


def ulimit(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)


def test_the_defaults_shrink_below_3600_megabytes_and_stay_valid():
    assert settings_within(3600) == {}
    assert settings_within(3599)["database_megabytes"] == 1023
    assert settings_within(100) == {"workers": 1, "shard_megabytes": 8, "database_megabytes": 256}


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["ulimit", "job"])
def test_a_limit_lowers_the_defaults_but_not_what_the_user_has_set(home, limit):
    variables = {"CROSSDUCK_LOAD_WORKERS": "3"}
    if limit == "job":
        variables["SLURM_MEM_PER_NODE"] = "1500"
    done = subprocess.run(
        [sys.executable, "-c", PRINT_SETTINGS, home.root],
        env=os.environ | variables,
        preexec_fn=ulimit(1500) if limit == "ulimit" else None,
        capture_output=True,
    )
    load = json.loads(done.stdout)
    assert (load["workers"], load["shard_megabytes"], load["database_megabytes"]) == (3, 8, 256)


def test_without_a_ulimit_only_a_memory_error_is_blamed_on_memory():
    assert explain_lack_of_memory(KeyError("doi")) is None
    assert "load.workers" in str(explain_lack_of_memory(MemoryError()))


@pytest.mark.slow
def test_a_load_under_900_megabytes_is_refused_at_once(home):
    done = run_cli(home, "load", EXAMPLES, preexec_fn=ulimit(899))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "at least 900 MB" in done.stderr and not home.root.exists()


@pytest.mark.parametrize("error", [RuntimeError("can't start new thread"), ImportError("no map")])
def test_under_a_low_ulimit_other_failures_name_memory_too(monkeypatch, error):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (900 << 20, 900 << 20))
    require_memory_to_load()
    message = str(explain_lack_of_memory(error))
    assert "900 MB" in message and "load.shard_megabytes" in message and str(error) in message
    assert explain_lack_of_memory(PermissionError(13, "Permission denied")) is None


# Runs the command line, which waits for a thread that finds no memory to start in.
THREAD_WITHOUT_MEMORY = """
import _thread, time
from crossduck.core.home import Home
def wait_for_a_thread(_):
    _thread.start_new_thread(bytearray, (1 << 60,))
    time.sleep(600)
Home.locate = wait_for_a_thread
from crossduck.cli import main
main()
"""


@pytest.mark.slow
def test_a_thread_that_finds_no_memory_ends_the_command():
    command = [sys.executable, "-c", THREAD_WITHOUT_MEMORY, "status"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("Error: Out of memory")
