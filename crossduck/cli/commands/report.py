"""A page of charts and works."""

from pathlib import Path
from typing import Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.selection import with_selection
from crossduck.core.home import Home
from crossduck.outputs.selection.request import Selection, SelectionOptions


@with_selection
def report(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Default: reports/overview.html in the home."),
    ] = None,
    *,
    selection: SelectionOptions,
    home: HomeOption = None,
) -> None:
    """Write the warehouse, or a selection of its works, as one HTML file that works offline."""
    from crossduck.outputs.report.page import write_report

    terminal.result(str(write_report(Home.locate(home), file, Selection.of(selection))))
