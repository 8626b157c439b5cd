"""The command `sync`."""

from typing import TYPE_CHECKING, Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import AcceptOption, HomeOption

if TYPE_CHECKING:
    from crossduck.core.results import FeedResult


def sync(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: every feed.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="List the whole feed again, to find works that left it.")
    ] = False,
    accept: AcceptOption = None,
    home: HomeOption = None,
) -> None:
    """Bring feeds up to date from the Crossref API."""
    from crossduck import api
    from crossduck.core.results import SyncFailedError

    try:
        with terminal.progress_bars():
            results = api.sync(names, home=home, full=full, accept=accept or [])
    except SyncFailedError as error:
        _print(error.results, full)
        raise
    _print(results, full)


def _print(results: "list[FeedResult]", full: bool) -> None:
    from crossduck.cli.summary import describe_counts

    for result in results:
        if result.outcome != "succeeded" and not result.load_ids:
            continue
        state = "is up to date" if result.outcome == "succeeded" else "is partly synced"
        state += " but for its gaps" if result.gaps and result.outcome == "succeeded" else ""
        terminal.result(
            f"Feed {result.feed} {state}: "
            f"expected {result.expected:,}, received {result.received:,}."
        )
        if result.counts.get("records_read"):
            terminal.result(describe_counts(result.counts))
        for line in (*result.retractions, *result.gaps):
            terminal.result(line)
        if full:
            terminal.result(f"Works that left the feed: {result.works_dropped:,}.")
        if result.exported_to:
            terminal.result(f"Exported to {result.exported_to}.")
