"""A page of charts and works."""

from pathlib import Path
from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.selection import with_selection
from crossduck.outputs.selection.request import SelectionOptions


@with_selection
def report(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Default: reports/overview.html in the home."),
    ] = None,
    *,
    selection: SelectionOptions,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Default: the names of the selection.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Write the warehouse, or a selection of its works, as one HTML file that works offline."""
    terminal.result(str(api.report(file, home=home, title=title, **selection)))
