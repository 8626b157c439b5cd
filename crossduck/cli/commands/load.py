"""crossduck load."""

from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import AcceptOption, EncodingOption, HomeOption
from crossduck.cli.summary import describe_counts


def load(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders, archives, or - for stdin."),
    ],
    where: Annotated[
        str | None,
        typer.Option(metavar="SQL", help="Keep only the works that match this condition."),
    ] = None,
    no_copy: Annotated[
        bool,
        typer.Option("--no-copy", help="Record each file's path and checksum instead of a copy."),
    ] = False,
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go on without files that cannot be read whole.")
    ] = False,
    accept: AcceptOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Load Crossref JSON, the Retraction Watch CSV, ROR or corrections, through the gate."""
    with terminal.progress_bars():
        done = api.load(
            paths,
            home=home,
            where=where,
            no_copy=no_copy,
            accept=accept or (),
            skip_damaged=skip_damaged,
            encoding=encoding,
        )
    terminal.result(f"Load {done.load_id}: {describe_counts(done.counts)}.")
