"""Which work a reference is taken to describe."""

import polars as pl
import pytest

from benchmarks import reference_accuracy
from crossduck.transforms.references import blocking
from crossduck.transforms.references.descriptions import REFERENCE, WORK, read_works
from crossduck.transforms.references.matcher import match

TITLE = "Uptake of CO2 by β-mosses in the rivers of Łódź"


def described(doi, title, name, year, journal, volume=None, page=None, **more):
    lists = {"titles": title, "names": name, "years": year, "containers": journal, "pages": page}
    listed = {key: value if isinstance(value, list) else [value] for key, value in lists.items()}
    return {"doi": doi, "type": "journal-article", "volume": volume} | listed | more


HYDROLOGY = "The Journal of Applied River Hydrology"
PNAS = "Proceedings of the National Academy of Sciences"
CVPR = "2016 IEEE Conference on Computer Vision and Pattern Recognition (CVPR)"
HERONS = "Herons and their prey on tidal flats"
WORKS = [
    described("moss", TITLE, ["Müller", "Roe"], 2020, HYDROLOGY, "7", "112-119", issue="2"),
    described("erratum", f"Erratum to: {TITLE}", "Müller", 2020, HYDROLOGY, "7", "530"),
    described("comment", f"{TITLE}: Comment", "Poe", 2021, HYDROLOGY, "8", "44"),
    described("preprint", TITLE, "Müller", 2019, None, type="posted-content"),
    described("cover", HYDROLOGY, None, 2020, HYDROLOGY, "7", "i"),
    described("first", f"{HERONS}, Part I", "Ito", 2001, PNAS, "98", "10-19"),
    described("second", f"{HERONS}, Part II", "Ito", 2001, PNAS, "98", "20-29"),
    described(
        "lancet", "RETRACTED: Eels and the moon", "de la Mare", 1998, "The Lancet", "351", "637"
    ),
    described("letter", "A boson", "Aad", 2012, "Physics Letters B", "716", "30-61"),
    described("numbered", "Ferns at night", "Okafor", 2015, "PLOS ONE", "10", "e0123456"),
    described(
        "russian", "Динамика численности бобра в Карелии", "Журавлёв", 2017, "Экология", "4", "55"
    ),
    described("chinese", "长江流域水资源承载力研究", "林", 2018, "水科学进展", "29", "301"),
    described("book", "The natural history of estuaries", "Green", 1968, None, type="monograph"),
    described("review", "The natural history of estuaries", "Shaw", 1969, "Oikos", "20", "160"),
    described("twin-a", "Salt marshes under rising seas", "Lee", 2010, "Oikos", "119", "5"),
    described("twin-b", "Salt marshes under rising seas", "Lee", 2010, "Oikos", "119", "5"),
    described(
        "alone",
        "Lichens as monitors of air quality",
        "Nowak",
        2005,
        "Oikos",
        "110",
        "71",
        issue="1",
    ),
    described("waves", "Waves on coasts: 1. A new approach", "Illig", 2005, "Oikos", "110", "9"),
    described("alloys", "On superconducting alloys. I", "Gorkov", 1959, "Soviet Physics JETP", "9"),
    described("residual", "Deep residual learning", "He", 2016, CVPR, type="proceedings-article"),
    described("korean", "청소년의 스마트폰 사용과 수면", "김", 2019, "보건학회지", "45", "12"),
    described("particle", "A meson", "Aad", 2016, "Particle Letters", "3", "31"),
    described("xue", "Auctions with budgets", "Xue", 2014, "Review of Economic Studies", "58", "1"),
    described("sequel", "Dune beetles of Namibia. Part 2", "Ncube", 1990, "Oikos", "57", "9"),
]
MOSS = {"title": TITLE, "author": "Müller", "year": 2020, "journal": HYDROLOGY}
PLACE = {"year": 2020, "journal": "J. Appl. River Hydrol.", "volume": "7", "page": "112"}
LICHENS = {"title": "Lichens as monitors of air quality", "author": "Nowak", "year": 2005}
IN_A_VOLUME = {"year": 2005, "journal": "Oikos", "volume": "110"}
IN_OIKOS = IN_A_VOLUME | {"author": "Nowak"}
RESIDUAL = {"title": "Deep residual learning", "author": "He", "year": 2016}
AT_A_PAGE = {"year": 2014, "journal": "Rev Econ Stud", "volume": "58", "page": "1"}
CASES = {
    "all fields": (MOSS | PLACE, "moss"),
    "no volume yet": (MOSS, "moss"),
    "other spellings": (
        MOSS
        | {
            "title": "UPTAKE OF CO<sub>2</sub> BY BETA MOSSES IN THE RIVERS OF LODZ.",
            "author": "Mueller J",
        },
        "moss",
    ),
    "a typing error": (MOSS | {"title": TITLE.replace("rivers", "rivres")} | PLACE, "moss"),
    "a wrong page": (MOSS | PLACE | {"page": "121"}, "moss"),
    "no title": (PLACE | {"author": "J. Müller"}, "moss"),
    "no title or author": (PLACE, "moss"),
    "a year off": (PLACE | {"year": 2021}, "moss"),
    "two years off": (PLACE | {"year": 2022}, None),
    "an acronym": (PLACE | {"journal": "JARH"}, "moss"),
    "a surname in a volume": (IN_OIKOS, None),
    "a surname in an issue": (IN_OIKOS | {"issue": "1"}, "alone"),
    "the other part of a volume": (
        {"title": "Waves on coasts: 2. Their height", "author": "Illig"} | IN_A_VOLUME,
        None,
    ),
    "Xu is not Xue": (AT_A_PAGE | {"author": "Xu"}, None),
    "Xue": (AT_A_PAGE | {"author": "Xue"}, "xue"),
    "an acronym in a text": ("Xue, L. (2014), RES 58, 1", "xue"),
    "a last word like an acronym": (AT_A_PAGE | {"journal": "Cem Concr Res"}, None),
    "the same in a text": ("Cem. Concr. Res. 58, 1 (2014)", None),
    "the data of an article": (f'Nowak, P. 2005. Data and Code for: "{LICHENS["title"]}."', None),
    "two references in one": (
        f"Nowak P (2005) {LICHENS['title']}. Oikos 110:71. "
        "Xue L (2014) Auctions with budgets. Review of Economic Studies 58:1",
        None,
    ),
    "no volume": (PLACE | {"author": "Müller", "volume": None}, "moss"),
    "another journal": (PLACE | {"author": "Müller", "journal": "J. Appl. Phys."}, None),
    "a sister journal": (PLACE | {"journal": f"{HYDROLOGY} Letters"}, None),
    "another issue": (PLACE | {"issue": "3"}, None),
    "another author": (PLACE | {"author": "Smith"}, None),
    "another paper on the page": (PLACE | {"author": "Müller", "title": "Weirs and salmon"}, None),
    "broken lines": (
        "Müller J, Roe A (2020) Up-\ntake of CO2 by β-mosses in the riv- ers of Łódź. "
        "J Appl River Hy-\ndrol 7:112-\n119",
        "moss",
    ),
    "Vancouver": (f"Müller J, Roe A. {TITLE}. J Appl River Hydrol. 2020 May;7(2):112-9.", "moss"),
    "IEEE": (
        "J. Müller and A. Roe, J. Appl. River Hydrol., vol. 7, no. 2, pp. 112–119, 2020.",
        "moss",
    ),
    "a place alone": ("Lancet 351, 637 (1998)", "lancet"),
    "a long journal alone": (f"{PNAS} USA 98, 20 (2001)", "second"),
    "a collaboration": ("FROST Collaboration, Phys. Lett. B 716 (2012) 30", "letter"),
    "a series by that word": (
        {"journal": "Phys. Lett., Ser. B", "volume": "716", "page": "30", "year": 2012},
        "letter",
    ),
    "part for particle": ("Part. Lett. 3, 31 (2016)", "particle"),
    "another series": ("Phys. Lett. A 716 (2012) 30", None),
    "an article number": ("Okafor N (2015) PLoS One 10: e0123456", "numbered"),
    "a retracted work": ("de la Mare W. Eels and the moon. Lancet, 1998.", "lancet"),
    "other words at the place": ("Smith, A. (1998). The uses of sleep. Lancet, 351, 637.", None),
    "the journal is no title": (f"Smith, A. (2020). Weirs of Wales. {HYDROLOGY}, 7, 300.", None),
    "Cyrillic": (
        "Журавлев А. Динамика численности бобра в Карелии // Экология. 2017. Т. 4. С. 55.",
        "russian",
    ),
    "Chinese": (
        "林海音，王明．长江流域水资源承载力研究[J]．水科学进展，2018，29(3)：301-310．",
        "chinese",
    ),
    "the erratum": (MOSS | {"title": f"Erratum: {TITLE}"} | PLACE | {"page": "530"}, "erratum"),
    "the comment": (f"Poe, E. 2021. “{TITLE}: Comment.” {HYDROLOGY} 8: 44.", "comment"),
    "a reply that is not held": (f"Müller, J. 2021. “{TITLE}: Reply.” {HYDROLOGY} 8: 50.", None),
    "a correction that is not held": (
        IN_OIKOS | {"title": f"Correction to: {LICHENS['title']}"},
        None,
    ),
    "the preprint": (f"Müller J (2019) {TITLE}. bioRxiv preprint.", "preprint"),
    "preprint or article": (MOSS | {"journal": None}, None),
    "title, author and year": (f"Nowak, P. 2005. {LICHENS['title']}.", "alone"),
    "a year early and no journal": (f"Nowak, P. 2004. {LICHENS['title']}.", None),
    "fields without a journal": (LICHENS, None),
    "a text with another journal": (f"Nowak, P. 2005. {LICHENS['title']}. Ecology.", None),
    "an unknown series": (f"Nowak, P. 2005. {LICHENS['title']}. IZA DP No. 12.", None),
    "an appendix": (f"Nowak, P. 2005. Internet Appendix to “{LICHENS['title']}”. Oikos.", None),
    "a bare part": ("Gorkov L (1959) On superconducting alloys. I. Sov Phys JETP 9", "alloys"),
    "another bare part": ("Gorkov L (1959) On superconducting alloys. II. Sov Phys JETP 9", None),
    "a conference": (RESIDUAL | {"book": "Proc. IEEE Conf. Comput. Vis."}, "residual"),
    "its acronym": (RESIDUAL | {"journal": "CVPR"}, "residual"),
    "a journal for a conference": (RESIDUAL | {"journal": "Pattern Recognit. Lett."}, None),
    "Korean": ("김민수 (2019). 청소년의 스마트폰 사용과 수면. 보건학회지, 45(1), 12-20.", "korean"),
    "fields with one": (LICHENS | {"journal": "Oikos"}, "alone"),
    "no year or place": (LICHENS | {"year": None, "journal": "Oikos"}, None),
    "a working paper": (LICHENS | {"journal": "NBER Working Paper 1234"}, None),
    "a thesis": ("Nowak, P. 2005. Lichens as monitors of air quality. PhD thesis, Kraków.", None),
    "a longer title": (
        "Nowak, P. 2005. Lichens as monitors of air quality in Silesian towns.",
        None,
    ),
    "part I": (f"Ito K. 2001. {HERONS}, part I. {PNAS}.", "first"),
    "part 2": (
        {"title": f"{HERONS}: part 2", "author": "Ito", "year": 2001, "journal": "PNAS"},
        "second",
    ),
    "no part": ({"title": HERONS, "author": "Ito", "year": 2001, "journal": "PNAS"}, None),
    "a part that is not held": ("Ncube S (1990) Dune beetles of Namibia. Part 1. Oikos 57", None),
    "a book, not its review": (
        {"book": "The Natural History of Estuaries", "author": "Green", "year": 1968},
        "book",
    ),
    "two works fit": ("Lee H (2010) Salt marshes under rising seas. Oikos 119:5", None),
    "nothing said": ({"title": "", "text": "?"}, None),
}


def found(references, works):
    rows = [{"text": each} if isinstance(each, str) else each for each in references]
    frame = pl.DataFrame(rows, schema=REFERENCE).with_row_index("id")
    links = dict(match(frame, pl.DataFrame(works, schema=WORK)).select("id", "doi").rows())
    return [links.get(number) for number in range(len(rows))]


@pytest.fixture(scope="module")
def answers():
    return dict(zip(CASES, found([case for case, _ in CASES.values()], WORKS), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_a_reference(answers, name):
    assert answers[name] == CASES[name][1]


def test_a_link_depends_on_neither_order_nor_other_references(answers):
    names = list(CASES)[::-3]
    assert found([CASES[name][0] for name in names], WORKS[::-1]) == [answers[n] for n in names]


def test_either_side_may_be_empty():
    assert (found([], WORKS), found([MOSS], [])) == ([], [None])


@pytest.mark.parametrize(("more", "expected"), [(-1, "alone"), (0, None)])
def test_a_title_that_too_many_works_of_a_year_share_finds_none(more, expected):
    namesakes = [
        described(f"{year}.{n}", LICHENS["title"], "Smith", year, "Ibis")
        for year in (1990, 2005)
        for n in range(blocking.MOST_WORKS_FOR_A_KEY + more)
    ]
    assert found([LICHENS | {"journal": "Oikos"}], WORKS + namesakes) == [expected]


def test_keys_stay_what_homes_have_stored():
    works = read_works(pl.DataFrame([{"doi": "a", "titles": ["Eels"]}]))
    assert blocking.work_keys(works)["key"].to_list() == [1037665475301]


@pytest.mark.real_data
def test_real_strings_from_pdfs(real_data):
    labelled = reference_accuracy.strings(real_data / "citations/strings.jsonl.gz", "tuning")
    measured = reference_accuracy.accuracies(labelled)["all"]
    assert measured.precision > 0.996
    assert measured.recall > 0.98
