"""The child process in which `serve` runs one sync, so that its memory goes back afterwards.

It stops when its standard input ends, which is also what the death of its parent looks like.
"""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from uuid import UUID

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log
from crossduck.flows.runtime.startup import ready_to_load

GRACE_SECONDS = 5


def main(home: Home, feed: str, run_id: UUID) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_watch_parent, daemon=True).start()
    log.addHandler(logging.StreamHandler(sys.stdout))
    log.setLevel(logging.INFO)
    log.propagate = False
    with ready_to_load(home):
        from prefect import get_client
        from prefect.flow_engine import run_flow

        from crossduck.flows.sync import sync_flow

        with get_client(sync_client=True) as client:
            run = client.read_flow_run(run_id)
        # Whoever can reach the server may choose a run's options, but not where it writes.
        parameters = run.parameters | {"home": str(home.root), "feeds": [feed]}
        run_flow(sync_flow, flow_run=run, parameters=parameters, return_type="state")


def _watch_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        try:
            main(Home.locate(sys.argv[1]), sys.argv[2], UUID(sys.argv[3]))
        except CrossduckError as error:
            sys.exit(str(error))
