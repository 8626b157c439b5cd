"""Fixtures that all tests share."""

import itertools
import os
import socket
from pathlib import Path

import pytest

import crossduck
from crossduck.core.home import Home
from tests.support.browser import browser, visit  # noqa: F401
from tests.support.common import EXAMPLES, REAL_SETS, write_lines
from tests.support.exports import s3, s3_server  # noqa: F401
from tests.support.prefect_fixture import prefect_server  # noqa: F401
from tests.support.receivers import mailbox, webhook  # noqa: F401
from tests.support.standin import standin  # noqa: F401

# The tester's own settings stay out, and no library reports usage.
for name in list(os.environ):
    if name.startswith(("CROSSDUCK_", "PREFECT_")) and not name.startswith("CROSSDUCK_TEST_"):
        del os.environ[name]
os.environ |= {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


def pytest_collection_modifyitems(items):
    needs_flows = {"prefect_server", "load", "examples_home", "real_data"}
    for item in items:
        if needs_flows & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def no_live_crossref():
    """Unless a test starts the stand-in, the API is a port of ours that takes no calls."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        os.environ["CROSSDUCK_API_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("CROSSDUCK_TEST_DATA")):
        pytest.skip("CROSSDUCK_TEST_DATA names no folder of real records")
    return Path(folder).resolve()


@pytest.fixture
def load(request, home, tmp_path):
    """Load paths, and records (dicts, or lines of text) as one file of JSON lines."""
    request.getfixturevalue("prefect_server")
    numbers = itertools.count(1)

    def run(*inputs, **options):
        paths = [each for each in inputs if isinstance(each, Path)]
        if records := [each for each in inputs if not isinstance(each, Path)]:
            paths.append(write_lines(tmp_path / f"input-{next(numbers)}.jsonl", records))
        return crossduck.load(paths, **{"home": home.root} | options)

    return run


def _loaded_home(request, name, paths):
    request.getfixturevalue("prefect_server")
    home = Home(request.getfixturevalue("tmp_path_factory").mktemp(name))
    crossduck.load(paths, home=home.root)
    return home


@pytest.fixture(scope="session")
def examples_home(request):
    """The five example works. Read-only."""
    return _loaded_home(request, "examples", [EXAMPLES])


@pytest.fixture(scope="session")
def real_home(request, real_data):
    """All 20,012 real works. Read-only."""
    return _loaded_home(request, "real", [real_data / name for name in REAL_SETS])
