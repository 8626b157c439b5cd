import pytest

from tests.support.analytics import cites, rows, warehouse_of
from tests.support.common import work

# In rising order, each with its right check digit.
A, B, C, D, E = "0163-1829", "1095-3795", "1098-0121", "1550-235X", "2469-9950"


def article(name, title, *issns, member="1", **fields):
    journal = {"container_title": [title], "ISSN": list(issns), "member": member}
    return work(f"10.5555/{name}", type="journal-article", **journal, **fields)


def journal_ids(*articles):
    query = "SELECT doi[9:], journal_id FROM journal_articles"
    return dict(rows(warehouse_of(*articles), query))


@pytest.mark.slow
def test_issns_are_connected_through_any_number_of_records():
    chain = [(A, E), (E, B), (B, D), (D, C), (C,)]
    articles = [article(n, f"Title {n}", *issns) for n, issns in enumerate(chain)]
    assert journal_ids(*articles) == dict.fromkeys("01234", A)


def test_a_title_joins_issns_only_within_one_member():
    assert journal_ids(
        article("old", "Review B", A, B),
        article("new", "REVIEW B", E),
        article("none", "Review B"),
        article("namesake", "Review B", C, member="2"),
        article("unknown", "Review B", member="3"),
    ) == {"old": A, "new": A, "none": A, "namesake": C, "unknown": "Review B"}


def test_an_invalid_issn_joins_nothing():
    assert journal_ids(
        article("bees", "Bee Letters", "1234-5678"),
        article("tax", "Tax Quarterly", "1234-5678"),
        article("one", "One", "0000-0000", "9999-9999", B),
        article("two", "Two", "0000-0000", "9999-9999", "none", D),
    ) == {"bees": "Bee Letters", "tax": "Tax Quarterly", "one": B, "two": D}


def test_deleted_dois_are_no_journal():
    assert journal_ids(
        article("a", "CrossRef Listing of Deleted DOIs", "0849-6757"),
        article("b", "Crossref listing of deleted DOIs"),
        article("c", "Deleted DOIs", "0000-0000"),
        article("kept", "Kept", A),
    ) == {"kept": A}


def test_the_self_citation_share_is_unknown_until_a_reference_resolves():
    db = warehouse_of(
        article("a", "Blind", A, reference=cites("10.5555/elsewhere")),
        article("b", "Modest", B, reference=cites("10.5555/a", "10.5555/elsewhere")),
        article("c", "Vain", C, reference=cites("10.5555/d", "10.5555/elsewhere")),
        article("d", "Vain", C),
    )
    query = "SELECT journal, self_citation_share FROM journal_metrics ORDER BY 1"
    assert rows(db, query) == [("Blind", None), ("Modest", 0), ("Vain", 0.5)]


def test_a_cited_doi_with_a_tail_counts_as_a_self_citation():
    db = warehouse_of(
        article("c", "Vain", C, reference=cites("10.5555/d/abstract")), article("d", "Vain", C)
    )
    assert rows(db, "SELECT self_citations FROM journal_metrics") == [(1,)]


@pytest.mark.parametrize(
    ("each", "strays"),
    [
        (1, [("Bees", A, D)]),
        (3, [("Tax", A, B, D)]),
        (3, [("Bees", D)]),
        (3, [("Something Else", B, C)]),
        (20, [("Bees", A, D)] * 2),
    ],
)
def test_stray_records_do_not_merge_two_journals(each, strays):
    found = journal_ids(
        *(article(f"bee{n}", "Bees", A, B) for n in range(each)),
        *(article(f"tax{n}", "Tax", C, D) for n in range(each)),
        *(article(f"stray{n}", *stray) for n, stray in enumerate(strays)),
    )
    assert (found["bee0"], found["tax0"]) == (A, C)
    assert found["stray0"] == (C if strays[0] in [("Tax", A, B, D), ("Bees", D)] else A)


def test_a_renamed_journal_stays_one_through_the_articles_that_have_both_issns():
    found = journal_ids(
        *(article(f"old{n}", "Old", A) for n in range(10)),
        *(article(f"both{n}", "New", A, B) for n in range(3)),
        *(article(f"new{n}", "New", B) for n in range(10)),
        article("once", "New (Online)", B, C),
    )
    assert set(found.values()) == {A}


def test_a_record_with_another_journals_title_does_not_merge_them():
    found = journal_ids(
        article("bee", "Bees", A, B),
        *(article(f"tax{n}", "Tax", C, D) for n in range(2)),
        article("stray", "Bees", C, D),
    )
    assert found == {"bee": A, "tax0": C, "tax1": C, "stray": C}
