"""One temporary Prefect server for all the tests of a run, and for the commands they start."""

import sys

import pytest

from crossduck.flows.prefect_client import environment, loopback_unproxied
from crossduck.flows.server import home_server
from crossduck.warehouse.home import Home


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """Yields the server's API URL."""
    home = Home(tmp_path_factory.mktemp("prefect-server"))
    with home_server(home) as server:
        variables = {
            "PREFECT_API_URL": server.api_url,
            "PREFECT_HOME": str(home.prefect),
            "DO_NOT_TRACK": "1",
            **loopback_unproxied(),
        }
        with environment(variables):
            imported_earlier = "prefect.context" in sys.modules
            import prefect.context
            import prefect.main
            from prefect.events.worker import EventsWorker
            from prefect.logging.handlers import APILogWorker

            if imported_earlier:
                prefect.context.refresh_global_settings_context()
            server.wait_until_ready()
            yield server.api_url
            EventsWorker.drain_all(timeout=10)
            APILogWorker.drain_all(timeout=10)
