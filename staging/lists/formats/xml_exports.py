"""The XML exports of PubMed, EndNote, Word and Zotero."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from crossduck.staging.lists.entry import ListEntry, entry_of_fields

START = re.compile(
    r"\A\s*+(?:<[?!][^>]*+>\s*+)*+"
    r"<(?:PubmedArticle(?:Set)?|xml>\s*<records|(?:b:)?Sources|rdf:RDF(?s:.*?)<z:itemType)\b"
)

_ARTICLE = "MedlineCitation/Article"
# By an entry's tag: for each field, the paths that may hold it, best first.
_PATHS = {
    "PubmedArticle": {
        "doi": f"PubmedData/ArticleIdList/*[@IdType='doi'] {_ARTICLE}/ELocationID[@EIdType='doi']",
        "key": "MedlineCitation/PMID",
        "title": f"{_ARTICLE}/ArticleTitle",
        "authors": f"{_ARTICLE}/AuthorList/*/LastName {_ARTICLE}/AuthorList/*/CollectiveName",
        "year": f"{_ARTICLE}/Journal/JournalIssue/PubDate/*",
        "volume": f"{_ARTICLE}/Journal/JournalIssue/Volume",
        "pages": f"{_ARTICLE}/Pagination/MedlinePgn",
        "journal": f"{_ARTICLE}/Journal/Title",
    },
    "PubmedBookArticle": {
        "doi": "*/ArticleIdList/*[@IdType='doi']",
        "key": "BookDocument/PMID",
        "title": "BookDocument/ArticleTitle BookDocument/Book/BookTitle",
        "authors": "BookDocument/AuthorList/*/LastName",
        "year": "BookDocument/Book/PubDate/*",
    },
    # EndNote
    "record": {
        "doi": "electronic-resource-num",
        "url": "urls/*/url",
        "key": "label rec-number",
        "title": "titles/title",
        "authors": "contributors/authors/author",
        "year": "dates/year",
        "volume": "volume",
        "pages": "pages",
        "journal": "titles/secondary-title periodical/full-title",
        "note": "notes",
    },
    # Word
    "Source": {
        "doi": "DOI",
        "url": "URL",
        "key": "Tag",
        "title": "Title",
        "authors": "Author/Author//Last Author/Author/Corporate",
        "year": "Year",
        "volume": "Volume",
        "pages": "Pages",
        "journal": "JournalName BookTitle",
    },
    "zotero": {
        "marked_doi": "identifier isPartOf/*/identifier",
        "url": "identifier/URI/value",
        "title": "title",
        "authors": "authors//surname",
        "year": "date",
        "volume": "isPartOf/*/volume",
        "pages": "pages",
        "journal": "isPartOf/*/title",
        "note": "description",
    },
}


def read_xml(text: str) -> Iterator[ListEntry]:
    """Raises ElementTree.ParseError."""
    root = ElementTree.fromstring(text.lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag == "RDF":
        _mark_zotero_items(root)
    for number, element in enumerate((each for each in root.iter() if each.tag in _PATHS), 1):
        yield _entry(f"entry {number}", element)


def _mark_zotero_items(root: Element) -> None:
    """An article's DOI stands in its journal, which is written either inside it or after it."""
    empty_container = None
    for element in list(root):
        if element.findtext("itemType") not in (None, "attachment", "note"):
            element.tag = "zotero"
            containers = element.findall("isPartOf")
            empty_container = next((each for each in containers if len(each) == 0), None)
        elif empty_container is not None and element.tag in ("Journal", "Book"):
            empty_container.append(element)
            empty_container = None


def _entry(place: str, element: Element) -> ListEntry:
    def values(field: str) -> list[str]:
        paths = _PATHS[element.tag].get(field, "").split()
        texts = ("".join(found.itertext()) for path in paths for found in element.findall(path))
        return [
            text if field == "note" else " ".join(text.split()) for text in texts if text.strip()
        ]

    marked = [text.removeprefix("DOI ") for text in values("marked_doi") if text.startswith("DOI ")]
    return entry_of_fields(place, lambda field: values(field) + marked * (field == "doi"))
