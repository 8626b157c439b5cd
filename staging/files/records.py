"""What reading a raw file yields."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple


class Record(NamedTuple):
    """One record, and where in its file it stands."""

    # The name of its kind of input, or "unreadable".
    kind: str
    # One JSON object in UTF-8 without a line break; for "unreadable", the bytes as found.
    text: bytes
    # The path inside an archive, unique within it; "" for a file that is no archive.
    member: str
    # Counts from 1, rises within the member and never repeats there: the line in JSON lines
    # of works, otherwise the item.
    number: int
    # Why the record is unreadable.
    reason: str | None = None


class Run(NamedTuple):
    """Records on lines that follow each other, handed on together to spare the work per record."""

    # The lines, each with its line feed.
    text: bytes
    sizes: list[int]
    member: str
    # That of the first record.
    number: int
    kind: str
    # What the reader decoded of each.
    outlines: Sequence[Any] = ()

    def records(self, numbers: Iterable[int] | None = None) -> Iterator[Record]:
        bounds = [0, *accumulate(self.sizes)]
        for number in numbers or range(self.number, self.number + len(self.sizes)):
            start, end = bounds[number - self.number : number - self.number + 2]
            yield Record(self.kind, self.text[start : end - 1], self.member, number)


def each_record(found: Record | Run, numbers: Iterable[int] | None = None) -> Iterator[Record]:
    return found.records(numbers) if isinstance(found, Run) else iter((found,))


class Stray(NamedTuple):
    """A file or archive member that is plainly no data, such as a README."""

    member: str
    reason: str


class Decoded(NamedTuple):
    """The encoding in which a CSV is read. It comes before the records."""

    member: str
    encoding: str
    # For the user, when it is not Unicode.
    how: str | None


class Damage(NamedTuple):
    """A file or member that cannot be read whole. Records already read from it do not count."""

    # "" when the whole file is lost, as with a cut-off archive.
    member: str
    reason: str
