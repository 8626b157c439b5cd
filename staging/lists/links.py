"""DOIs inside links: in Markdown, HTML and TeX, and in the addresses of publishers' pages."""

import re

from crossduck.transforms.cleaning.tails import shorter_readings

_LINKS = (
    re.compile(
        r"\[(?P<label>[^\[\]]{0,1000})\]"
        r"\(\s*<?(?P<target>(?:https?:|doi:|/)(?:[^()\s]|\([^()\s]*\))*?)>?(?:\s+\"[^\"]*\")?\s*\)"
    ),
    re.compile(
        r"<a\s[^<>]{0,1000}?href\s*=\s*(?P<quote>\"+|'|)(?P<target>[^\s\"]+?)(?P=quote)"
        r"(?:\s[^<>]*)?>(?:(?P<label>.{0,1000}?)</a>)?",
        re.IGNORECASE,
    ),
    re.compile(r"\\href\{(?P<target>[^{}]*)\}\{(?P<label>[^{}]*)\}"),
    re.compile(r"\\(?:url|doi)\{(?P<target>[^{}]*)\}(?P<label>)"),
)
# Only these, since older DOIs hold angle brackets of their own.
_TAGS = re.compile(
    r"</?(?:a|b|i|u|p|br|em|li|ol|ul|dt|dd|td|tr|div|span|cite|code|strong|doi)(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_DOI = re.compile(r"10\.[0-9]{4,9}(?:/|%2f)", re.IGNORECASE)
_RESOLVER = re.compile(r"doi[.-]org")


def without_links(text: str) -> str:
    """Each link as its label and its address. A DOI that stands in both is kept once."""
    if not re.search(r"[<\\]|\]\(", text):
        return text
    for link in _LINKS:
        text = link.sub(_unlinked, text)
    return _TAGS.sub(" ", text).strip()


def _unlinked(link: re.Match[str]) -> str:
    label, target = link["label"] or "", link["target"]
    if not _DOI.search(target) or (_DOI.search(label) and not _RESOLVER.search(target)):
        return f" {label} "
    return f" {target} " if _DOI.search(label) else f" {label} {target} "


def shortened(doi: str, lead: str) -> list[str]:
    """The DOI without its tails. `lead` is the text that stands before it."""
    address = (lead.split() or [""])[-1] if not lead[-1:].isspace() else ""
    return shorter_readings(doi, is_address="/" in address and not _RESOLVER.search(address))
