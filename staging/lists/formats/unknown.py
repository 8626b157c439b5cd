"""Files with a structure that no reader knows. Read line by line, they would give wrong entries."""

import re
from collections import Counter

_ROOT = re.compile(r"\A\s*+(?:<(?:\?|!(?!--))[^>]*+>\s*+|<!--(?s:.*?)-->\s*+)*+<([\w.:-]++)[\s>]")
_XML_NAMES = {
    "mods": "MODS",
    "modsCollection": "MODS",
    "article": "JATS",
    "ref-list": "JATS",
    "TEI": "TEI",
    "collection": "MARC",
    "doi_batch": "Crossref deposit",
    "RDF": "RDF",
}
# What the lines of a list of links begin with.
_INLINE_TAGS = ("a", "b", "i", "li", "em", "br", "span", "cite", "code", "strong", "doi")
_TAG = re.compile(
    r"(%[\w@!#~]|=\d{3}|[A-Z][A-Z0-9]{1,3}(?= {1,3}[-–] )|[A-Z][A-Z0-9](?= (?![A-Z]{1,3}[,.]))"
    r"|\{[\w ]{1,25}\}(?=:)|[^\W\d][\w ()-]{0,25}(?=(?<!http)(?<!https): ?(?:\S|$)))"
)
_FIELD_NAME = re.compile(r"(?i)title|\A(?:TI|T1|%T|=245)\Z|题名")
_TAGGED_NAMES = {"RT": "RefWorks", "=245": "MARC", "%T": "Refer", "UI": "Ovid"}
_SAMPLE_LINES = 2000


def unknown_kind(text: str) -> str | None:
    """Its name, as in "the file is ..."."""
    if text.lstrip().startswith("{\\rtf"):
        return "in Rich Text Format"
    if (root := _ROOT.match(text)) and (tag := root[1].split(":")[-1]).lower() not in _INLINE_TAGS:
        kind = f"{_XML_NAMES[tag]} XML" if tag in _XML_NAMES else "XML"
        is_closed = f"</{root[1]}>" in text or text.lstrip().startswith("<?xml")
        return f"{kind} (<{tag}>), for which there is no reader" if is_closed else None
    lines = [line.strip("- \t") for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    tags = Counter(found[1] for line in lines if (found := _TAG.match(line)))
    # In a list of citations, what stands before a colon is an author, and differs each time.
    is_tagged = len(tags) > 1 and tags.total() >= 0.5 * sum(map(bool, lines))
    if is_tagged and any(map(_FIELD_NAME.search, (tag for tag in tags if len(tag.split()) < 4))):
        name = next((f"{name} " for tag, name in _TAGGED_NAMES.items() if tag in tags), "")
        return f"in a tagged {name}format ({', '.join(list(tags)[:4])}) that has no reader"
    return None
