"""The serve command."""

import signal
from types import FrameType
from typing import Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.core.home import Home

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port of the Prefect UI. Default: 4200, or any free one if that is taken.",
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Run feeds on their schedules, with the Prefect UI, until Ctrl-C."""
    from crossduck.flows.scheduling import serve as flow

    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        flow.serve(Home.locate(home), port, lambda url: terminal.result(f"Prefect UI: {url}"))
    except KeyboardInterrupt:
        terminal.message("Stopped.")


def _stop(_number: int, _frame: FrameType | None) -> None:
    raise KeyboardInterrupt
