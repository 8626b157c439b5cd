"""The command line: its commands, and how a failure becomes one message and an exit code."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from crossduck import terminal
from crossduck.commands import export, query
from crossduck.commands.options import HomeOption
from crossduck.warehouse.errors import CrossduckError

app = typer.Typer(
    help="Keep a checked, current, queryable copy of Crossref metadata in DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        terminal.result(f"crossduck {version('crossduck')}")
        raise typer.Exit


@app.callback()
def _shared_options(
    home: HomeOption = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    # --home may stand before or after the command.
    if home is not None:
        os.environ["CROSSDUCK_HOME"] = str(home)


app.command()(query.sql)
app.command()(query.show)
app.command()(export.export)
app.command()(export.report)


def main() -> None:
    terminal.route_messages()
    try:
        app(prog_name="crossduck")
    except CrossduckError as error:
        terminal.message(f"Error: {error}")
        sys.exit(error.exit_code)
