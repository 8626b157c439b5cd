"""The command line: its commands, and how a failure becomes one message and an exit code."""

import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from crossduck import terminal
from crossduck.commands import export, feeds, fetch, load, maintain, query, serve, status, sync
from crossduck.commands.options import HomeOption
from crossduck.warehouse.errors import CrossduckError, explain_storage_failure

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


app.add_typer(feeds.app, name="feed")
app.command()(load.load)
app.command()(sync.sync)
app.command()(fetch.fetch)
app.command()(serve.serve)
app.command()(status.status)
app.command()(query.sql)
app.command()(query.show)
app.command()(export.export)
app.command()(export.report)
app.command()(maintain.remove)
app.command()(maintain.undo)
app.command()(maintain.rebuild)
app.command()(maintain.compact)


def main() -> None:
    terminal.route_messages()
    try:
        app(prog_name="crossduck")
    except Exception as error:
        failure = error if isinstance(error, CrossduckError) else explain_storage_failure(error)
        if failure is None:
            raise
        terminal.message(f"Error: {failure}")
        sys.exit(failure.exit_code)
