"""The command `changes`."""

from typing import Annotated

import typer

from crossduck.api import home_to_read
from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.query import Format, sql

_ROWS_FOR_PEOPLE = 200


def changes(
    since_load: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Every load after this one. Default: the last load."),
    ] = None,
    feed: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this feed, by default from its last load on."),
    ] = None,
    output: Annotated[
        Format, typer.Option("--format", help="json prints one array of objects.")
    ] = Format.TABLE,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=10**12,
            help=f"How many rows. Default: {_ROWS_FOR_PEOPLE} in a table, all in CSV and JSON.",
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Print what the last load changed, gravest first."""
    from crossduck.outputs.answers import load_changes
    from crossduck.warehouse.storage.snapshot import snapshot

    located = home_to_read(home)
    # Held throughout, so that the counts and the rows are of one state.
    with snapshot(located) as db:
        condition, loads = load_changes.chosen_changes(db, located, since_load, feed)
        if output != Format.TABLE:
            sql(load_changes.changes_query(condition, limit, for_people=False), output, home=home)
            return
        counts, limit = load_changes.count_changes(db, condition), limit or _ROWS_FOR_PEOPLE
        terminal.result(f"{loads}: {load_changes.describe_changes(counts)}.")
        if counts:
            terminal.result()
            sql(load_changes.changes_query(condition, limit, for_people=True), home=home)
    if (rest := sum(counts.values()) - limit) > 0:
        terminal.result(f"And {rest:,} more. Raise --limit, or use --format csv for all.")
