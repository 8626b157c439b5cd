"""What each of Crossref's types of work is called in the three formats."""

from typing import NamedTuple


class TypeNames(NamedTuple):
    ris: str
    bibtex: str
    # Web of Science's PT and DT.
    publication: str
    document: str


_BOOK = TypeNames("BOOK", "book", "B", "Book")
_CHAPTER = TypeNames("CHAP", "incollection", "B", "Book Chapter")
_OTHER = TypeNames("GEN", "misc", "J", "Other")
_BY_TYPE = {
    "journal-article": TypeNames("JOUR", "article", "J", "Article"),
    "proceedings-article": TypeNames("CPAPER", "inproceedings", "C", "Proceedings Paper"),
    "proceedings": TypeNames("CONF", "proceedings", "C", "Book"),
    **dict.fromkeys(("book", "monograph", "reference-book", "book-set"), _BOOK),
    "edited-book": _BOOK._replace(ris="EDBOOK"),
    **dict.fromkeys(("book-chapter", "book-section", "book-part", "book-track"), _CHAPTER),
    "reference-entry": _CHAPTER._replace(ris="ENCYC"),
    "dissertation": TypeNames("THES", "phdthesis", "B", "Dissertation"),
    "report": TypeNames("RPRT", "techreport", "B", "Report"),
    "standard": TypeNames("STAND", "misc", "B", "Standard"),
    "posted-content": TypeNames("UNPB", "misc", "J", "Preprint"),
    "dataset": _OTHER._replace(ris="DATA", document="Data Set"),
    "database": _OTHER._replace(ris="DBASE", document="Data Set"),
    "grant": _OTHER._replace(ris="GRANT", document="Awarded Grant"),
    "peer-review": _OTHER._replace(document="Peer Review"),
}


def type_names(work_type: str | None, subtype: str | None) -> TypeNames:
    if work_type == "posted-content" and subtype not in (None, "preprint"):
        return _OTHER
    return _BY_TYPE.get(work_type or "", _OTHER)
