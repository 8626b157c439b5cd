"""Finding works by their words."""

from typing import Annotated

import typer

from crossduck.cli.commands.options import HomeOption
from crossduck.cli.commands.query import Format, sql
from crossduck.core.errors import UsageError


def search(
    words: Annotated[
        list[str],
        typer.Argument(metavar="WORDS", help='Any may occur. "A phrase", AND, OR and NOT work.'),
    ],
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**9, help="How many works to print.")
    ] = 20,
    output: Annotated[
        Format, typer.Option("--format", help="json prints one array of objects.")
    ] = Format.TABLE,
    home: HomeOption = None,
) -> None:
    """Print the works whose title and abstract fit some words best."""
    from crossduck.outputs.answers.best_matches import best_matches_query

    text = " ".join(words)
    if not any(map(str.isalnum, text)):
        raise UsageError("There is no word to search for. Give some, such as: coral bleaching")
    sql(best_matches_query(text, limit), output=output, home=home)
