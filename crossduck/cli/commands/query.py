"""Looking at the data: sql and show."""

import os
import shutil
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from crossduck.api import home_to_read
from crossduck.cli.commands.options import HomeOption
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.messages import printable
from crossduck.core.text import as_text

if TYPE_CHECKING:
    import duckdb

    from crossduck.warehouse.user_query import UserQuery


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def sql(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="One query, or - to read it from standard input.")
    ],
    output: Annotated[
        Format, typer.Option("--format", help="json prints one array of objects.")
    ] = Format.TABLE,
    exact: Annotated[
        bool,
        typer.Option(
            "--exact",
            help="CSV for programs: put no apostrophe before text that a spreadsheet would "
            "take for a formula.",
        ),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Run a read-only query and print its result."""
    from crossduck.warehouse.storage.snapshot import snapshot
    from crossduck.warehouse.user_query import checked_query

    if exact and output != Format.CSV:
        raise UsageError("--exact applies only to CSV. Add --format csv, or leave it out.")
    if query == "-":
        query = as_text(sys.stdin.buffer.read(), "The query")
    with snapshot(home_to_read(home)) as db:
        print_result(db, checked_query(db, query), output, exact=exact)


def print_result(
    db: "duckdb.DuckDBPyConnection", checked: "UserQuery", output: Format, *, exact: bool = False
) -> None:
    from crossduck.outputs.answers import result_formats

    is_terminal = sys.stdout.isatty()
    if output == Format.JSON:
        _stream(result_formats.json_text(db, checked))
    elif output == Format.CSV:
        text = result_formats.csv_text(db, checked, exact=exact)
        _stream(map(printable, text) if is_terminal else text)
    else:
        width = shutil.get_terminal_size().columns if is_terminal else None
        _stream(result_formats.table_text(db, checked, width))


def show(
    doi: Annotated[
        str, typer.Argument(metavar="DOI", help="In any case, with or without doi: or a URL.")
    ],
    home: HomeOption = None,
) -> None:
    """Print one work, with its child rows, retraction status and source."""
    from crossduck.outputs.answers.work_record import find_work
    from crossduck.outputs.answers.work_text import doi_readings, work_lines
    from crossduck.warehouse.storage.snapshot import snapshot

    readings = doi_readings(doi)
    with snapshot(home_to_read(home)) as db:
        record = find_work(db, readings)
    _stream(["\n".join(work_lines(record)) + "\n"])


def _stream(pieces: Iterable[str]) -> None:
    """Always UTF-8: a file must not depend on the locale that wrote it."""
    try:
        for piece in pieces:
            sys.stdout.buffer.write(piece.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more on exit, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise CrossduckError(
                f"The output is incomplete: {error.strerror}. Send it somewhere else."
            ) from None
