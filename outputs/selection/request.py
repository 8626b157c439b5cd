"""A selection as the user gave it. Importing this is cheap, and it opens no warehouse."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self, TypedDict

from crossduck.core.errors import UsageError

Names = str | Iterable[str] | None


class SelectionOptions(TypedDict, total=False):
    """The keywords that choose works. Different ones must all match; of a list, any one."""

    institution: Names
    funder: Names
    journal: Names
    author: Names
    topic: Names
    years: int | str | Iterable[int | str] | None
    where: str | None


@dataclass(frozen=True)
class Selection:
    """False when it leaves every work in."""

    institution: tuple[str, ...] = ()
    funder: tuple[str, ...] = ()
    journal: tuple[str, ...] = ()
    author: tuple[str, ...] = ()
    topic: tuple[str, ...] = ()
    years: tuple[str, ...] = ()
    where: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From the keywords of the Python API."""
        if unknown := sorted(options.keys() - {field.name for field in fields(cls)}):
            raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
        lists: dict[str, Any] = {
            name: _values(name, given)
            for name, given in options.items()
            if given is not None and name != "where"
        }
        selection = cls(**lists, where=options.get("where"))
        selection.year_spans()
        return selection

    def options(self) -> dict[str, Any]:
        """What was given, as JSON for a manifest or a flow. `of` reads it back."""
        return {
            name: list(given) if isinstance(given, tuple) else given
            for name, given in asdict(self).items()
            if given not in (None, ())
        }

    def __bool__(self) -> bool:
        return bool(self.options())

    def year_spans(self) -> list[tuple[int | None, int | None]]:
        return [_span(part) for text in self.years for part in text.split(",")]


EVERYTHING = Selection()
_SPAN = re.compile(r"([0-9]{4})?\s*(?:(-|–|—|\.\.|:|to)\s*([0-9]{4})?)?", re.IGNORECASE)


def _span(text: str) -> tuple[int | None, int | None]:
    found = _SPAN.fullmatch(text.strip())
    if not found or not (found[1] or found[3]):
        raise UsageError(
            f"--years takes a year or a span, such as 2024, 2020-2025 or 2020-; not {text!r}."
        )
    first, last = (int(year) if year else None for year in found.group(1, 3 if found[2] else 1))
    if first is not None and last is not None and first > last:
        raise UsageError(f"--years {text} ends before it starts. Write {last}-{first}.")
    return first, last


def _values(name: str, given: Any) -> tuple[str, ...]:
    if name == "years" and isinstance(given, range) and given.step == 1 and given:
        given = f"{given[0]}-{given[-1]}"
    if name == "years" and isinstance(given, tuple) and len(given) == 2:
        raise UsageError(
            f"years={given} can mean two years or a span. Write {list(given)} or "
            f'"{given[0]}-{given[1]}".'
        )
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values = tuple(dict.fromkeys(str(value).strip() for value in listed))
    # An unset shell variable or an empty list must not choose the whole warehouse.
    if not values or not all(values):
        raise UsageError(f"--{name} is empty. Give it a value, or leave it out.")
    if re.search("[\0\ud800-\udfff]", "".join(values)):
        raise UsageError(f"--{name} is not valid UTF-8 text. Check the terminal's encoding.")
    return values
