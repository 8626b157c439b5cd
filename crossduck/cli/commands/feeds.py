"""The commands `feed add`, `feed list` and `feed remove`. None of them needs the network."""

from collections.abc import Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption
from crossduck.core.home import Home

if TYPE_CHECKING:
    from crossduck.outputs.answers.feed_status import FeedStatus

app = typer.Typer(help="Say what to keep current.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The feed's name.")]


@app.command("add")
def add(
    name: Name,
    filters: Annotated[
        list[str] | None,
        typer.Option(
            "--filter", metavar="F", help="A Crossref filter, such as issn:1386-7857. Repeatable."
        ),
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="Q", help="A Crossref text query.")] = None,
    field_queries: Annotated[
        list[str] | None,
        typer.Option(
            "--field-query",
            metavar="FIELD:WORDS",
            help="A Crossref query of one field, such as affiliation:Uppsala. Repeatable.",
        ),
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(metavar="SQL", help="Keep only the works that match, as `load --where` does."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE",
            help="Only works that Crossref indexed from this date on. For the date of "
            "publication, use --filter from-pub-date:DATE.",
        ),
    ] = None,
    cron: Annotated[
        str | None, typer.Option(metavar="EXPR", help="When `serve` syncs it, in UTC.")
    ] = None,
    export: Annotated[
        str | None,
        typer.Option(
            metavar="DEST",
            help="A folder or s3://bucket/prefix to export to after each successful sync. "
            "A relative path starts at the home.",
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Add a feed to crossduck.toml."""
    from crossduck.core.settings import Feed
    from crossduck.flows.scheduling.cron import next_due
    from crossduck.outputs.export.destination import locate
    from crossduck.staging.feeds.feed_file import add_feed

    if cron:
        next_due(cron, datetime.now(UTC))
    place = Home.locate(home)
    feed = Feed(",".join(filters or []), query, since, cron, export, field_queries or [], where)
    destination = export and locate(export, place.root)
    add_feed(place, name, feed)
    terminal.result(f"Added feed {name}. `crossduck sync {name}` downloads it.")
    if export:
        terminal.result(f"Its export goes to {destination}.")


@app.command("list")
def list_feeds(home: HomeOption = None) -> None:
    """Show each feed and how it stands."""
    from crossduck.core.settings import read_settings
    from crossduck.flows.scheduling.cron import next_due
    from crossduck.outputs.answers.feed_status import feed_statuses
    from crossduck.warehouse.storage.access import reading

    place = Home.locate(home)
    settings = read_settings(place)
    if not settings.feeds:
        terminal.message("There are no feeds. Add one with `crossduck feed add`.")
        return
    with reading(place) if place.database.exists() else nullcontext() as db:
        statuses = feed_statuses(place, settings, db, next_due)
    terminal.result("\n\n".join(map(describe_feed, statuses)))


@app.command("remove")
def remove(name: Name, home: HomeOption = None) -> None:
    """Stop keeping a feed current. Its works stay."""
    from crossduck.staging.feeds.feed_file import remove_feed

    remove_feed(Home.locate(home), name)
    terminal.result(f"Removed feed {name}. Its works stay, and feed_works still names them.")


def describe_feed(status: "FeedStatus") -> str:
    feed = status.feed
    last_run = "never"
    if status.last_run_at:
        last_run = f"{status.last_run_at:%Y-%m-%d %H:%M} UTC, {status.outcome}"
    if status.expected is not None and status.received is not None:
        last_run += f"; expected {status.expected:,}, received {status.received:,}"
    lines = {
        **{key: getattr(feed, key) for key in feed.__struct_fields__ if key != "fault"},
        "field_query": "\n".join(feed.field_query),
        "works": f"{status.works:,}",
        "checkpoint": f"{status.checkpoint:%Y-%m-%d %H:%M:%S} UTC" if status.checkpoint else "none",
        "last sync": last_run,
        "gaps": "\n".join(status.gaps),
        "PROBLEM": status.problem,
    }
    return labelled(f"Feed {status.name}", lines)


def labelled(heading: str, lines: Mapping[str, str | None]) -> str:
    rows = [
        f"  {key:<11} {text}".replace("\n", "\n" + " " * 14) for key, text in lines.items() if text
    ]
    return "\n".join([heading, *rows])
