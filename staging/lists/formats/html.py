"""A web page as lines, as a word processor or a journal's site saves it."""

import re
from html.parser import HTMLParser
from itertools import count
from typing import Any

from crossduck.staging.lists.running_text.lines import Line, with_link

START = re.compile(
    r"\A\s*+(?:<[?!][^>]*+>\s*+)*+<(?:html|head|body|meta|title|div|p|[ou]l|h[1-6]|table|dl)[\s>]",
    re.IGNORECASE,
)

_HEADING = re.compile("h[1-6]")
_BLOCK = re.compile("p|div|li|[oud]l|d[td]|tr|table|section|blockquote|pre|h[1-6]")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNCLOSED = re.compile(r"<(?![^<>]*+>)")
_UNSEEN = ("script", "style", "title")


def read_html(text: str) -> list[Line]:
    page = _Page()
    # The parser would search the rest of the page for each one's end.
    page.feed(_UNCLOSED.sub("&lt;", _COMMENT.sub("", text)))
    page.close()
    page.end_line(opens_paragraph=True)
    return page.lines


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._parts: list[str] = []
        self._links: list[str] = []
        # For each open list, its numbers; None for bullets.
        self._numbers: list[count[int] | None] = []
        self._label = self._block = ""
        self._opens_paragraph, self._is_unseen = True, False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        values = dict(attrs)
        self._is_unseen = tag in _UNSEEN
        if tag == "br" or _BLOCK.fullmatch(tag):
            self.end_line(opens_paragraph=tag != "br")
            self._block = tag
        if tag in ("ol", "ul"):
            start = re.fullmatch(r"\d{1,4}", values.get("start") or "")
            self._numbers.append(count(int(start[0]) if start else 1) if tag == "ol" else None)
        elif tag == "li" and self._numbers and (numbers := self._numbers[-1]):
            self._label = f"{next(numbers)}. "
        elif tag == "a":
            self._links.append(values.get("href") or "")
        elif tag in ("td", "th"):
            self._parts.append(" ")

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        if _BLOCK.fullmatch(tag):
            self.end_line(opens_paragraph=True)
            self._block = ""
        if tag in ("ol", "ul"):
            self._numbers = self._numbers[:-1]

    def handle_data(self, data: str) -> None:
        if not self._is_unseen:
            self._parts.append(data)

    def end_line(self, *, opens_paragraph: bool) -> None:
        if text := with_link(" ".join("".join(self._parts).split()), self._links):
            is_heading = _HEADING.fullmatch(self._block) is not None
            place = f"line {self.getpos()[0]}"
            self.lines.append(Line(place, self._label + text, 0, self._opens_paragraph, is_heading))
            self._label, self._opens_paragraph = "", False
        self._opens_paragraph |= opens_paragraph
        self._parts, self._links = [], []
