"""The flags that choose works, for every command that takes a selection."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_REPEATABLE = {
    "institution": ("NAME|ROR", "Works with an author there or at a sub-unit."),
    "funder": ("NAME|ID", "Works that it or a sub-unit funded."),
    "journal": ("TITLE|ISSN", "Works in that journal."),
    "author": ("NAME|ORCID", "Works by that author. A name can be several people."),
    "topic": ("WORDS", 'Works with all the words. "A phrase", AND, OR and NOT work.'),
    "years": ("2020-2025", "Works published then: a year, or a span that may be open."),
}
_FLAGS = {
    **{
        name: Annotated[list[str] | None, typer.Option(metavar=metavar, help=f"{text} Repeatable.")]
        for name, (metavar, text) in _REPEATABLE.items()
    },
    "where": Annotated[
        str | None, typer.Option(metavar="SQL", help="Works that match a condition on works.")
    ],
}


def with_selection(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the flags in place of the command's keyword parameter `selection`.

    That receives the flags that were given, as SelectionOptions: pass them on with `**selection`.
    """

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name, None)) is not None}
        command(**arguments, selection=given)

    parameters = []
    for each in inspect.signature(command).parameters.values():
        if each.name != "selection":
            parameters.append(each)
            continue
        parameters += [
            each.replace(name=name, annotation=flag, default=None) for name, flag in _FLAGS.items()
        ]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags
