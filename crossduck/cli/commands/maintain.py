"""crossduck remove, undo, rebuild and compact."""

import signal
import sys
from typing import Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import HomeOption, YesOption
from crossduck.cli.summary import describe_counts, describe_size
from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.messages import counted


def remove(
    where: Annotated[str, typer.Option(metavar="SQL", help="A condition on works.")],
    yes: YesOption = False,
    home: HomeOption = None,
) -> None:
    """Drop the matching works with all their child rows."""
    from crossduck.flows.remove import remove as remove_works

    def confirm(works: int, examples: list[str]) -> None:
        listed = "".join(f"\n  {example}" for example in examples)
        more = "\n  ..." if works > len(examples) else ""
        _ask(
            f"This removes {counted(works, 'work')} and their child rows:{listed}{more}\n"
            "The removal names these works, not the condition. They stay removed if an undo "
            "makes them stop matching, and works that match later are not removed.",
            yes,
        )

    done = remove_works(Home.locate(home), where, confirm)
    if done is None:
        terminal.result("No work matches; nothing was removed.")
    else:
        terminal.result(f"Load {done.load_id}: {describe_counts(done.counts)}.")


def undo(
    load_id: Annotated[int, typer.Argument(help="The load or removal to take back.")],
    yes: YesOption = False,
    home: HomeOption = None,
) -> None:
    """Take back a load: drop what it brought and restore what it replaced."""
    from crossduck.flows.runtime.startup import ready_to_load
    from crossduck.warehouse.history.journal import pending_ids, read_entries
    from crossduck.warehouse.replays.undoable import require_undoable
    from crossduck.warehouse.storage.access import require_warehouse

    located = Home.locate(home)
    require_warehouse(located)
    # What a crash left pending may not have happened; the flow finds out and checks again.
    doubtful = set(pending_ids(located)) - {load_id}
    entries = [each for each in read_entries(located) if each.load_id not in doubtful]
    entry = require_undoable(entries, load_id)
    names = [file.name for file in entry.request.files]
    inputs = f" of {names[0]}{' and others' if names[1:] else ''}" if names else ""
    _ask(
        f"This takes back load {load_id} ({entry.request.command}{inputs}, "
        f"{entry.started_at:%Y-%m-%d %H:%M} UTC): {describe_counts(entry.counts)}.\n"
        "The tables become what they would be without it. Later loads stay.",
        yes,
    )
    with terminal.progress_bars(), ready_to_load(located):
        from crossduck.flows.undo import undo_flow

        done = undo_flow(str(located.root), load_id)
    terminal.result(f"Load {done.load_id} undid load {load_id}: {describe_counts(done.counts)}.")


def rebuild(home: HomeOption = None) -> None:
    """Make the tables again from raw/, even when the database file is gone."""
    from crossduck.flows.runtime.startup import ready_to_load

    located = Home.locate(home)
    if not located.journal.is_dir():
        raise CrossduckError(f"There is no journal in {located.raw} to rebuild from. Check --home.")
    with terminal.progress_bars(), ready_to_load(located, rebuilding=True):
        from crossduck.flows.rebuild import rebuild_flow

        works = rebuild_flow(str(located.root))
    terminal.result(f"Rebuilt {counted(works, 'work')} from {located.raw}.")


def compact(yes: YesOption = False, home: HomeOption = None) -> None:
    """Shrink raw/ and the database to what is in use. Earlier loads cannot be undone then."""
    from crossduck.flows.compact import compact as compact_raw
    from crossduck.warehouse.storage.access import require_warehouse

    located = Home.locate(home)
    require_warehouse(located)
    _ask(
        "This deletes from raw/ every record that no table uses: replaced, removed, filtered and "
        "quarantined ones, and the input of blocked loads.\n"
        "Rebuilding will still work. Undoing the loads so far will not.",
        yes,
    )
    with terminal.progress_bars():
        before, after = compact_raw(located)
    terminal.result(f"raw/ went from {describe_size(before)} to {describe_size(after)}.")


def _ask(plan: str, yes: bool) -> None:
    terminal.message(plan)
    if yes:
        return
    # Importing polars makes blocked reads resume after Ctrl-C.
    signal.siginterrupt(signal.SIGINT, True)
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        terminal.message("")
    if answer.strip().lower() not in ("y", "yes"):
        raise CrossduckError("Nothing was changed. Answer y, or pass --yes.")
