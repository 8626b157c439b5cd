import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossduck.core.errors import UsageError
from crossduck.staging.lists.bibliographies import read_bibliography, wanted_from_file
from crossduck.staging.lists.doi_spellings import spellings, split_dois

SAMPLES = Path(__file__).with_name("bibliographies")
EXPORTS = ["library.bib", "library.ris", "pubmed.nbib", "web-of-science.txt"]
SCRAPS = ["", "{", "}", '"', "@", "\n", "\\", r"\frac", r"\href{a}", r"\begin{x}", "$", "ER"]
A, B = "10.5555/a", "10.5555/b"
SICI = "10.1002/(sici)1097-0001(199601)1:2<3::aid-x4>3.0.co;2-#"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "list.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def entries_from_file(path):
    return read_bibliography(path).entries


def dois(path):
    return [entry.spellings[0] if entry.spellings else None for entry in entries_from_file(path)]


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_only_an_entrys_own_doi_counts_whatever_the_file_is_called(saved, name, encoding, line_end):
    text = (SAMPLES / name).read_text().replace("\n", line_end)
    wanted = wanted_from_file(saved(text.encode(encoding)))
    assert [each.spellings for each in wanted] == [("10.5555/want.1",), ("10.5555/want_2",)]


@pytest.mark.parametrize(
    "text",
    [
        r"""@Article{k, AUTHOR = {M{\"u}ller, J\'er\^ome and Roe, J.}, Title = "Voles: 5% of {DNA}
            in \emph{moss}", year = 2020, volume = {7}, pages = {12--19}, DOI = {10.5555/A}}""",
        "TY  - JOUR\nID  - k\nA1  - Müller, Jérôme\nT1  - Voles: 5% of DNA\nin moss\nY1  - 2020///"
        "\nVL  - 7\nSP  - 12\nDO  - https://doi.org/10.5555/a\nER  -",
        "PMID- 1\nVI  - 7\nDP  - 2020 Mar\nTI  - Voles: 5% of DNA\n      in moss\nPG  - 12-9\n"
        "LID - e12 [pii]\nFAU - Müller, Jérôme\nAID - 10.5555/a\n      [doi]\n",
        "PT J\nAU Müller, Jérôme\n   Roe, J\nTI Voles: 5% of DNA\n   in moss\nPY 2020\nVL 7\n"
        "BP 12\nDI 10.5555/a\nD2 10.5555/book\nER\n",
        "%0 Journal Article\n%T Voles: 5% of DNA in moss\n%A Müller, Jérôme\n%V 7\n%P 12-19\n"
        "%D 2020\n%R 10.5555/a\n",
        '[{"id": "k", "title": "Voles: 5% of DNA in moss", "author": [{"family": "Müller"}], '
        '"issued": {"date-parts": [["2020", 3]]}, "volume": 7, "page": "12", "DOI": "10.5555/a", '
        '"note": "10.5555/b"}]',
        "PT\tAU\tTI\tCR\tPY\tVL\tBP\tDI\tD2\n"
        "J\tMüller, J\tVoles: 5% of DNA in moss\tDOI 10.5555/b\t2020\t7\t12\t"
        "10.5555/a\t10.5555/c\n",
        "Authors;Title;Year;Volume;Page start;DOI\n"
        "Müller J.;Voles: 5% of DNA in moss;2020;7;12;10.5555/a",
    ],
)
def test_every_format_describes_its_work(saved, text):
    [entry] = entries_from_file(saved(text))
    assert (entry.spellings, entry.title) == ((A,), "Voles: 5% of DNA in moss")
    assert (entry.authors[:6], entry.year, entry.volume, entry.pages[:2]) == (
        "Müller",
        2020,
        "7",
        "12",
    )


@pytest.mark.parametrize(
    ("field", "doi"),
    [
        (r"doi = {10.5555/a{\_}b--c}", "10.5555/a_b--c"),
        (r'doi = "10.5555/a\textunderscore b"', "10.5555/a_b"),
        (r"doi = {\url{https://doi.org/10.5555/a%2Fb}}", "10.5555/a/b"),
        (r"doi = {10.1002/(SICI)1097-0001(199601)1:2{\textless}3::AID-X4$>$3.0.CO;2-\#}", SICI),
        ("doi = {}, url = {https://doi.org/10.5555/a}", A),
        ("doi = {10.5555/a}, url = {https://doi.org/10.5555/b}", A),
        ("url = {https://example.org/reply-to/10.5555/b}", None),
        ("note = {https://doi.org/10.5555/b}", None),
        ("doi = {n/a}", None),
    ],
)
def test_the_doi_of_a_bibtex_entry(saved, field, doi):
    assert dois(saved(f"@misc{{k, {field}}}")) == [doi]


@pytest.mark.parametrize(
    "text",
    [
        f"@misc{{doi:{A}, title = {{T}}}}",
        f"@misc{{k, note = {{Publisher: X\nDOI: {A}\nReplies to {B}}}}}",
        f"TY  - JOUR\nID  - {A}\nER  -",
        "TY  - JOUR\nL1  - https://example.org/content/pdf/10.5555%2Fa.pdf\nER  -",
        json.dumps([{"title": "T", "note": f"Replies to {B}\ndoi: https://doi.org/{A}"}]),
        f"Key,Item Type,Title,DOI,Extra\nK,bookSection,T,,Replies to {B} DOI: {A}",
    ],
)
def test_an_entrys_own_doi_in_its_key_its_file_or_zoteros_extra(saved, text):
    [wanted] = wanted_from_file(saved(text))
    assert A in wanted.spellings and B not in wanted.spellings


def test_faulty_bibtex_loses_no_entry(saved, caplog):
    path = saved(f"""% A comment on {B}
        @comment{{jabref-meta: {B}}}
        % @article{{dropped, doi = {{{B}}}}}
        @article{{twice, doi = {{{A}1}}}}
        @article{{twice, doi = {{{A}2}}}}
        @article{{fields, doi = {{{A}3}}, doi = {{{A}3}}}}
        @article{{open, title = {{No {{end}},
          doi = {{{A}4}},
        }}
        @article{{comma, title = {{T}}
          doi = {{{A}5}}
        }}
        @article{{doi = {{{A}6}}}}
        @book(round, doi = "{A}7")
        See also {B}
        @article{{cut, doi = {{{A}8}},""")
    assert dois(path) == [f"{A}{number}" for number in range(1, 9)]
    assert "line 7 is not valid BibTeX" in caplog.text
    assert "outside any entry" in caplog.text


def test_ris_without_its_opening_and_closing_lines_loses_no_entry(saved):
    text = (
        f"Provider: {B}\n\n1.\nTY - JOUR\nDO - {A}1\nTY  - JOUR\nL3  - {A}2\nER  -\nLink: {B}\n"
        f"DO  - {A}3\nER  - \nTY  - BOOK\nTI  - None\nM3  - Article\nER  -\n\ufeffTY  - JOUR\n"
        f"AB  - Cited as\n@article{{k, doi = {{{B}}}}}\nUR  - https://doi.org/{A}4"
    )
    assert dois(saved(text)) == [f"{A}1", f"{A}2", f"{A}3", None, f"{A}4"]
    assert [each.place for each in wanted_from_file(saved(text))][:2] == ["line 4", "line 6"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"items": [{"DOI": A}, {"URL": f"https://doi.org/{B}", "title": None}]}),
        f'{{"DOI": "{A}", "reference": [{{"DOI": "10.5555/c"}}]}}\n{{"doi": "{B}"}}\n',
        json.dumps([A, B], indent=1),
    ],
)
def test_layouts_of_json(saved, text):
    first, second = entries_from_file(saved(text))
    assert A in first.spellings and B in second.spellings


@pytest.mark.parametrize(
    "text",
    [
        f'```json\n[{{"DOI": "{A}", "title": "Voles", "note": "{B}"}}]\n```\n',
        f'// Exported today\n[{{"DOI": "{A}", "title": "Voles", "note": "{B}"}}]',
        f"TY\xa0\xa0–\xa0JOUR\nTI  – Voles\n\x1b[32mDO  – {A}\x1b[0m\nN1  – {B}",
        f"PMID– 1\nTI\xa0 – Voles\x00\nAID – {A} [doi]",
        f"```\nTitle,DOI\nVoles,{A}\n```",
    ],
)
def test_text_that_was_pasted_from_elsewhere(saved, text):
    assert [(each.title, each.spellings) for each in entries_from_file(saved(text))] == [
        ("Voles", (A,))
    ]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(EXPORTS), st.integers(0, 400), st.integers(0, 9), st.sampled_from(SCRAPS))
def test_damage_to_one_entry_spares_the_others(tmp_path_factory, name, start, length, scrap):
    text, path = (SAMPLES / name).read_text(), tmp_path_factory.getbasetemp() / "damaged"
    start = 50 + start % 50
    path.write_text(text[:start] + scrap + text[start + length :])
    assert ("10.5555/want_2",) in [each.spellings for each in entries_from_file(path)]


def test_lists_without_any_doi_have_entries_too(saved):
    line = "Roe, J., Poe, E. (2020). Voles, moss and rain. River Notes, 7, 12"
    assert [entry.text for entry in entries_from_file(saved(f"{line}\n{line}\n"))] == [line] * 2
    [entry] = entries_from_file(saved("My list\nTitle,Author,Year\nVoles,Roe,2020\n"))
    assert (entry.title, entry.authors, entry.year) == ("Voles", "Roe", 2020)


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("@book{k, title = {T}, note = {10.5555/a}}", (), "No entry of .* has a DOI"),
        ("@book{k, doi = {10.5555/a}}", ["doi"], "has no columns"),
        ('[{"DOI": "10.5555/a"}, {"DOI"', (), "not valid JSON .*line 1"),
        ('<?xml version="1.0"?>\n<PubmedArticleSet>10.5555/a', (), "not valid XML .*line 2"),
    ],
)
def test_refusals(saved, text, columns, message):
    with pytest.raises(UsageError, match=message):
        wanted_from_file(saved(text), columns)


@pytest.mark.parametrize(
    ("text", "doi"),
    [
        ("[10.5555/a](https://doi.org/10.5555/a)", A),
        ('See [this](https://doi.org/10.5555/a(1)b "a title"), too', "10.5555/a(1)b"),
        (r"[10.5555/a\_b](https://example.org/paper)", "10.5555/a_b"),
        ("**10.5555/a**", A),
        ("<https://doi.org/10.5555/a>", A),
        ("<li><A class=x HREF='https://doi.org/10.5555/a' rel=y>10.5555/a</A></li>", A),
        ("<p>doi:10.5555/a<br></p>", A),
        (f'<a href="https://doi.org/{SICI.replace("<", "&lt;").replace(">", "&gt;")}">x</a>', SICI),
        (r"\href{https://doi.org/10.5555/a}{Voles}", A),
        ("https://example.org/content/10.5555/a.1v12.full.pdf+html?x=1", "10.5555/a.1"),
        ("https://example.org/10.5555/a/fulltext.html#top", A),
        ("https://example.org/10.5555/a/figures/2", A),
        ("https://example.org/article?id=10.5555/a&type=printable", A),
        ("https://example.org/content/pdf/10.5555%2Fa.pdf", A),
        ("https://example.org/doi/10.1093/nar/gkab123/6123456", "10.1093/nar/gkab123"),
        ("10.1101/2020.01.02.123456v2", "10.1101/2020.01.02.123456"),
    ],
)
def test_a_doi_inside_a_link(text, doi):
    [piece] = split_dois(text)
    assert doi in spellings(piece)


def test_two_links_in_a_line_are_two_entries():
    line = f"[one](https://doi.org/{A}) and https://example.org/doi/{B}/full"
    one, other = map(spellings, split_dois(line))
    assert (one[0], other) == (A, (f"{B}/full", B))


@pytest.mark.parametrize(
    "text",
    ["https://example.org/10.5555/123/4/5", "10.5555/av2", "https://doi.org/10.5555/a/mosses"],
)
def test_no_doi_is_shortened_to_what_may_be_another_work(text):
    assert len(spellings(text)) == 1


XML_EXPORTS = {
    "pubmed": """<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD" "pubmed.dtd"><PubmedArticleSet>
      <PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
        <Journal><JournalIssue><PubDate><Year>2020</Year></PubDate></JournalIssue></Journal>
        <ArticleTitle>On <i>tides</i></ArticleTitle>
        <AuthorList><Author><LastName>Müller</LastName></Author></AuthorList>
      </Article></MedlineCitation><PubmedData>
        <ArticleIdList><ArticleId IdType="doi">OWN</ArticleId></ArticleIdList>
      </PubmedData></PubmedArticle>
      <PubmedArticle><PubmedData><ReferenceList><Reference>
        <ArticleIdList><ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList>
      </Reference></ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>""",
    "endnote": """<xml><records><record>
        <contributors><authors><author><style>Müller</style></author></authors></contributors>
        <titles><title><style>On </style><style>tides</style></title></titles>
        <dates><year>2020</year></dates>
        <electronic-resource-num><style>OWN</style></electronic-resource-num></record>
      <record><notes>10.5555/cited</notes></record></records></xml>""",
    "word": """<b:Sources xmlns:b="urn:b"><b:Source><b:Title>On tides</b:Title><b:DOI>OWN</b:DOI>
        <b:Author><b:Author><b:NameList><b:Person><b:Last>Müller</b:Last></b:Person></b:NameList>
        </b:Author></b:Author><b:Year>2020</b:Year></b:Source>
      <b:Source><b:Comments>10.5555/cited</b:Comments></b:Source></b:Sources>""",
    "zotero": """<rdf:RDF xmlns:rdf="urn:r" xmlns:z="urn:z" xmlns:dc="urn:d" xmlns:bib="urn:b">
      <bib:Article><z:itemType>journalArticle</z:itemType><dc:isPartOf rdf:resource="urn:issn:1"/>
        <bib:authors><rdf:Seq><rdf:li><z:surname>Müller</z:surname></rdf:li></rdf:Seq></bib:authors>
        <dc:title>On tides</dc:title><dc:date>2020-03</dc:date></bib:Article>
      <bib:Journal rdf:about="urn:issn:1"><dc:title>Shores</dc:title>
        <dc:identifier>ISSN 1</dc:identifier><dc:identifier>DOI OWN</dc:identifier></bib:Journal>
      <z:Attachment><z:itemType>attachment</z:itemType></z:Attachment>
      <bib:Book><z:itemType>book</z:itemType><dc:abstract>10.5555/cited</dc:abstract></bib:Book>
      </rdf:RDF>""",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", XML_EXPORTS.values(), ids=XML_EXPORTS)
def test_an_xml_export_gives_each_entry_with_its_own_doi(saved, text, encoding):
    body = text.replace("OWN", SICI.replace("<", "&lt;"))
    path = saved(f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'.encode(encoding))
    assert dois(path) == [SICI, None]
    first = entries_from_file(path)[0]
    assert (first.title, first.authors, first.year) == ("On tides", "Müller", 2020)
