"""What each of Crossref's types of work is called in the three formats."""

from typing import NamedTuple


class Kind(NamedTuple):
    ris: str
    bibtex: str
    # Web of Science's PT and DT.
    publication: str
    document: str


_BOOK = Kind("BOOK", "book", "B", "Book")
_CHAPTER = Kind("CHAP", "incollection", "B", "Book Chapter")
_OTHER = Kind("GEN", "misc", "J", "Other")
_KINDS = {
    "journal-article": Kind("JOUR", "article", "J", "Article"),
    "proceedings-article": Kind("CPAPER", "inproceedings", "C", "Proceedings Paper"),
    "proceedings": Kind("CONF", "proceedings", "C", "Book"),
    **dict.fromkeys(("book", "monograph", "reference-book", "book-set"), _BOOK),
    "edited-book": _BOOK._replace(ris="EDBOOK"),
    **dict.fromkeys(("book-chapter", "book-section", "book-part", "book-track"), _CHAPTER),
    "reference-entry": _CHAPTER._replace(ris="ENCYC"),
    "dissertation": Kind("THES", "phdthesis", "B", "Dissertation"),
    "report": Kind("RPRT", "techreport", "B", "Report"),
    "standard": Kind("STAND", "misc", "B", "Standard"),
    "posted-content": Kind("UNPB", "misc", "J", "Preprint"),
    "dataset": _OTHER._replace(ris="DATA", document="Data Set"),
    "database": _OTHER._replace(ris="DBASE", document="Data Set"),
    "grant": _OTHER._replace(ris="GRANT", document="Awarded Grant"),
    "peer-review": _OTHER._replace(document="Peer Review"),
}


def kind_of(work_type: str | None, subtype: str | None) -> Kind:
    if work_type == "posted-content" and subtype not in (None, "preprint"):
        return _OTHER
    return _KINDS.get(work_type or "", _OTHER)
