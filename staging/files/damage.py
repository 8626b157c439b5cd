"""Telling the user about damaged files, and going on without them when asked to."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from crossduck.core.messages import log
from crossduck.core.text import NAME_THE_ENCODING
from crossduck.staging.records import Damage, Decoded, Stray
from crossduck.warehouse.history.journal_entry import RawFile

_MOST_LISTED = 20


class Unread(NamedTuple):
    """What could not or need not be read, and how CSVs were, by position in the list of files."""

    damaged: list[tuple[int, Damage]]
    strays: list[tuple[int, Stray]]
    decoded: list[tuple[int, Decoded]]


def describe_damage(files: Sequence[RawFile], unread: Unread) -> list[str]:
    return [
        f"{_name(files[index], found.member)}: {found.reason}" for index, found in unread.damaged
    ]


def explain_damage(files: Sequence[RawFile], unread: Unread, next_step: str) -> str:
    lines = describe_damage(files, unread)
    if len(lines) == 1:
        return f"{lines[0].rstrip('.')}. {next_step}"
    return (
        "\n  ".join([f"{len(lines)} files cannot be read:", *_shortened(lines)]) + f"\n{next_step}"
    )


def without_damage(files: Sequence[RawFile], unread: Unread) -> list[RawFile]:
    members: dict[int, list[str]] = {}
    for index, found in unread.damaged:
        members.setdefault(index, []).append(found.member)
    return [
        replace(file, skipped_members=(*file.skipped_members, *members.get(index, ())))
        for index, file in enumerate(files)
        if "" not in members.get(index, ())
    ]


def with_encodings(files: Sequence[RawFile], unread: Unread) -> list[RawFile]:
    """The files as the journal keeps them. The user is told of each CSV that is not Unicode."""
    chosen = list(files)
    for index, (member, encoding, how) in unread.decoded:
        file = chosen[index]
        chosen[index] = replace(file, encodings=(*file.encodings, (member, encoding)))
        if how:
            name = _name(file, member)
            log.warning("%s %s. If that is wrong, %s.", name, how, NAME_THE_ENCODING)
    return chosen


def report_strays(strays: Sequence[tuple[str, str]]) -> None:
    for line in _shortened([f"{name}: {reason}" for name, reason in strays]):
        log.info("Skipped %s", line)


def stray_members(files: Sequence[RawFile], unread: Unread) -> list[tuple[str, str]]:
    return [(_name(files[index], found.member), found.reason) for index, found in unread.strays]


def _name(file: RawFile, member: str) -> str:
    return f"{file.name} ({member})" if member else file.name


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"... and {more:,} more"] if more > 0 else lines
