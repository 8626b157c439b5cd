"""The child process in which `serve` runs one sync, so that its memory goes back afterwards."""

import logging
import os
import signal
import sys
from contextlib import suppress
from uuid import UUID

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import log, printable
from crossduck.flows.runtime.child import end_with_parent
from crossduck.flows.runtime.startup import ready_to_load
from crossduck.outputs.notify.feed_alerts import report_failure


def main(home: Home, feed: str, run_id: UUID) -> None:
    class Line(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text = record.getMessage().removeprefix(f"{feed}: ")
            print(printable(f"{feed}: {text}"), file=sys.stderr)

    log.addHandler(Line())
    log.setLevel(logging.INFO)
    try:
        with ready_to_load(home):
            from prefect import get_client
            from prefect.flow_engine import run_flow

            from crossduck.flows.sync import sync_flow

            run = get_client(sync_client=True).read_flow_run(run_id)
            # Whoever can reach the server may choose a run's options, but not where it writes.
            run_flow(sync_flow, run, run.parameters | {"home": str(home.root), "feeds": [feed]})
        log.info("sync completed.")
    except CrossduckError as error:
        log.error("sync failed. %s", error)
        report_failure(home, [feed], str(error))
        sys.exit(error.exit_code)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    end_with_parent(lambda: os.kill(os.getpid(), signal.SIGINT))
    with suppress(KeyboardInterrupt):
        main(Home.locate(sys.argv[1]), sys.argv[2], UUID(sys.argv[3]))
