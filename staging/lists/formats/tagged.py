"""Exports with one tagged field a line: RIS, PubMed, Web of Science and EndNote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from rispy import RisParser

from crossduck.staging.lists.doi_spellings import begins_with_doi
from crossduck.staging.lists.entry import ListEntry, entry_of_fields


@dataclass(frozen=True)
class Dialect:
    # What gives a file of this kind away.
    start: re.Pattern[str]
    # The tag that an entry begins with.
    opening: str
    # A line's tag and value.
    line: re.Pattern[str]
    # For each field, the tags that may hold it, best first.
    tags: dict[str, str]

    def tags_of(self, *fields: str) -> list[str]:
        return [tag for field in fields for tag in self.tags.get(field, "").split()]


def _dialect(start: str, opening: str, line: str, **tags: str) -> Dialect:
    return Dialect(re.compile(start, re.MULTILINE), opening, re.compile(line), tags)


DIALECTS = (
    _dialect(
        # Some programs write no TY.
        r"^[ \t]*+(?:TY\s{1,3}[-–]\s|(?:AU|A1|TI|T1|DO)  - (?=(?:.*\n){1,200}?[ \t]*+ER\s{1,3}-))",
        "TY",
        r"\s*+([A-Z][A-Z0-9])(?:  -|\s{1,3}[-–](?:\s|$))(.*)",
        doi="DO DI",
        # Where older exports of EBSCO and Ovid keep it.
        maybe_doi="L3 M3",
        url="UR LK",
        file="L1 L2",
        note="N1 M2",
        key="ID",
        title="TI T1 CT",
        authors="AU A1",
        year="PY Y1 DA",
        volume="VL",
        pages="SP",
        journal="T2 JO JF JA J2 BT",
    ),
    _dialect(
        r"^[ \t]*+PMID\s?[-–]\s*+\d.*\n\s*+[A-Z]{2,4}\s*+[-–]",
        "PMID",
        r" {0,3}(?=[A-Z ]{2,4}[-–])([A-Z]{2,4}) *+[-–](.*)",
        marked_doi="AID LID",
        key="PMID",
        title="TI BTI",
        authors="FAU AU CN",
        year="DP",
        volume="VI",
        pages="PG",
        journal="JT TA",
    ),
    _dialect(
        r"^PT [A-Z][ \t]*+\n++[A-Z][A-Z0-9] ",
        "PT",
        r"([A-Z][A-Z0-9])(?:\s|$)(.*)",
        doi="DI",
        key="UT",
        title="TI",
        authors="AU CA",
        year="PY",
        volume="VL",
        pages="BP",
        journal="SO",
    ),
    _dialect(
        r"^%0 \w",
        "%0",
        r"(%\S)(?:\s|$)(.*)",
        doi="%R",
        url="%U",
        key="%F",
        title="%T",
        authors="%A",
        year="%D",
        volume="%V",
        pages="%P",
        journal="%J %B",
        note="%Z",
    ),
)


def read_tagged(text: str, dialect: Dialect) -> Iterator[ListEntry]:
    parser = _Parser(dialect)
    for number, lines in _stretches(text.split("\n"), dialect):
        [record] = parser.parse_lines(iter([parser.START_TAG, *lines, parser.END_TAG]))
        if len(record) > 1:
            yield _entry(f"line {number}", record, dialect)


class _Parser(RisParser):  # type: ignore[misc]
    # No line of a file can be taken for these.
    START_TAG, END_TAG = "\nstart", "\nend"

    def __init__(self, dialect: Dialect) -> None:
        self._line = dialect.line
        super().__init__(
            mapping={tag: tag for tag in (self.START_TAG, *dialect.tags_of(*dialect.tags))},
            list_tags=dialect.tags_of("authors", "url", "file", "note", "marked_doi", "maybe_doi"),
            delimiter_tags_mapping={},
            skip_unknown_tags=True,
        )

    def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
        if line in (self.START_TAG, self.END_TAG):
            return line, ""
        found = self._line.fullmatch(line)
        return (found[1], found[2].strip()) if found else (None, line.strip())


def _stretches(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Cut at opening lines and after closing ones, so that no entry is lost if one is missing."""
    cuts = {0, len(lines)}
    for index, line in enumerate(lines):
        if found := dialect.line.fullmatch(line):
            cuts |= {dialect.opening: {index}, "ER": {index + 1}}.get(found[1], set())
    for start, end in pairwise(sorted(cuts)):
        yield start + 1, lines[start:end]


def _entry(place: str, record: dict[str, str | list[str]], dialect: Dialect) -> ListEntry:
    def values(field: str) -> list[str]:
        found = [record[tag] for tag in dialect.tags_of(field) if tag in record]
        listed = ([each] if isinstance(each, str) else each for each in found)
        return [value.strip() for each in listed for value in each if value.strip()]

    marked = re.findall(r"(?<!\S)(\S++) ++\[doi\]", " ".join(values("marked_doi")))
    dois = [*values("doi"), *marked, *filter(begins_with_doi, values("maybe_doi"))]
    return entry_of_fields(place, lambda field: dois if field == "doi" else values(field))
