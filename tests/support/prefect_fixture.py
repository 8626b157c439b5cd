"""One temporary Prefect server for all the tests of a run, and for the commands they start."""

import os
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from crossduck.core.home import Home
from crossduck.flows.runtime.quiet import client_environment, import_prefect
from crossduck.flows.runtime.server import home_server
from crossduck.flows.runtime.session import drain_senders, require_server


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The API's URL with its secret. CROSSDUCK_TEST_SERVED_HOME names a home whose server is up."""
    served = os.environ.get("CROSSDUCK_TEST_SERVED_HOME")
    home = Home(Path(served) if served else tmp_path_factory.mktemp("prefect-server"))
    with home_server(home) as server:
        variables = server.client_variables | {"PREFECT_HOME": str(home.prefect)}
        with patch.dict(os.environ, variables), client_environment():
            import_prefect()
            from prefect.context import refresh_global_settings_context

            refresh_global_settings_context()
            require_server(home, is_own=True)
            yield server.api_url.replace("://", f"://{server.secret}@")
            drain_senders()


def bare_environment(folder):
    """A user who has never heard of Prefect."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    (folder / "user").mkdir(exist_ok=True)
    return kept | {"HOME": str(folder / "user")}


def assert_all_end(processes, seconds=20):
    deadline = time.monotonic() + seconds
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, f"{process.cmdline()} is still running"
                time.sleep(0.05)
