"""The command line: its commands, and how a failure becomes one message and an exit code."""

import os
import signal
import sys
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from crossduck.cli import terminal
from crossduck.cli.allocators import tune_allocators
from crossduck.cli.commands import (
    changes,
    check,
    export,
    feeds,
    fetch,
    load,
    maintain,
    network,
    query,
    report,
    search,
    serve,
    status,
    sync,
    watches,
)
from crossduck.cli.commands.options import HomeOption
from crossduck.core.errors import CrossduckError, explain_storage_failure
from crossduck.core.memory import explain_lack_of_memory

app = typer.Typer(
    help="Keep a checked, current, queryable copy of Crossref metadata in DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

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
app.add_typer(watches.app, name="watch")
app.command()(load.load)
app.command()(sync.sync)
app.command()(fetch.fetch)
app.command()(serve.serve)
app.command()(status.status)
app.command()(changes.changes)
app.command()(query.sql)
app.command()(query.show)
app.command()(search.search)
app.command()(check.check)
app.command()(export.export)
app.command()(report.report)
app.command()(network.network)
app.command()(maintain.remove)
app.command()(maintain.undo)
app.command()(maintain.rebuild)
app.command()(maintain.compact)


def main() -> None:
    tune_allocators()
    sys.unraisablehook = _end_if_out_of_memory
    terminal.route_messages()
    received = _watch_for_signals()
    code = 0
    try:
        app(prog_name="crossduck")
    except SystemExit as ending:
        code = int(ending.code or 0)
    except BaseException as error:
        # Libraries dress an interrupt up as errors of their own.
        if not received:
            failure = _explained(error)
            if failure is None:
                raise
            terminal.message(f"Error: {failure}")
            _leave(failure.exit_code)
        code = 1
    if code and received:
        terminal.message("Interrupted.")
        code = 128 + received[0]
    _leave(code)


def _explained(error: BaseException) -> CrossduckError | None:
    if isinstance(error, CrossduckError):
        return error
    return explain_lack_of_memory(error) or explain_storage_failure(error)


def _end_if_out_of_memory(lost: "sys.UnraisableHookArgs") -> None:
    """A thread that dies as it starts leaves its starter waiting for ever. A kill is safe."""
    if not isinstance(lost.exc_value, MemoryError):
        sys.__unraisablehook__(lost)
        return
    try:
        terminal.message(f"Error: {explain_lack_of_memory(lost.exc_value)}")
    finally:
        os._exit(1)


def _watch_for_signals() -> list[int]:
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    return received


def _leave(code: int) -> NoReturn:
    """After a flow all is closed and written, and unloading its libraries takes seconds."""
    if "prefect" not in sys.modules:
        sys.exit(code)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)
