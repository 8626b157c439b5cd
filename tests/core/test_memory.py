"""Little memory: lower defaults, and one line when even those do not fit."""

import json
import os
import resource
import subprocess
import sys

import pytest

from crossduck.core.machine import Machine, resources
from crossduck.core.memory import explain_lack_of_memory, require_memory_to_load
from crossduck.core.settings import LoadSettings
from tests.support.common import EXAMPLES, run_cli

PRINT_RESOURCES = """
import json, sys
from crossduck.core.machine import resources
from crossduck.core.settings import Home, read_settings
print(json.dumps(resources(read_settings(Home.locate(sys.argv[1])).load)))
"""


def ulimit(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)


@pytest.mark.parametrize(
    ("machine", "works", "expected"),
    [
        (Machine(2, 24_000, 24_000), 5_000_000, (2, 112, 1024)),
        (Machine(1, 24_000, 24_000), 0, (1, 112, 1024)),
        (Machine(2, 3600, 64_000), 180_000_000, (2, 112, 1024)),
        (Machine(2, 3597, 64_000), 0, (2, 111, 1023)),
        (Machine(64, 100, 64_000), 0, (1, 8, 256)),
        (Machine(8, 64_000, 1500), 0, (1, 112, 256)),
        (Machine(8, 8000, 8000), 0, (2, 112, 1424)),
        (Machine(4, 16_000, 16_000), 0, (4, 112, 2048)),
        (Machine(64, 256_000, 256_000), 180_000_000, (8, 112, 34_332)),
        (Machine(2, 24_000, 24_000), 180_000_000, (2, 112, 9424)),
    ],
)
def test_the_defaults_follow_the_machine_and_the_size_of_the_load(machine, works, expected):
    assert resources(LoadSettings(), works, machine) == expected


@pytest.mark.parametrize(
    ("chosen", "machine", "megabytes"),
    [
        (LoadSettings(), Machine(2, 24_000, 24_000), 2048),
        (LoadSettings(), Machine(2, 2000, 2000), 880),
        (LoadSettings(), Machine(2, 900, 900), 256),
        (LoadSettings(database_megabytes=300), Machine(2, 24_000, 24_000), 300),
    ],
)
def test_an_export_has_the_room_of_the_shards_too(chosen, machine, megabytes):
    assert resources(chosen, 0, machine, is_reader=True).database_megabytes == megabytes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "variables", "expected"),
    [
        (ulimit(1500), {"CROSSDUCK_LOAD_WORKERS": "3"}, [3, 8, 256]),
        (None, {"SLURM_MEM_PER_NODE": "1500", "CROSSDUCK_LOAD_SHARD_MEGABYTES": "9"}, [1, 9, 256]),
        (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]), {}, [1]),
    ],
)
def test_a_limit_lowers_the_defaults_but_not_what_the_user_has_set(
    home, limit, variables, expected
):
    command = [sys.executable, "-c", PRINT_RESOURCES, home.root]
    done = subprocess.run(
        command, env=os.environ | variables, preexec_fn=limit, capture_output=True
    )
    assert json.loads(done.stdout)[: len(expected)] == expected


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
