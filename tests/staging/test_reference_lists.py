"""Lists without fields: pasted from a PDF, or inside a manuscript."""

import re
import textwrap
import time
from base64 import b64encode

import pytest

from benchmarks import check_accuracy
from benchmarks.reference_samples import pdf_lists
from crossduck.core.errors import UsageError
from crossduck.staging.lists.bibliographies import read_bibliography, wanted_from_file
from tests.support import word_files as word

VANCOUVER = [
    "Varley R, Okonde T. Root depth and winter survival of marram grass on exposed northern "
    "dunes. J Shore Manag. 2019;41(2):112-9.",
    "World Dune Council. Guidelines for the planting of coastal grasses. Geneva: WDC; 2011.",
    "van der Marsk U, Hallorin P, Aabye G, Abelard J, Stelzl T, Dorrant M, et al. Why geese are "
    "the grazers that we have to count. Wildfowl Notes. 2020;42:530-41.",
    "Dorrant M. Tabu tides. 2nd ed. Leeds: Harbour Press; 2004.",
    "Žuravlev O. Salt tolerance of reeds in the lower delta. Delta Stud. 2017;23:e77.",
]
APA = [
    "Aabye, G., & Abelard, J. (2016). A search for slow muons beneath the ice shelf. Particle "
    "Letters, 716, 31–59.",
    "Dorrant, M. (2004). Tabu Tides. Harbour Press.",
    "Dorrant, M., Stelzl, T., Varley, R., Okonde, T., Hallorin, P., Marsk, U., Zhuravlev, O., & "
    "Lin, H. (2006). Ant colonies for harbour berth scheduling. Operations Review, 9(1), 1–20.",
    "Okonde, T. (2018). Brushwood mats on eroding slopes. In R. Varley & P. Hallorin (Eds.), "
    "Handbook of coastal works (pp. 130–142). Harbour Press.",
    "World Dune Council. (2011). Guidelines for the planting of coastal grasses. "
    "https://example.org/guidelines",
]
UNTITLED = [f"{name} {351 + n}, {637 + n} (1998)" for n, name in enumerate(["Lancet", "BMJ"] * 3)]
PHYSICS = [f"G. Aabye and J. Abelard, Part. Lett. B {n}, 3{n} (2016)." for n in range(7, 12)]
CHINESE = [
    f"林海音, 周明川. 滨海湿地芦苇的耐盐性研究[J]. 湿地学报, 201{n}, 1{n}(3): 45-52."
    for n in range(4)
]
KOREAN = [
    f"김민수, 이서연 (201{n}). 갈대의 내염성 연구. 습지학회지, 1{n}(3), 45-52." for n in range(4)
]
RUSSIAN = [
    f"Журавлев О. В., Щукина В. А. Солеустойчивость тростника в низовьях дельты // Исследования "
    f"дельты. 201{n}. Т. 2{n}. № 4. С. 77–84."
    for n in range(4)
]
JAPANESE = [f"田中一郎（201{n}）葦の耐塩性．日本湿地学会誌，6{n}，101-110．" for n in range(4)]
STYLES = [JAPANESE, VANCOUVER, APA, UNTITLED, PHYSICS, CHINESE, KOREAN, RUSSIAN]
# Each has the word "secret".
SENTENCES = [
    "In 2019 we found a secret effect of compound 41, at 112 sites (Varley and Okonde, 2019).",
    "Varley et al. (2019) showed that the secret is in the roots, as did Hallorin (2020).",
    "Secret samples came from Leeds, UK, in 2018 (n = 41; ages 18-65).",
    "Dorrant, M. collected the secret data in 2004, and Stelzl, T. analysed them.",
    "The secret data are at https://doi.org/10.5555/secret.data since 2021.",
    "Die geheime (secret) Messung von 2019 ergab 41, 112 und 7 Treffer.",
]


@pytest.fixture
def read(tmp_path):
    def read(*lines, name="list.txt"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return read_bibliography(tmp_path / name)

    return read


def letters(texts):
    return [re.sub(r"\W", "", each) for each in texts]


def texts(found):
    return letters(entry.text for entry in found.entries)


def keys(found):
    return [entry.key for entry in found.entries]


def numbered(citations, marker="{}. ", first=1):
    return [marker.format(number) + each for number, each in enumerate(citations, first)]


@pytest.mark.parametrize("style", STYLES, ids=lambda style: style[0][:6])
@pytest.mark.parametrize("marker", ["{}. ", "[{}] ", "{} ", "({})\t", "{}) ", "- ", ""])
@pytest.mark.parametrize("width", [50, 80, 1000])
def test_a_list_gives_its_entries_however_it_is_wrapped(read, style, marker, width):
    found = read("References", *(textwrap.fill(each, width) for each in numbered(style, marker)))
    assert (texts(found), found.doubts) == (letters(style), [])
    assert keys(found) == [str(n + 1) * ("{}" in marker) for n in range(len(style))]


@pytest.mark.parametrize(
    "laid_out",
    [
        lambda each: textwrap.fill(each, 60) + "\n",
        lambda each: textwrap.fill(each, 60, subsequent_indent="    "),
        lambda each: textwrap.fill(each, 60).replace("\n", "\n\n") + "\n",
    ],
    ids=["empty lines", "hanging", "double-spaced"],
)
def test_layouts(read, laid_out):
    found = read(*map(laid_out, APA))
    assert (texts(found), found.doubts) == (letters(APA), [])


def test_a_list_keeps_its_own_numbers(read):
    assert keys(read(*numbered(VANCOUVER, first=17))) == ["17", "18", "19", "20", "21"]
    assert texts(read(" ".join(numbered(VANCOUVER)))) == letters(VANCOUVER)


def test_a_heading_is_no_entry(read):
    assert keys(read("References: " + "\n".join(numbered(VANCOUVER)))) == list("12345")
    assert keys(read("References", "7. 10.5555/a", "8. 10.5555/b")) == ["7", "8"]
    assert len(read("References", "10.5555/a", "10.5555/b").entries) == 2


def test_numbers_that_a_pdf_gives_apart_from_their_entries(read):
    assert texts(read("1.", "2.", "3.", "4.", "5.", *VANCOUVER)) == letters(VANCOUVER)


def test_several_works_under_one_number(read):
    found = read(
        "[1] J. Poe, Shore Rev. B 12, 345 (1975); A. Roe, Shores 7, 12 (2005); Tides 3, 4 (2001).",
        "[2] (a) Poe, J. J. Shore Chem. 2001, 12, 45. (b) Roe, A.; Poe, J. Tides 2005, 7, 12-16.",
    )
    assert keys(found) == list("11122")


def test_a_manuscript_under_review_has_a_number_on_each_line(read):
    lines = "\n".join(textwrap.fill(each, 60) for each in [*SENTENCES, "References", *APA])
    assert texts(read(*numbered(lines.split("\n"), "{} ", 301))) == letters(APA)


@pytest.mark.parametrize(
    "broken",
    [
        "https://doi.org/10.5555/jsm.2019.\n03.002",
        "https://doi.\norg/10.5555/jsm.2019.03.002.",
        "doi: 10.\n5555/jsm.2019.03.002",
        "doi:10.5555/\njsm.2019.03.002 PMID: 90000001",
        "doi: 10.5555/jsm.2019.03. 002 Epub 2019 Mar 3.",
        "DOI:\n10.5555/ jsm. 2019. 03. 002",
        "https:// doi. org/ 10. 5555/j s m. 2019. 03. 002",
        "(doi:10.5555/\njsm.2019.03.002)\nhttps://doi.org/10.5555/jsm.2019.03.002.",
        "https://\ndoi.org/10.5555/js\nm.2019.03.002",
    ],
)
@pytest.mark.parametrize("marker", ["{}. ", ""])
def test_a_doi_that_is_broken_by_a_space_or_a_line(read, broken, marker):
    first, second = read(*numbered([f"{VANCOUVER[0]} {broken}", VANCOUVER[2]], marker)).entries
    assert "10.5555/jsm.2019.03.002" in first.spellings
    assert not second.spellings


@pytest.mark.parametrize("heading", ["## References", "**Works Cited**", "7. LITERATURE CITED", ""])
@pytest.mark.parametrize("style", [numbered(VANCOUVER), APA], ids=["numbered", "author-year"])
@pytest.mark.parametrize("after", ["## Figure legends", "Acknowledgements", ""])
@pytest.mark.parametrize(("width", "gap"), [(70, "\n"), (1000, "\n\n")])
def test_no_sentence_of_a_manuscript_is_an_entry(read, heading, style, after, width, gap):
    before = ["# A secret study, 2024", *SENTENCES, "## Methods", *numbered(SENTENCES), heading]
    found = read(
        gap.join(textwrap.fill(each, width) for each in [*before, *style, after, *SENTENCES])
    )
    assert texts(found) == letters(re.sub(r"^\d\. ", "", each) for each in style)
    assert "secret" not in str(found.entries).lower()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\ntitle: Secret\nauthor: Poe\ndate: 2024\nbibliography: a.bib\n---\n# References", ""),
        ("Title: Secret\nAuthors: Poe\nKeywords: a\nFunding: b\nWords: 9\nReferences", ""),
        ("| Title | DOI |\n|--|--|\n| Secret | 10.5555/secret |\n\nReferences", ""),
        ("References", "# Cite us\n```bibtex\n@article{us, title={Secret}, year=2024}\n```"),
        ("References", "Table 1. Studies\n" + "Poe et al. (2020), secret trial, 12-19.\n" * 3),
    ],
    ids=["front matter", "title page", "table before", "BibTeX", "table after"],
)
@pytest.mark.parametrize("style", [numbered(VANCOUVER), APA], ids=["numbered", "author-year"])
def test_the_other_parts_of_a_manuscript_are_no_entries(read, before, after, style):
    found = read(before, *style, after)
    assert len(found.entries) == len(style) and "secret" not in str(found).lower()


def test_a_paragraph_beside_a_list_is_no_part_of_an_entry(read):
    long = "Secret Dunes (Roots) grow" + " along many windy northern shores," * 9 + " it seems."
    book = "Poe, E. (1871). Primitive Dunes. 2 vol. John Murray."
    found = read(long, *PHYSICS, book, f"Having {long[21:]}")
    assert texts(found) == letters([*PHYSICS, book])
    wrapped = read(*PHYSICS, textwrap.fill(book, 40), textwrap.fill(f"Having {long[21:]}", 40))
    assert texts(wrapped) == letters([*PHYSICS, book])


def test_a_list_goes_on_after_a_figure(read):
    listed = numbered(VANCOUVER)
    found = read("References", *listed[:2], "Figure 1. Dunes", SENTENCES[0], *listed[2:])
    assert (keys(found), texts(found)) == (list("12345"), letters(VANCOUVER))


def test_a_manuscript_without_a_list_is_refused(read):
    with pytest.raises(UsageError, match="holds no references"):
        read("# A study", *SENTENCES, "# Literature", *SENTENCES)


@pytest.mark.parametrize(
    ("lines", "doubt"),
    [
        (
            [
                "Aabye G (2016) Muons. Harbour Press, Leeds Dorrant M, Stelzl T (2006) Ant "
                "colonies for harbour berth scheduling. Oper Rev 9:1-20",
                *APA,
            ],
            "line 1 seems to be two",
        ),
        (
            [textwrap.fill(each, 60) for each in numbered(VANCOUVER) if each[0] != "3"],
            "from 2 to 4",
        ),
    ],
)
def test_a_doubtful_split_is_told(read, lines, doubt):
    assert doubt in " ".join(read(*lines).doubts)


def test_a_citation_of_any_length_is_an_entry(read):
    names = ", ".join(f"Author{chr(97 + n % 26)} AB" for n in range(500))
    for width in (80, 10_000):
        long = textwrap.fill(f"{names}, {VANCOUVER[0]} doi:10.5555/a", width)
        first, _ = read(long, VANCOUVER[2]).entries
        assert "marram grass" in first.text and first.spellings == ("10.5555/a",)
    annotated = f"{VANCOUVER[0]} doi:10.5555/a {'note ' * 1000}"
    assert read(*numbered([annotated, VANCOUVER[2]])).entries[0].spellings == ("10.5555/a",)


def test_word_counts_the_entries_and_hides_what_was_deleted(tmp_path):
    deleted = f"<w:del>{word.run('Poe E. Gone. J Gone. 1999;1:1.')}</w:del>"
    link = word.field(' HYPERLINK "https://doi.org/10.5555/a" ', "[CrossRef]")
    path = word.save_word(
        tmp_path / "manuscript",
        *map(word.paragraph, SENTENCES),
        word.paragraph("References", looks=word.HEADING),
        word.paragraph(VANCOUVER[0], deleted, link, looks=word.NUMBERED),
        *(word.paragraph(each, looks=word.NUMBERED) for each in VANCOUVER[1:]),
        word.paragraph("What the figures show", looks=word.HEADING),
        *map(word.paragraph, SENTENCES),
    )
    found = read_bibliography(path)
    assert (keys(found), found.doubts) == (list("12345"), [])
    assert texts(found) == letters([VANCOUVER[0] + "CrossRef", *VANCOUVER[1:]])
    assert [each.spellings for each in wanted_from_file(path)] == [("10.5555/a",)]


ITEM = {
    "title": "Root depth and winter survival of marram grass on exposed northern dunes",
    "author": [{"family": "Varley"}],
    "issued": {"date-parts": [["2019"]]},
    "DOI": "10.5555/a",
    "abstract": "A secret",
}
RECORD = (
    f"<EndNote><Cite><record><titles><title>{ITEM['title']}</title></titles><dates><year>2019"
    "</year></dates><electronic-resource-num>10.5555/a</electronic-resource-num></record></Cite>"
    "</EndNote>"
)
ENCODED = f"<w:fldData>{b64encode(RECORD.encode() + bytes(1)).decode()}</w:fldData>"


@pytest.mark.parametrize(
    ("citation", "list_field"),
    [
        (word.zotero_citation("[1]", ITEM), ' ADDIN ZOTERO_BIBL {"uncited":[]} CSL_BIBLIOGRAPHY '),
        (word.field(f" ADDIN EN.CITE {RECORD}", "[1]"), " ADDIN EN.REFLIST "),
        (word.field_mark("begin", ENCODED) + word.field_mark("end"), " ADDIN EN.REFLIST "),
    ],
    ids=["Zotero", "EndNote", "EndNote, encoded"],
)
def test_a_reference_managers_fields_give_the_dois_that_the_style_leaves_out(
    tmp_path, citation, list_field
):
    body = [word.paragraph(each, citation) for each in SENTENCES]
    [entry] = read_bibliography(word.save_word(tmp_path / "unlisted", *body)).entries
    assert (entry.spellings, entry.title) == (("10.5555/a",), ITEM["title"])

    first, *others = numbered(VANCOUVER)
    listed = [word.paragraph(word.field_start(list_field), first), *map(word.paragraph, others)]
    end = word.paragraph(word.field_mark("end"))
    found = read_bibliography(word.save_word(tmp_path / "listed", *body, *listed, end, *body))
    assert (keys(found), texts(found)) == (list("12345"), letters(VANCOUVER))
    assert [entry.spellings for entry in found.entries] == [("10.5555/a",), *[()] * 4]


@pytest.mark.parametrize("kind", ["endnotes", "footnotes"])
def test_references_in_words_notes(tmp_path, kind):
    notes = [word.paragraph(each) for each in [*VANCOUVER, SENTENCES[0]]]
    path = word.save_word(tmp_path / "m", *map(word.paragraph, SENTENCES), **{kind: notes})
    assert list(filter(None, texts(read_bibliography(path)))) == letters(VANCOUVER)


@pytest.mark.parametrize(
    "item",
    [
        r"""\bibitem[{Varley and M{\"u}ller(2019)}]{varley}
        R.~Varley and T.~M{\"u}ller. \newblock Root depth of {M}arram grass.
        \newblock {\em J. Shore Manag.}, 41:112--119, 2019. \newblock \doi{10.5555/a\_b}.""",
        r"""\bibitem [{\citenamefont {Varley}(2019)}]{varley}%
        \BibitemOpen \bibfield {author} {\bibinfo {author} {\bibfnamefont {R.}~\bibnamefont
        {Varley}}\ and\ \bibinfo {author} {T.~M\"uller}},\ \href {\doibase 10.5555/a_b} {\bibfield
        {journal} {\bibinfo {journal} {J. Shore Manag.}\ }\textbf {\bibinfo {volume} {41}},\
        \bibinfo {pages} {112} (\bibinfo {year} {2019})}\BibitemShut {NoStop}%""",
        r"""\bibitem{varley} Varley, R., M\"{u}ller, T.: Root depth. J. Shore Manag. \textbf{41},
        112 (2019). \urlprefix\url{https://doi.org/10.5555/a_b}""",
        r"""\bibitem{varley} Varley R, Müller T (2019) Root depth. J Shore Manag 41:112.
        doi:10.5555/a\_b""",
        r"""\bibitem[Varley(2019)]{varley} Varley, R., M\"uller, T., 2019. J. Shore Manag. 41, 112.
        \newblock \href {http://dx.doi.org/10.5555/a_b} {\path{doi:10.5555/a_b}}.""",
    ],
)
def test_the_bibliography_of_tex(read, item):
    first, second = read(
        SENTENCES[0],
        r"\begin{thebibliography}{10}\providecommand{\doi}[1]{doi: #1}",
        item,
        r"% \bibitem{gone} E. Poe, Gone 1, 1 (1999).",
        r"\bibitem{book} M. Dorrant, \emph{Tabu tides} (Harbour Press, 2004).",
        r"\end{thebibliography}",
        SENTENCES[1],
    ).entries
    assert (first.key, first.spellings[0]) == ("varley", "10.5555/a_b")
    assert re.search(r"Varley.*Müller.*J\.? Shore Manag.*41.*112", first.text)
    assert second.text == "M. Dorrant, Tabu tides (Harbour Press, 2004)."


def test_the_bbl_of_biber(read):
    entry = r"""\entry{varley}{article}{}
      \name{author}{1}{}{{{hash=1}{family={M\"uller},familyi={M\bibinitperiod},given={Tove}}}}
      \field{journaltitle}{Shores} \field{title}{Root depth of {M}arram} \field{year}{2019}
      \field{pages}{112\bibrangedash 119}
      \verb{doi}
      \verb 10.5555/a_b
      \endverb
    \endentry"""
    [found] = read(r"\refsection{0}", entry, entry).entries
    assert (found.key, found.spellings) == ("varley", ("10.5555/a_b",))
    assert (found.title, found.authors, found.year) == ("Root depth of Marram", "Müller", 2019)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("<TEI>\n<idno>10.5555/a</idno>\n</TEI>", "TEI XML"),
        ('<?xml version="1.0"?>\n<!-- x -->\n<shelf><id>10.5555/a</id></shelf>', "<shelf>"),
        ("RT Journal Article\nA1 Varley, R\nT1 Root depth\nYR 2019\nDO 10.5555/a", "RefWorks"),
        ("=LDR  00000nam\n=024  7\\$a10.5555/a\n=245  10$aRoot depth", "MARC"),
        ("Title: Root depth\nAuthor: Varley\nDOI: 10.5555/a", "tagged format"),
        (r"{\rtf1 Varley 2019 10.5555/a}", "Rich Text"),
        ("%PDF-1.7 10.5555/a", "a PDF"),
    ],
)
def test_a_format_without_a_reader_is_refused_by_name(read, tmp_path, text, name):
    with pytest.raises(UsageError, match=name):
        read(text)
    with pytest.raises(UsageError, match=name):
        wanted_from_file(tmp_path / "list.txt")


@pytest.mark.parametrize(
    ("frame", "filling"),
    [
        *(("@article{k, title = {T} FILL doi = {10.5555/a}", each) for each in " \n\xa0a{,="),
        ("@article{k, title = {\\em FILL}, doi = {10.5555/a FILL}}", " "),
        ("AU  - A\nN1  - FILL\nDO  - 10.5555/a FILL\nER  -", " "),
        ("PMID- 1\nTI  - FILL\nAID - 10.5555/a FILL [doi]", " "),
        ("\\bibitem{k} FILL \\doi{10.5555/a}", "{"),
        *((f"{VANCOUVER[0]} doi:10.5555/a FILL.", each) for each in (" ", "A. ", "(", "[", "*")),
        ("10.5555/a FILL\n", " "),
        *(("<p>10.5555/a FILL", each) for each in ("<a ", "<!--", "<i>")),
    ],
)
def test_a_long_run_of_one_sign_takes_little_time(read, frame, filling):
    read(frame.replace("FILL", filling))
    start = time.process_time()
    found = read(frame.replace("FILL", filling * (100_000 // len(filling))))
    assert time.process_time() - start < 2
    assert "10.5555/a" in found.entries[0].spellings


@pytest.mark.real_data
@pytest.mark.parametrize(("is_numbered", "share"), [(True, 0.99), (False, 0.95)])
def test_real_lists_from_pdfs_are_split_rightly(real_data, is_numbered, share):
    counts = check_accuracy.splitting(pdf_lists(real_data, half=1)[::3], is_numbered=is_numbered)
    assert counts["right"] >= share * counts["entries"] > 1000
