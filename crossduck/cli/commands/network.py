"""Networks and maps."""

from pathlib import Path
from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.selection import with_selection
from crossduck.core.messages import counted
from crossduck.outputs.network.kinds import DEFAULT_TOP, KINDS
from crossduck.outputs.selection.request import SelectionOptions


@with_selection
def network(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help=".html for a map, .json for VOSviewer, or .graphml."),
    ],
    *,
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=f"{', '.join(KINDS)}.")],
    top: Annotated[
        int, typer.Option(metavar="N", help="Keep the nodes with the most citations or works.")
    ] = DEFAULT_TOP,
    selection: SelectionOptions,
    home: HomeOption = None,
) -> None:
    """Write a network of works, institutions, countries or funders."""
    done = api.network(file, kind=kind, top=top, home=home, **selection)
    size = f"{counted(done.nodes, 'node')} and {counted(done.links, 'link')}"
    terminal.result(f"Wrote {size} to {done.file}.")
