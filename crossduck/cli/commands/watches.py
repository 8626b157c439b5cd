"""The commands `watch add`, `watch list`, `watch show` and `watch remove`."""

from typing import TYPE_CHECKING, Annotated

import typer

from crossduck.api import home_to_read
from crossduck.cli import terminal
from crossduck.cli.commands import query as query_commands
from crossduck.cli.commands.feeds import labelled
from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.query import Format
from crossduck.core.home import Home

if TYPE_CHECKING:
    from crossduck.core.settings import Settings

app = typer.Typer(
    help="Be told of the new rows of a query.", no_args_is_help=True, rich_markup_mode=None
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The watch's name.")]


@app.command("add")
def add(
    name: Name,
    query: Annotated[str, typer.Option(metavar="SQL", help="One read-only query.")],
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            help="An Apprise address. ${NAME} in it is read from the environment when a message "
            "is sent. Repeatable. Default: the setting `notify`.",
        ),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Add a watch to crossduck.toml. The rows that its query gives now are not sent."""
    from crossduck.core.settings import Watch
    from crossduck.outputs.notify.watches import add_watch

    addresses = notify[0] if notify and len(notify) == 1 else notify
    add_watch(home_to_read(home), name, Watch(query, addresses))
    terminal.result(f"Added watch {name}. After each load, its new rows are sent.")


@app.command("list")
def list_watches(home: HomeOption = None) -> None:
    """Show each watch and how it stands."""
    from crossduck.core.settings import read_settings

    place = Home.locate(home)
    if described := describe_watches(place, read_settings(place))[0]:
        terminal.result("\n\n".join(described))
    else:
        terminal.message("There are no watches. Add one with `crossduck watch add`.")


@app.command("show")
def show(
    name: Name,
    message: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Its number. Default: the latest.")
    ] = None,
    output: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Print all the rows of one of a watch's messages."""
    from crossduck.outputs.notify.watches import rows_of_message
    from crossduck.warehouse.merge.shard_files import read_parquet

    rows = read_parquet([rows_of_message(Home.locate(home), name, message)])
    query_commands.sql(f"FROM {rows}", output=output, home=home)


@app.command("remove")
def remove(name: Name, home: HomeOption = None) -> None:
    """Remove a watch, and any messages that it has yet to send."""
    from crossduck.outputs.notify.watches import remove_watch

    remove_watch(Home.locate(home), name)
    terminal.result(f"Removed watch {name}.")


def describe_watches(home: Home, settings: "Settings") -> tuple[list[str], bool]:
    """A paragraph for each, and whether any needs attention."""
    from crossduck.outputs.notify.sending import masked
    from crossduck.outputs.notify.watch_state import read_state

    described, has_problem = [], False
    for name, watch in settings.watches.items():
        state = read_state(home, name)
        waiting = len(state.outbox)
        has_problem |= bool(state.problems)
        lines = {
            "query": watch.query.strip(),
            "notify": masked(watch.notify or settings.notify) or "nowhere",
            "checked": f"{state.checked_at:%Y-%m-%d %H:%M} UTC" if state.checked_at else "never",
            "messages": f"{state.messages - waiting:,} sent, {waiting:,} waiting",
            "PROBLEM": "\n".join(state.problems),
        }
        described.append(labelled(f"Watch {name}", lines))
    return described, has_problem
