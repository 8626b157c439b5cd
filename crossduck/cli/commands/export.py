"""Taking data away."""

from typing import Annotated

import typer

from crossduck import api
from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption


def export(
    folder: Annotated[
        str,
        typer.Argument(
            metavar="DEST",
            help="A new or empty folder or s3://bucket/prefix, an earlier export, or FILE.xlsx.",
        ),
    ],
    where: Annotated[
        str | None,
        typer.Option(metavar="SQL", help="Only the works that match, with all their child rows."),
    ] = None,
    tables: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these tables and views.")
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
            metavar="parquet|csv|xlsx|jsonl",
            help="jsonl writes Crossref's own records. Default: parquet.",
        ),
    ] = None,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="CSV for programs: no apostrophe before text like a formula."),
    ] = False,
    home: HomeOption = None,
) -> None:
    """Write tables and views as files, with a manifest."""
    with terminal.progress_bars():
        result = api.export(
            folder,
            home=home,
            where=where,
            tables=",".join(tables) if tables else None,
            query=query,
            since_load=since_load,
            partition_by=partition_by,
            format=output,
            exact=exact,
        )
    terminal.result(f"Exported to {result.folder}, as of load {result.load_id}:")
    width = max(map(len, result.rows))
    for name, rows in result.rows.items():
        terminal.result(f"  {name:<{width}} {rows:>13,} {'row' if rows == 1 else 'rows'}")
