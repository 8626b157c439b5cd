"""One written citation as an entry: its DOI, and its words without the DOI."""

import re
from collections.abc import Iterator

from crossduck.staging.lists.doi_spellings import spellings, split_dois, without_doi, written_doi
from crossduck.staging.lists.entry import ListEntry
from crossduck.staging.lists.links import without_links

# Names that are left out in the middle of a longer citation say nothing that the first do not.
_KEPT_HEAD, _KEPT_TAIL = 250, 650


def entries_of_citation(place: str, label: str, text: str) -> Iterator[ListEntry]:
    """One for each different DOI. The words are taken to describe the first."""
    first, *others = split_dois(text)
    tried = spellings(first)
    yield ListEntry(place, written_doi(first), tried, label, text=words_of(text))
    seen = set(tried)
    for piece in others:
        if (tried := spellings(piece)) and seen.isdisjoint(tried):
            yield ListEntry(place, written_doi(piece), tried, label)
            seen.update(tried)


def words_of(citation: str) -> str:
    text = " ".join(map(without_doi, split_dois(without_links(citation))))
    text = " ".join(text.replace("\xad ", "").replace("\xad", "").split())
    # A word that was broken at the end of a line.
    text = re.sub(r"(?<=[^\W\d])[-‐] (?=[a-zß-ÿ])(?!(?:and|or|to) )", "", text)
    text = re.sub(r"(?<=\w[-–]) (?=[A-Z\d])", "", text)
    if len(text) > _KEPT_HEAD + _KEPT_TAIL:
        return f"{text[:_KEPT_HEAD]} … {text[-_KEPT_TAIL:]}"
    return text
