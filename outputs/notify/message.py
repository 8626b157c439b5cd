"""A message, and its text in the markup and the length that a service takes."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

# The first character of what a chat service makes a mention or a disguised link of.
_CHAT_SYNTAX = re.compile(r"<(?=[!@#]|\w+:|at>)|!(?=\w+[>|])|(?<!\w)@(?=\w)|\](?=\()")
# Apprise would also escape every dot and hyphen, links included.
_MARKDOWN_SYNTAX = re.compile(r"(?m)[\\`*_~\[\]<>|#]|&(?=#?\w+;)|^[-+=]|(?<=\d)[.)](?= )")
_LINK = re.compile(r"(https?://[^\s<>\"]*[^\s<>\",:;!?')\]])")


class Message(msgspec.Struct, omit_defaults=True):
    title: str
    body: str
    kind: str = "info"
    # The first of `total` rows, which follow the body as far as there is room.
    rows: list[str] = []
    total: int = 0
    # What to run for all that there is to know.
    command: str | None = None
    # A later message about the same feed outdates this one.
    feed: str | None = None
    # The digests of the addresses that have it already.
    delivered_to: list[str] = []

    def texts(self) -> Iterator[str]:
        """From all its rows down to one."""
        for count in range(len(self.rows), 0, -1) if self.rows else [0]:
            left = self.total - count
            more = f"And {left:,} more. For all {self.total:,}, run:\n{self.command}"
            yield "\n\n".join([self.body, *self.rows[:count], *[more] * (left > 0)])

    def shortest_text(self) -> str:
        return f"{self.title}." + (f"\n\nFor more, run:\n{self.command}" if self.command else "")


def for_chat(text: str) -> str:
    """A space of no width keeps chat syntax text, whatever the service renders."""
    return _CHAT_SYNTAX.sub("\\g<0>\u200b", text)


def as_markdown(text: str) -> str:
    """It reads as the text does, line for line. A link shows where it leads."""

    def literal(words: str) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", for_chat(words))

    def link(url: str) -> str:
        return f"[{literal(url.partition('://')[2])}]({quote(url, safe='%/:?=&#+,;')})"

    parts = [(link if n % 2 else literal)(part) for n, part in enumerate(_LINK.split(text))]
    return re.sub(r"(?<=.)\n(?=.)", "  \n", "".join(parts))
