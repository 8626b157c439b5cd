"""A document as lines, whatever kind of file it came from."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from crossduck.staging.lists.doi_spellings import holds_doi
from crossduck.staging.lists.links import without_links
from crossduck.staging.lists.running_text.wording import is_dated

_PAGE_NUMBER = re.compile(r"(?i)page \d+( of \d+)?|- \d+ -")
_RULE = re.compile(r"[-=_*~]{3,}|:::.*")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*\n(?:.*\n){0,200}?(?:---|\.\.\.)\n")
_LINE_NUMBER = re.compile(r"(\d{1,5})(?: |$)")
# Markdown's emphasis, and its escapes of what begins a list.
_MARKDOWN = re.compile(r"(?<![^\s(\"“])[*_]{1,3}(?=\w)|(?<=[\w.,?):])[*_]{1,3}(?![^\s.,;:(])")
_ENTITY = re.compile(r"&#?\w{2,8};")
_ESCAPE = re.compile(r"\\(?=[\[\].)])")


@dataclass(frozen=True)
class Line:
    # Such as "line 3".
    place: str
    text: str
    indent: int = 0
    # It follows an empty line, or begins a paragraph in Word.
    opens_paragraph: bool = False
    is_heading: bool = False


def lines_of_text(text: str) -> list[Line]:
    """Plain text or Markdown."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    return list(_lines(_without_line_numbers(text.split("\n"))))


def _lines(written: list[str]) -> Iterator[Line]:
    is_after_gap = False
    for number, line in enumerate(written, 1):
        text = " ".join(line.split())
        if len(text) > 1 and text[0] == text[-1] == '"':
            # A spreadsheet's only column.
            text = text[1:-1].replace('""', '"').strip()
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), without_links(text))
        text = _ESCAPE.sub("", _MARKDOWN.sub("", text)).removeprefix("> ")
        if not text.strip(',;|" ') or _RULE.fullmatch(text) or _PAGE_NUMBER.fullmatch(text):
            is_after_gap = True
            continue
        found = Line(f"line {number}", " ".join(text.split()), len(line) - len(line.lstrip()))
        is_heading = re.match(r"#+(?!\d)|\\(sub)*(section|chapter)\b", text) is not None
        yield replace(found, opens_paragraph=is_after_gap, is_heading=is_heading)
        is_after_gap = False


def _without_line_numbers(lines: list[str]) -> list[str]:
    """A manuscript under review has one on every line. A list's own numbers begin whole entries."""
    filled = [line.strip() for line in lines if line.strip()]
    numbers = [int(found[1]) for line in filled if (found := _LINE_NUMBER.match(line))]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    if steps < max(0.8 * len(filled), 4) or sum(map(is_dated, filled)) > 0.8 * len(filled):
        return lines
    return [re.sub(r"^\s*+\d{1,5}(?:\s|$)", "", line) for line in lines]


def joined(lines: Sequence[Line]) -> str:
    """A word that was broken at a line's end is left as "bro- ken", as a DOI may be."""
    return " ".join(line.text for line in lines)


def with_link(text: str, addresses: list[str]) -> str:
    """A DOI that is only behind a link, such as "[CrossRef]", is written out."""
    linked = [] if holds_doi(text) else [each for each in addresses if holds_doi(each)]
    return " ".join([text, *linked]).strip()
