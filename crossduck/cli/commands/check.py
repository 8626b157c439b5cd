"""The check command."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import EncodingOption, HomeOption
from crossduck.cli.commands.query import Format, print_result
from crossduck.core.check_results import FAILURES, CheckedEntry
from crossduck.core.errors import UsageError
from crossduck.staging.lists.pipes import rereadable

_FAILED_ON_A_FINDING = 3
_SHOWN = (
    "entry",
    "doi",
    "finding",
    "text",
    "status",
    "search",
    "suggested_doi",
    "suggested_status",
    "detail",
)


def check(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A manuscript, or any list that fetch reads; - for stdin."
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
        int | None,
        typer.Option(
            metavar="DAYS",
            min=0,
            max=36_500,
            help="Take the warehouse's copy of a work, if it is this recent, and do not ask.",
        ),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use only the warehouse, and send nothing.")
    ] = False,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Find the retracted works and the wrong DOIs in a bibliography. No table changes."""
    fatal = set(re.findall(r"[^\s,]+", ",".join(fail_on or ()).lower().replace("-", "_")))
    if unknown := fatal - set(FAILURES):
        raise UsageError(f"--fail-on takes {', '.join(FAILURES)}; not {min(unknown)}.")
    with rereadable(file) as path, terminal.progress_bars():
        result = api.check(
            path,
            home=home,
            columns=column or (),
            max_age=max_age,
            offline=offline,
            encoding=encoding,
        )
    _print(result.entries, output)
    terminal.message(result.describe())
    if result.having(*fatal):
        raise typer.Exit(_FAILED_ON_A_FINDING)
    if fatal:
        result.require_complete()


def _print(rows: list[CheckedEntry], output: Format) -> None:
    import duckdb
    import pyarrow as pa

    from crossduck.warehouse.user_query import checked_query

    values = list(map(asdict, rows))
    found = pa.Table.from_pylist(values, pa.schema((name, pa.string()) for name in values[0]))
    with duckdb.connect() as db:
        db.register("found", found)
        print_result(db, checked_query(db, _query(rows, output)), output)


def _query(rows: list[CheckedEntry], output: Format) -> str:
    """For people: no NULL, and no column that says nothing."""
    if output != Format.TABLE:
        return "FROM found"
    shown = {name: any(getattr(row, name) for row in rows) for name in _SHOWN}
    shown["status"] = any(row.status not in (None, row.finding) for row in rows)
    shown["search"] = any(row.finding in ("no_doi", "not_found", "mismatch") for row in rows)
    columns = (f"coalesce({name}, '') AS {name}" for name in _SHOWN if shown[name])
    return f"SELECT {', '.join(columns)} FROM found"
