"""One form for text, identifiers and dates."""

from datetime import date, datetime

import polars as pl
import pytest

from crossduck.transforms.cleaning import clean
from tests.support.common import work
from tests.support.flattening import flattened

CASES = {
    clean.plain_text: {
        "Effects of <i>E. coli</i> on H<sub>2</sub>O": "Effects of E. coli on H2O",
        "significant at p < 0.05 and n > 30": "significant at p < 0.05 and n > 30",
        "<jats:p>p &lt; 0.05, q&gt;1</jats:p>": "p < 0.05, q>1",
        "if a<b and c>d then List<T>": "if a<b and c>d then List<T>",
        "the mean &lt;b&gt; of R&amp;D": "the mean <b> of R&D",
        "&amp;lt;i&amp;gt;Vicia&amp;lt;/i&amp;gt; caf&amp;#233;": "Vicia café",
        "AT&T &notanentity; &copy": "AT&T &notanentity; &copy",
        "<jats:title>Abstract</jats:title><jats:p>One.</jats:p><jats:p>Two.</jats:p>": "One. Two.",
        "<jats:sec><jats:title>Aim</jats:title><jats:p>To see</jats:p></jats:sec>": "Aim To see",
        '<a href="x>y">link</a><br/>next': "link next",
        "<jats:alternatives><jats:tex-math>$x_1$</jats:tex-math><mml:math><mml:mi>x</mml:mi>"
        "<mml:mn>1</mml:mn></mml:math></jats:alternatives>": "x1",
        "<jats:tex-math><![CDATA[$a<1$]]></jats:tex-math>": "$a<1$",
        " two\n   lines\x00 and\u00a0more ": "two lines and more",
        "Anemia&lt;subtitle&gt;A case&lt;/subtitle&gt; of <T>": "Anemia A case of <T>",
        "10<sup>−6</sup> m<sup>2</sup> on the 4<sup>th</sup>": "10^−6 m2 on the 4th",
        '<jats:sec id="s"><jats:title>Abstract</jats:title>Text</jats:sec>': "Text",
        "<p> </p>": None,
        "": None,
    },
    clean.doi: {
        "10.1109/TNET.2020.1": "10.1109/tnet.2020.1",
        " https://doi.org/10.5555/A ": "10.5555/a",
        "doi: 10.5555/a\u2010b\u00ad": "10.5555/a-b",
        "10.5555/a%3C1::x%3E3.0;2-1": "10.5555/a<1::x>3.0;2-1",
        "10.5555/a&lt;1&gt;": "10.5555/a<1>",
        "10.5555/cig.1 10.5555/cig.1": "10.5555/cig.1",
        "10.5555/a1. Accessed May 2020": "10.5555/a1",
        "10.5555/j.x. 2020.1": "10.5555/j.x. 2020.1",
        "not a doi": "not a doi",
        " ": None,
    },
    clean.work_doi: {
        "https://dx.doi.org/10.5555/A<B>#": "10.5555/a<b>#",
        "10.5555/a\u2010b%3c": "10.5555/a\u2010b%3c",
        "10.5555/": None,
        "hello": None,
    },
    clean.funder_doi: {
        "10.13039/https://doi.org/10.13039/100000001": "10.13039/100000001",
        "501100001659": "10.13039/501100001659",
        "10.13039/100007764r": "10.13039/100007764r",
    },
    clean.orcid: {
        "http://orcid.org/0000-0002-1825-009x": "0000-0002-1825-009X",
        "https://orcid.org/0000000218250097/": "0000-0002-1825-0097",
        "orcid.org/12": None,
    },
    clean.issn: {
        "http://id.crossref.org/issn/1234-567x": "1234-567X",
        "12345679": "1234-5679",
        "9781234567897": None,
    },
    clean.isbn: {"http://id.crossref.org/isbn/978-3-16-148410-0": "9783161484100", "12": None},
    clean.ror_id: {"00K4N6C32": "https://ror.org/00k4n6c32", "https://example.org/1": None},
    clean.member_id: {"http://id.crossref.org/member/78": 78, "297": 297, "9" * 12: None},
    clean.prefix: {"http://id.crossref.org/prefix/10.1016": "10.1016"},
    clean.reference_year: {
        "2020": 2020,
        "2020a": 2020,
        "2006–2007": 2006,
        "pp. 13-17, 2006": 2006,
        "0": None,
        "20009": None,
        "in press": None,
    },
}


@pytest.mark.parametrize("rule", CASES, ids=lambda rule: rule.__name__)
def test_cleaning_rule(rule):
    cases = {**CASES[rule], None: None}
    cleaned = pl.DataFrame({"given": list(cases)}).select(rule(pl.col("given"))).to_series()
    assert dict(zip(cases, cleaned, strict=True)) == cases
    # A value is cleaned the same whatever stands beside it.
    for given, expected in cases.items():
        assert pl.select(rule(pl.lit(given, pl.String))).item() == expected


def test_partial_dates_keep_what_is_possible_and_count_the_rest():
    cases = [
        ([2020], date(2020, 1, 1), "year"),
        ([2020, 2], date(2020, 2, 1), "month"),
        ([2020, 2, 29], date(2020, 2, 29), "day"),
        ([2020, 8, 31], date(2020, 8, 31), "day"),
        ([1900, 2, 29], date(1900, 2, 1), "month"),
        ([2020, 9, 31], date(2020, 9, 1), "month"),
        ([2020, 21, 5], date(2020, 1, 1), "year"),
        ([20201, 1, 1], None, None),
        ([None], None, None),
        ([], None, None),
    ]
    works = [work(f"10.5555/{n}", issued={"date-parts": [c[0]]}) for n, c in enumerate(cases)]
    tables, odd_values = flattened(*works)
    found = tables["works"].select("published_date", "published_precision").rows()
    assert found == [case[1:] for case in cases]
    assert odd_values == {("issued", "dropped")}
    assert flattened(*works[:4], *works[-2:])[1] == set()


def test_moments_come_from_timestamp_else_date_time_else_the_day():
    cases = [
        ({"timestamp": 1500, "date-time": "2020-01-01T00:00:00Z"}, (1970, 1, 1, 0, 0, 1, 500000)),
        ({"date-time": "2020-03-04T05:06:07Z"}, (2020, 3, 4, 5, 6, 7)),
        ({"date-time": "2020-03-04T05:06:07+02:00"}, (2020, 3, 4, 3, 6, 7)),
        ({"timestamp": 2**52, "date-parts": [[2020, 3, 4]]}, (2020, 3, 4)),
        ({"timestamp": 2**62, "date-parts": [[2020, 3, 4]]}, (2020, 3, 4)),
    ]
    tables, odd_values = flattened(
        *(work(f"10.5555/{n}", created=c[0]) for n, c in enumerate(cases))
    )
    assert tables["works"]["created_at"].to_list() == [datetime(*case[1]) for case in cases]
    assert odd_values == {("created", "dropped"), ("created.timestamp", "dropped")}


def test_the_original_stays_only_where_cleaning_changed_it():
    references = [{"year": "2020a", "DOI": "10.5555/B"}, {"year": "2020", "DOI": "10.5555/b"}]
    titles = ["", "<i>First</i>", "Second"]
    tables, _ = flattened(work("10.5555/a", title=titles, volume=" ", reference=references))
    assert tables["works"].select("title", "title_raw", "volume").rows() == [
        ("First", "<i>First</i>", None)
    ]
    assert tables["work_other_titles"].rows() == [("10.5555/a", "title", 3, "Second", None)]
    assert tables["work_references"].select("year_raw", "cited_doi_raw").rows() == [
        ("2020a", "10.5555/B"),
        (None, None),
    ]
