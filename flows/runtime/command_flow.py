"""What every flow of crossduck has in common."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_ITEMS, _MOST_CHARACTERS = 20, 1000


class _Flow(Flow[Arguments, Result]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """For the server's record, which takes 512 kB at most. The flow itself gets them whole."""
        return {name: _shortened(value) for name, value in parameters.items()}


def command_flow(name: str) -> Callable[[Callable[Arguments, Result]], Flow[Arguments, Result]]:
    return lambda function: _Flow(function, name=name, persist_result=False)


def _shortened(value: object) -> object:
    if isinstance(value, list):
        more = len(value) - _MOST_ITEMS
        return [*map(_shortened, value[:_MOST_ITEMS]), *[f"and {more:,} more"] * (more > 0)]
    if value is None or isinstance(value, int | float):
        return value
    # A file's name need not be UTF-8.
    text = str(value).encode(errors="backslashreplace").decode()
    return text[:_MOST_CHARACTERS] + "..." * (len(text) > _MOST_CHARACTERS)
