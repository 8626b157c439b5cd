"""The fetch command."""

from pathlib import Path
from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import AcceptOption, EncodingOption, HomeOption
from crossduck.cli.commands.selection import with_selection
from crossduck.outputs.selection.request import SelectionOptions


@with_selection
def fetch(
    dois: Annotated[
        list[str] | None, typer.Argument(metavar="[DOI]...", help="DOIs, bare or as links.")
    ] = None,
    from_file: Annotated[
        Path | None,
        typer.Option(metavar="F", help="A list, table or bibliography with DOIs; - for stdin."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The list's DOI column, by heading or number. Repeatable."
        ),
    ] = None,
    cited: Annotated[
        bool, typer.Option("--cited", help="Fetch what the works, or the chosen ones, cite.")
    ] = False,
    min_citations: Annotated[
        int,
        typer.Option(metavar="N", help="With --cited: only those that N or more works cite."),
    ] = 1,
    *,
    selection: SelectionOptions,
    funders: Annotated[
        bool, typer.Option("--funders", help="Fetch the Funder Registry entries that works name.")
    ] = False,
    accept: AcceptOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Load named works from the Crossref API, the works they cite, or their funders."""
    from crossduck.cli.summary import describe_counts

    with terminal.progress_bars():
        result = api.fetch(
            dois or (),
            home=home,
            from_file=from_file,
            columns=column or (),
            cited=cited,
            min_citations=min_citations,
            funders=funders,
            accept=accept or (),
            encoding=encoding,
            **selection,
        )
    if result.counts["records_read"] and "work" in result.outcomes:
        terminal.result(describe_counts(result.counts))
    terminal.result(result.describe())
