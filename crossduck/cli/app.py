"""The command line: its commands, and how a failure becomes one message and an exit code."""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from crossduck.cli import terminal
from crossduck.cli.commands import (
    export,
    feeds,
    fetch,
    load,
    maintain,
    query,
    search,
    serve,
    status,
    sync,
)
from crossduck.cli.commands.options import HomeOption
from crossduck.core.errors import CrossduckError, explain_storage_failure

_INTERRUPTED = 130
# Arrow and polars hand memory back within a second, and the next shard faults it all in again.
_ALLOCATORS = {
    "MIMALLOC_PURGE_DELAY": "5000",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000,muzzy_decay_ms:0,oversize_threshold:0,"
    f"narenas:{max(1, (os.cpu_count() or 1) // 2)}",
    **({"POLARS_THP": "1"} if sys.platform == "linux" else {}),
}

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
app.command()(load.load)
app.command()(sync.sync)
app.command()(fetch.fetch)
app.command()(serve.serve)
app.command()(status.status)
app.command()(query.sql)
app.command()(query.show)
app.command()(search.search)
app.command()(export.export)
app.command()(export.report)
app.command()(maintain.remove)
app.command()(maintain.undo)
app.command()(maintain.rebuild)
app.command()(maintain.compact)


def main() -> None:
    os.environ.update(_ALLOCATORS | os.environ)
    terminal.route_messages()
    interrupted = _watch_for_ctrl_c()
    code = 0
    try:
        app(prog_name="crossduck")
    except SystemExit as ending:
        code = int(ending.code or 0)
    except BaseException as error:
        # Libraries dress an interrupt up as errors of their own.
        if not interrupted.is_set():
            failure = error if isinstance(error, CrossduckError) else explain_storage_failure(error)
            if failure is None:
                raise
            terminal.message(f"Error: {failure}")
            _leave(failure.exit_code)
        code = _INTERRUPTED
    if code and interrupted.is_set():
        terminal.message("Interrupted.")
        code = _INTERRUPTED
    _leave(code)


def _watch_for_ctrl_c() -> threading.Event:
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    return interrupted


def _leave(code: int) -> NoReturn:
    """After a flow all is closed and written, and unloading its libraries takes seconds."""
    if "prefect" not in sys.modules:
        sys.exit(code)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)
