"""Where references lead, and what is counted from that."""

from tests.support.analytics import cites, rows, update, warehouse_of
from tests.support.common import work

A, B, C, D, X = (f"10.5555/{name}2020" for name in "abcdx")


def links(*works):
    query = "SELECT cited_doi, written_doi FROM reference_links ORDER BY doi, position"
    return rows(warehouse_of(*works), query)


def test_a_link_says_who_made_it_and_what_was_written():
    references = [
        {"key": "1", "DOI": A, "doi-asserted-by": "crossref"},
        {"key": "2", "unstructured": "A book without any identifier, 1999"},
        {"key": "3", "unstructured": f"Doe 2020. doi:{B}"},
        {"key": "4", "unstructured": "Doe, arXiv:1604.00981"},
        {"key": "5", "DOI": f"{A}/abstract"},
    ]
    db = warehouse_of(work(X, reference=references), work(A))
    assert rows(db, "SELECT * EXCLUDE (doi) FROM reference_links ORDER BY position") == [
        (1, A, "crossref", None, None),
        (3, B, "text", None, None),
        (4, "10.48550/arxiv.1604.00981", "arxiv", None, None),
        (5, A, "publisher", None, f"{A}/abstract"),
    ]


def test_a_citation_of_an_alias_counts_once_for_the_end_of_its_chain():
    retracted = {"aliases": [B], "updated_by": update(D, "retraction")}
    db = warehouse_of(work(X, reference=cites(A, B, C)), work(B, aliases=[A]), work(C, **retracted))
    assert rows(db, "SELECT citing_doi, cited_doi, times_listed FROM citations") == [(X, C, 3)]
    assert rows(db, "SELECT citing_doi, cited_doi FROM cites_retracted") == [(X, C)]


def test_a_cycle_of_aliases_changes_nothing():
    found = links(work(X, reference=cites(A, B)), work(A, aliases=[B]), work(B, aliases=[A]))
    assert found == [(A, None), (B, None)]


def test_a_work_that_lists_its_own_alias_does_not_cite_itself():
    db = warehouse_of(work(A, aliases=[B], reference=cites(B)))
    assert rows(db, "SELECT cited_doi FROM reference_links") == [(A,)]
    assert rows(db, "FROM citations") == []
