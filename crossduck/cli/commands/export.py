"""Taking data away."""

from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.selection import with_selection
from crossduck.outputs.selection.request import SelectionOptions


@with_selection
def export(
    folder: Annotated[
        str,
        typer.Argument(
            metavar="DEST",
            help="A folder, or one file that ends in .csv, .xlsx, .parquet, .jsonl, .ris or .bib. "
            "Either may be at s3://bucket/.",
        ),
    ],
    *,
    selection: SelectionOptions,
    tables: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B", help="Only these tables and views. For one file: publications."
        ),
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="SQL", help="Write this query's result instead.")
    ] = None,
    since_load: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only what changed after load N, and the DOIs removed."),
    ] = None,
    partition_by: Annotated[
        str | None,
        typer.Option(metavar="published_year", help="Write a folder for each year of each table."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="parquet, csv or xlsx for tables; jsonl (Crossref's records), ris, bibtex or wos "
            "for works. Default: the suffix, else parquet.",
        ),
    ] = None,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="CSV for programs: no apostrophe before text like a formula."),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Write tables and views as files, or the works as a bibliography."""
    with terminal.progress_bars():
        result = api.export(
            folder,
            home=home,
            tables=",".join(tables) if tables else None,
            query=query,
            since_load=since_load,
            partition_by=partition_by,
            format=output,
            exact=exact,
            **selection,
        )
    terminal.result(f"Exported to {result.folder}, as of load {result.load_id}:")
    width = max(map(len, result.rows))
    for name, rows in result.rows.items():
        terminal.result(f"  {name:<{width}} {rows:>13,} {'row' if rows == 1 else 'rows'}")
