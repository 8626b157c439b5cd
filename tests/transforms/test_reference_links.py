import polars as pl
import pytest

from benchmarks.mining_accuracy import compare
from crossduck.staging.lists.doi_spellings import spellings
from crossduck.transforms.cleaning.tails import shorter_dois
from crossduck.transforms.works.reference_links import link_references
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.tables.scholarship import REFERENCES
from tests.support.analytics import rows, warehouse_of
from tests.support.common import work

SCHEMA = {name: pl.String for name in REFERENCES.column_names if name != "arxiv_id"}
SICI = "10.5555/(sici)1234-5678(199905)3:4<12::aid-abc7>3.0.co;2-#"

DOIS = {
    "doi:10.1016/S1234-5678(": None,
    "doi:10.1016/1234-567X(99)": None,
    "doi:10.1007/s12345-020-": None,
    "Roe (2020). J. Things 3. https://doi.org/10.5555/ABC.12.": "10.5555/abc.12",
    "Roe (doi:10.5555/abc.12), p. 3": "10.5555/abc.12",
    "[10.5555/abc.12]": "10.5555/abc.12",
    "<https://doi.org/10.5555/abc.12>": "10.5555/abc.12",
    "〈https://doi.org/10.5555/abc.12〉.": "10.5555/abc.12",
    '<a href="https://doi.org/10.5555/abc.12"target="_blank">link</a>': "10.5555/abc.12",
    "<i>10.5555/abc.12</i>": "10.5555/abc.12",
    "doi:10.5555/abc.12,2001.": "10.5555/abc.12",
    "https://example.org/?id=10.5555%2Fabc.12&type=print": "10.5555/abc.12",
    "https://example.org/10.5555%252Fabc.12/full": "10.5555/abc.12",
    "10.5555/abc.12.PMID: 123456": "10.5555/abc.12",
    "10.5555/abc.12.Accessed 3 May": "10.5555/abc.12",
    "10.5555/abc.12https://example.org": "10.5555/abc.12",
    "10.5555/abc.12(2022).": "10.5555/abc.12",
    "10.5555/ab\u00adc.\u200b12": "10.5555/abc.12",
    "10.5555/s1\u20132\u20103": "10.5555/s1-2-3",
    "10.5555/978--3--16\\_4": "10.5555/978-3-16_4",
    "10.5555/1-2--345": "10.5555/1-2--345",
    "(see 10.5555/S0140-6736(97)11096-0)": "10.5555/s0140-6736(97)11096-0",
    "10.5555/(ASCE)0733-9429(2004)130:10(1987)": "10.5555/(asce)0733-9429(2004)130:10(1987)",
    "10.5555/es990024+.": "10.5555/es990024+",
    "10.5555/pubmed/fdz126.": "10.5555/pubmed/fdz126",
    "10.5555/j.issn:1673-8225.2005.16": "10.5555/j.issn:1673-8225.2005.16",
    "biorxiv.org/content/10.1101/2023.01.02.555v2.full.pdf": "10.1101/2023.01.02.555",
    SICI.upper() + ".": SICI,
    SICI.replace("<", "&amp;lt;").replace(">", "%3E") + ", 1999": SICI,
    SICI.replace("::", ":: ").replace(";", "; "): SICI,
    "10.5555/0006-3568(2003)053[0796:AB]2.0.CO;2": "10.5555/0006-3568(2003)053[0796:ab]2.0.co;2",
    # Broken by a line break.
    "doi: 10. 5555/ j. things.2017. 03.007.": "10.5555/j.things.2017.03.007",
    "10.55 55/s10853-011- 6016-4": "10.5555/s10853-011-6016-4",
    # What follows is no part of the DOI.
    "doi: 10.5555/abc.12 20877545": "10.5555/abc.12",
    "doi: 10.5555/abc.12. 2019.": "10.5555/abc.12",
    "doi: 10.5555/abc.12. 10.03.2024": "10.5555/abc.12",
    "10.5555/osf.io/abcde 2020": "10.5555/osf.io/abcde",
    "10.5555/osf.io/abcde. Epub 2020": "10.5555/osf.io/abcde",
    "10.5555/abc.12/ 2020": "10.5555/abc.12",
    "Erratum to 10.5555/old.1. https://doi.org/10.5555/new.2": "10.5555/new.2",
    "Accessed 22.10.2008. Vol. 10. 2018, pp. 1-7": None,
    "Decree of 22.10.2008/15": None,
    "https://doi.org/10.5555/j.": None,
    "https://doi.org/10.5555/": None,
}

ARXIV_IDS = {
    "arXiv preprint arXiv:160400981": "1604.00981",
    "arXiv:14100759": "1410.0759",
    "ArXiv: 1706.03762v5 [cs.CL]": "1706.03762",
    "https://arxiv.org/pdf/1412.6980.pdf": "1412.6980",
    "arXiv:1412.06980": "1412.6980",
    "CoRR, vol. abs/1512.03385, 2015": "1512.03385",
    "arXiv, 2021, 2104.08691.": "2104.08691",
    "arXiv 1512 00824": "1512.00824",
    "arXiv:hep-lat/9312004v1": "hep-lat/9312004",
    "Preprint, astro-ph/0101001": "astro-ph/0101001",
    "arXiv:math.AG/0101001": "math/0101001",
    "arXiv:1909.0191": None,
    "arXiv:1807.053588": None,
    "arXiv:1913.01234": None,
    "arXiv (2019) 1-12": None,
    "arXiv, 2011 1234": None,
    "Corr. 2012 1234": None,
    "https://example.org/physics/2001234": None,
}


def linked(*references):
    frame = link_references(pl.DataFrame(list(references), schema=SCHEMA))
    return frame.select("cited_doi", "cited_doi_source", "arxiv_id").rows()


@pytest.mark.parametrize(("text", "doi"), DOIS.items())
def test_doi_in_text(text, doi):
    assert linked({"unstructured": text}) == [(doi, doi and "text", None)]


@pytest.mark.parametrize(("text", "arxiv_id"), ARXIV_IDS.items())
def test_arxiv_id_in_text(text, arxiv_id):
    expected = (f"10.48550/arxiv.{arxiv_id}", "arxiv", arxiv_id) if arxiv_id else (None,) * 3
    assert linked({"unstructured": text}) == [expected]


def test_deposit_beats_text_which_beats_arxiv_and_rows_keep_their_places():
    text = "arXiv:1706.03762, doi:10.5555/text"
    assert linked(
        {"unstructured": "Nothing here"},
        {"unstructured": text, "cited_doi": "10.5555/given", "cited_doi_source": "crossref"},
        {},
        {"unstructured": text},
        {"cited_doi": "10.48550/arxiv.1706.03762", "cited_doi_source": "publisher"},
    ) == [
        (None, None, None),
        ("10.5555/given", "crossref", "1706.03762"),
        (None, None, None),
        ("10.5555/text", "text", "1706.03762"),
        ("10.48550/arxiv.1706.03762", "publisher", "1706.03762"),
    ]


def test_structured_fields():
    assert linked(
        {"journal_title": "CoRR", "volume": "abs/2103.07450"},
        {"volume_title": "Notes. doi:10.5555/a1"},
        {"article_title": "Erratum to: Otoliths (10.5555/other.1)"},
        {"journal_title": "arXiv", "volume": "2011", "first_page": "1234"},
    ) == [
        ("10.48550/arxiv.2103.07450", "arxiv", "2103.07450"),
        ("10.5555/a1", "text", None),
        (None, None, None),
        (None, None, None),
    ]


def test_no_references():
    assert linked() == []


def test_citations_has_each_pair_once_with_its_best_source():
    references = [
        {"unstructured": "doi:10.5555/b1"},
        {"DOI": "10.5555/B1", "doi-asserted-by": "crossref"},
        {"unstructured": "arXiv:1706.03762"},
        {"unstructured": "No link"},
    ]
    assert rows(
        warehouse_of(work("10.5555/a", reference=references)), "FROM citations ORDER BY 4"
    ) == [
        ("10.5555/a", "10.5555/b1", "crossref", 1, 2),
        ("10.5555/a", "10.48550/arxiv.1706.03762", "arxiv", 3, 1),
    ]


def test_examples(examples_home):
    with reading(examples_home) as db:
        assert rows(
            db,
            "SELECT count(cited_doi), count(*) FILTER (cited_doi_source = 'arxiv'), "
            "count(*) FILTER (cited_doi_source IN ('publisher', 'crossref')) FROM work_references",
        ) == [(151, 29, 122)]


@pytest.mark.real_data
def test_mining_agrees_with_hidden_deposits(real_home):
    with reading(real_home) as db:
        results = compare(db)
    assert results.height > 9000
    assert (results["mined"] == results["deposited"]).sum() / results.height >= 0.995


@pytest.mark.parametrize(
    "tail",
    ["/abs", ".xml", "/citedby", "/cover", ".full.pdf+html", "/tables/2", ".pmid:90001", "(2015)."],
)
def test_references_links_and_lists_know_the_same_tails(tail):
    doi = "10.4028/www.scientific.net/amm.12"
    assert linked({"unstructured": f"doi:{doi}{tail}"}) == [(doi, "text", None)]
    assert doi in shorter_dois(pl.Series([doi + tail]))[0]
    assert doi in spellings(doi + tail)
