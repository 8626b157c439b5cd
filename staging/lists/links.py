"""DOIs inside links: in Markdown, HTML and TeX, and in the addresses of publishers' pages."""

import re
from collections.abc import Iterator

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

# What may follow a DOI wherever it was copied from.
_KNOWN_TAILS = (
    r"[/.](?:full|abstract|abs|e?pdf|epub|html?|xml|meta|summary|long|short|fulltext|full-text"
    r"|references|figures|metrics|download|citedby|supplementary-material|article-info)"
    r"|\+html|;jsessionid=.*|/(?:figures|tables)/[0-9]+"
)
# In a page's address, any last word does. Numbers stay: without them, the DOI may be a journal's.
_PAGE_TAILS = rf"{_KNOWN_TAILS}|/[a-z_+-]+|(?<![./])v[0-9]+"
_TAILS_BY_PREFIX = {
    # bioRxiv and medRxiv give all versions one DOI.
    "10.1101/": r"(?<=[0-9])v[0-9]+",
    # Oxford's pages add an id of their own, and the name of a PDF.
    "10.1093/": r"(?<=[a-z][0-9]{3})/[0-9]{6,9}(?:/[^/]+\.pdf)?",
}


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


def shortened(doi: str, lead: str) -> Iterator[str]:
    """The DOI without one more tail each time. `lead` is the text that stands before it."""
    address = (lead.split() or [""])[-1] if not lead[-1:].isspace() else ""
    is_page = "/" in address and not _RESOLVER.search(address)
    tails = [_PAGE_TAILS if is_page else _KNOWN_TAILS]
    tails += [tail for prefix, tail in _TAILS_BY_PREFIX.items() if doi.startswith(prefix)]
    tail = re.compile(f"(?:{'|'.join(tails)})$")
    # The suffix keeps its first character at least.
    while found := tail.search(doi, doi.find("/") + 2):
        doi = doi[: found.start()]
        yield doi
