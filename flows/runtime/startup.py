"""Getting ready to run a flow that loads."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager

from crossduck.core.home import Home
from crossduck.core.memory import require_memory_to_load
from crossduck.core.settings import read_settings
from crossduck.core.settings_file import keep_secrets_private
from crossduck.flows.runtime.session import prefect_runtime


@contextmanager
def ready_to_load(home: Home, *, rebuilding: bool = False) -> Iterator[None]:
    """Refuse what can be refused at once; do the slow imports while Prefect's server starts."""
    from crossduck.warehouse.history.recording import require_usable_home

    require_memory_to_load()
    read_settings(home)
    keep_secrets_private(home)
    require_usable_home(home, rebuilding=rebuilding)
    with prefect_runtime(home, _warm_up):
        yield


def _warm_up() -> None:
    importlib.import_module("crossduck.flows.ingest")
    importlib.import_module("crossduck.expectations.gate").warm_up()
