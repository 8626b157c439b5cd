"""What reading a raw file yields."""

from collections.abc import Iterator
from typing import Any, NamedTuple

UNREADABLE = "unreadable"
# What a record takes in memory beside its text.
RECORD_OVERHEAD_BYTES = 512


class Record(NamedTuple):
    """One record, and where in its file it stands."""

    # The name of its kind of input, or UNREADABLE.
    kind: str
    # One JSON object in UTF-8 without a line break; for UNREADABLE, the bytes as found.
    text: bytes
    # The path inside an archive, unique within it; "" for a file that is no archive.
    member: str
    # Counts from 1, rises within the member and never repeats there: the line in JSON lines
    # of works, otherwise the item.
    number: int
    # Why the record is unreadable.
    reason: str | None = None


class Block(NamedTuple):
    """Works on lines that follow each other, handed on together to spare the work per record."""

    kind: str
    texts: list[memoryview]
    member: str
    # That of the first record.
    number: int
    # Each split into its top-level fields.
    fields: list[Any]


def each_record(found: Record | Block) -> Iterator[Record]:
    if isinstance(found, Record):
        yield found
    else:
        for number, text in enumerate(found.texts, found.number):
            yield Record(found.kind, bytes(text), found.member, number)


def weight(found: Record | Block) -> int:
    if isinstance(found, Record):
        return len(found.text) + RECORD_OVERHEAD_BYTES
    return sum(map(len, found.texts)) + len(found.texts) * RECORD_OVERHEAD_BYTES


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


# What is found beside records.
Remark = Stray | Decoded | Damage
