"""The check command."""

import re
from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.fetch import rereadable
from crossduck.cli.commands.options import EncodingOption, HomeOption
from crossduck.cli.commands.query import Format, print_result
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home

if TYPE_CHECKING:
    from crossduck.outputs.check.checking import Checked

_FAILED_ON_A_FINDING = 3


def check(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="BibTeX, RIS, CSL-JSON or any list that fetch reads; - for stdin."
        ),
    ],
    output: Annotated[
        Format, typer.Option("--format", help="json prints one array of objects.")
    ] = Format.TABLE,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="FINDINGS", help="Exit 3 on one of these, as in retracted,mismatch."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A table's DOI column, by heading or number."),
    ] = None,
    max_age: Annotated[
        int,
        typer.Option(
            metavar="DAYS", min=0, max=36_500, help="Ask Crossref again for older records."
        ),
    ] = 7,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use only the warehouse, and send nothing.")
    ] = False,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Find the retracted works and the wrong DOIs in a bibliography. No table changes."""
    from crossduck.outputs.check.checking import FINDINGS, check_entries
    from crossduck.staging.lists.bibliographies import read_bibliography

    fatal = set(re.findall(r"[^\s,]+", ",".join(fail_on or ()).lower().replace("-", "_")))
    if unknown := fatal - set(FINDINGS):
        raise UsageError(f"--fail-on takes {', '.join(FINDINGS)}; not {min(unknown)}.")
    with rereadable(file) as path:
        entries = read_bibliography(path, column or (), encoding).entries
    with terminal.progress_bars():
        rows = check_entries(
            Home.locate(home), entries, max_age=timedelta(days=max_age), offline=offline
        )
    _print(rows, output)
    counts = Counter(row.finding for row in rows)
    listed = ", ".join(f"{counts[name]:,} {name}" for name in FINDINGS if counts[name])
    terminal.message(f"{len(rows):,} {'entry' if len(rows) == 1 else 'entries'}: {listed}.")
    if fatal & {*counts, *(row.suggested_status for row in rows)}:
        raise typer.Exit(_FAILED_ON_A_FINDING)
    # An outage must not pass for the absence of what --fail-on guards against.
    if fatal and counts["unchecked"] and not offline:
        raise CrossduckError("Some entries could not be checked. Run the command again later.")


def _print(rows: list["Checked"], output: Format) -> None:
    import duckdb
    import pyarrow as pa

    from crossduck.warehouse.user_query import checked_query

    values = list(map(asdict, rows))
    found = pa.Table.from_pylist(values, pa.schema((name, pa.string()) for name in values[0]))
    query = "FROM found"
    if output == Format.TABLE:
        # For people: no NULL, and no empty column.
        filled = "|".join(name for name in found.column_names if any(found[name].to_pylist()))
        query = f"SELECT coalesce(COLUMNS('^({filled})$'), '') FROM found"
    with duckdb.connect() as db:
        db.register("found", found)
        print_result(db, checked_query(db, query), output)
