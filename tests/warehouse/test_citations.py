"""Where references lead, and what is counted from that."""

from collections import defaultdict
from statistics import median

import pytest

from tests.support.analytics import cites, on, rows, update, warehouse_of
from tests.support.common import real_records, work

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


def article(name, year, count=None, journal="River Notes", **fields):
    known = {"published": on(year)} if year else {}
    known |= {} if count is None else {"is_referenced_by_count": count}
    return work(f"10.5555/{name}", container_title=[journal], **known, **fields)


def test_local_citations_in_all_and_within_three_years():
    citing = [
        article(f"by{year}", year, reference=cites("10.5555/old", "10.5555/old", "10.5555/undated"))
        for year in (2009, 2010, 2013, 2014, None)
    ]
    cited = [article("old", 2010, reference=cites("10.5555/old")), article("undated", None)]
    query = "SELECT doi[9:], local_citations, local_citations_3y FROM citation_metrics"
    found = rows(warehouse_of(*citing, *cited), query)
    assert {("old", 5, 3), ("undated", 5, None), ("by2010", 0, 0)} < set(found)


def test_ties_share_their_rank_and_a_small_cohort_has_none():
    counts = [0] * 10 + [5] * 9 + [70]
    db = warehouse_of(
        *(article(f"full{n}", 2010, count) for n, count in enumerate(counts)),
        *(article(f"small{n}", 2011, n) for n in range(19)),
        article("uncounted", 2011),
        article("impossible", 2011, 805_910_320),
        article("elsewhere", 2011, 900, "Lake Notes"),
        article("chapter", 2011, 901, type="book-chapter"),
    )
    query = "SELECT DISTINCT cited_by_count, cohort_works, cohort_percentile FROM citation_metrics"
    assert set(rows(db, query)) == {
        *((0, 20, 25.0), (5, 20, 72.5), (70, 20, 97.5)),
        *((n, 19, None) for n in range(19)),
        *((None, None, None), (900, 1, None), (901, None, None)),
    }


@pytest.mark.real_data
def test_real_figures_equal_counts_in_plain_python(real_data):
    """Two journals, with their deposited links alone."""
    journals = {"0002-8282", "0895-3309"}
    records = {
        each["DOI"].lower(): each
        | {"reference": cites(*(r["DOI"] for r in each.get("reference", []) if "DOI" in r))}
        for each in real_records(real_data, ["citations/economics.jsonl.gz"])
        if journals & set(each.get("ISSN", []))
    }
    years = {
        doi: (each.get("published") or each["issued"])["date-parts"][0][0]
        for doi, each in records.items()
    }
    counts = {doi: each["is-referenced-by-count"] for doi, each in records.items()}
    counts = {doi: count for doi, count in counts.items() if count < 10**8}
    citing, cohorts, by_journal = defaultdict(set), defaultdict(list), defaultdict(list)
    for doi, each in records.items():
        for cited in {r["DOI"].lower().rstrip(".") for r in each["reference"]} - {doi}:
            citing[cited].add(doi)
        if doi in counts:
            cohorts[each["container-title"][0], years[doi]].append(counts[doi])
            by_journal[each["container-title"][0]].append(counts[doi])

    def figures(doi):
        early = sum(years[other] - years[doi] <= 3 for other in citing[doi])
        if doi not in counts:
            return None, len(citing[doi]), early, None, None
        cohort = cohorts[records[doi]["container-title"][0], years[doi]]
        place = sum(n < counts[doi] for n in cohort) + cohort.count(counts[doi]) / 2
        percentile = pytest.approx(100 * place / len(cohort)) if len(cohort) >= 20 else None
        return counts[doi], len(citing[doi]), early, len(cohort), percentile

    db = warehouse_of(*records.values())
    found = {doi: tuple(rest) for doi, *rest in rows(db, "FROM citation_metrics")}
    assert found == {doi: figures(doi) for doi in records}
    assert sum(row[1] for row in found.values()) > 100
    medians = dict(rows(db, "SELECT journal, citation_median FROM journal_metrics"))
    assert medians == {journal: median(counts) for journal, counts in by_journal.items()}
