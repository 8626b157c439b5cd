"""The fetch command."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from crossduck.cli import terminal
from crossduck.cli.commands.options import AcceptOption, EncodingOption, HomeOption
from crossduck.core.errors import UsageError
from crossduck.core.home import Home


def fetch(
    dois: Annotated[
        list[str] | None, typer.Argument(metavar="[DOI]...", help="DOIs, bare or as links.")
    ] = None,
    from_file: Annotated[
        Path | None,
        typer.Option(metavar="F", help="A list, table or bibliography with DOIs; - for stdin."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The list's DOI column, by heading or number. Repeatable."
        ),
    ] = None,
    cited: Annotated[
        bool, typer.Option("--cited", help="Fetch the works that the warehouse cites and lacks.")
    ] = False,
    funders: Annotated[
        bool, typer.Option("--funders", help="Fetch the Funder Registry entries that works name.")
    ] = False,
    accept: AcceptOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Load named works from the Crossref API, the works they cite, or their funders."""
    from crossduck.cli.summary import describe_counts
    from crossduck.core.settings import read_settings
    from crossduck.flows.runtime.startup import ready_to_load
    from crossduck.staging.api.reachability import require_network
    from crossduck.staging.lists.bibliographies import wanted_from_file
    from crossduck.warehouse.storage.access import require_warehouse

    place = Home.locate(home)
    dois = [doi.encode(errors="replace").decode() for doi in dois or ()]
    _check_usage(dois, from_file, column, expands=cited or funders)
    with ExitStack() as stack:
        # Whatever can be refused at once is refused before the wait for Prefect.
        if from_file:
            from_file = stack.enter_context(rereadable(from_file))
            wanted_from_file(from_file, column or (), encoding)
        elif not dois:
            require_warehouse(place)
        require_network(read_settings(place))
        with ready_to_load(place), terminal.progress_bars():
            from crossduck.flows.fetch import fetch_flow

            listed = str(from_file) if from_file else None
            result = fetch_flow(
                str(place.root), dois, listed, column, cited, funders, accept, encoding
            )
    if result.counts["records_read"] and "work" in result.outcomes:
        terminal.result(describe_counts(result.counts))
    terminal.result(result.describe())


def _check_usage(
    dois: list[str], from_file: Path | None, column: list[str] | None, *, expands: bool
) -> None:
    if not (dois or from_file or expands):
        raise UsageError("Nothing to fetch. Give DOIs, --from-file, --cited or --funders.")
    if column and not from_file:
        raise UsageError("--column picks a column of a file. Add --from-file.")
    if len(dois) == 1 and "10." not in dois[0] and os.path.isfile(dois[0]):
        raise UsageError(f"{dois[0]} is a file, not a DOI. Put --from-file before it.")


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """Finding the DOI column takes several passes, which a pipe does not allow."""
    if str(path) != "-" and not path.is_fifo():
        yield path
        return
    # The copy has no name, so that not even a kill leaves it behind.
    with tempfile.TemporaryFile() as copy:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        alias = f"/dev/fd/{copy.fileno()}"
        try:
            yield Path(alias)
        except UsageError as error:
            name = "standard input" if str(path) == "-" else str(path)
            raise UsageError(str(error).replace(alias, name)) from None
