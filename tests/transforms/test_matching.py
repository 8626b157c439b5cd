import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.matching_scenarios import accuracies, accuracy_of, held_out, registry_in
from crossduck.transforms.matching.matcher import Matcher
from tests.support.analytics import warehouse_of
from tests.support.common import work
from tests.support.ror import organization, ror

HOSPITAL, COMPANY, FACILITY = ({"types": [kind]} for kind in ("healthcare", "company", "facility"))
STATE = {"types": ["government"]}
SCHOOL = "University of Tidemouth School of Medicine"
REGISTRY = [
    organization(1, "University of Tidemouth", ("GB", "Tidemouth"), acronyms=["UOT"]),
    organization(2, "Saltmarsh Hospital", ("GB", "Tidemouth"), parents=[1], **HOSPITAL),
    organization(3, "Brackenfield University", ("US", "Dunmoor")),
    organization(4, "Brackenfield University", ("CN", "Lanshui"), labels=["蕨田大学"]),
    organization(5, "Brackenfield University", ("US", "Eastwick")),
    organization(
        6, "Technische Universität Grünwald", ("DE", "Grünwald"), aliases=["Grünwald Tech"]
    ),
    organization(7, "Institute of Physics", ("PL", "Wodnik"), parents=[8], **FACILITY),
    organization(8, "Polish Academy of Tides", ("PL", "Wodnik"), types=["government"]),
    organization(9, "Old Harbour College", status="withdrawn", successors=[10]),
    organization(10, "Older Harbour College", status="withdrawn", successors=[1]),
    organization(11, "Mistaken Marlow College", status="withdrawn"),
    organization(12, "Kelpworks (United States)", ("US", "Dunmoor"), **COMPANY),
    organization(13, "Kelpworks (France)", ("FR", "Roscanvel"), parents=[12], **COMPANY),
    organization(14, "Limpet Laboratory", ("GB", "Tidemouth"), parents=[1], **FACILITY),
    organization(
        15, "Agence des Marées", ("FR", "Roscanvel"), acronyms=["ADMAR"], funder_ids=["1"]
    ),
    organization(16, "Estuary Research Office", parents=[17], funder_ids=["2"]),
    organization(17, "Ministry of Shores", funder_ids=["3"]),
    organization(18, "Dune Trust", status="inactive", successors=[17], funder_ids=["4"]),
    organization(19, "Loop College of Arden", status="withdrawn", successors=[19]),
    organization(20, "Wilhelm Woge University Salzheim", ("DE", "Salzheim")),
    organization(21, "Mtkvari Academy", ("GE", "Tbilisi")),
    organization(22, "Plankton Biology Laboratory", ("DE", "Salzheim"), acronyms=["PBLAB"]),
    organization(23, "Plankton Biology Laboratory", ("DE", "Grünwald"), parents=[22]),
    organization(24, "Gannet Navigation Academy", ("GB", "Tidemouth"), parents=[1]),
    organization(25, "Samphire Research Institute", ("CN", "Lanshui"), **FACILITY),
    organization(26, "Université de Roscanvel", ("FR", "Roscanvel")),
    organization(27, "Tidemouth Medicine", ("GB", "Tidemouth"), types=["other"], aliases=[SCHOOL]),
    organization(
        28,
        "Roscanvel Sky Observatory",
        ("FR", "Roscanvel"),
        aliases=["ROSKY - Université de Roscanvel"],
        acronyms=["ROSKY"],
        **FACILITY,
    ),
    organization(29, "Hôpital Nord", ("FR", "Roscanvel"), **HOSPITAL),
    organization(30, "Institut du Varech", ("FR", "Plouvarec"), **FACILITY),
    organization(31, "Centre des Courants", ("FR", "Roscanvel"), acronyms=["CNRC"], **STATE),
    *(
        organization(100 + n, f"Unit {n} of Currents", ("FR", None), parents=[31])
        for n in range(10)
    ),
    organization(32, "Ansgar Velde University of the Fens", ("DE", "Salzheim")),
    organization(33, "Affiliated Hospital of Brackenfield University", ("CN", None), **HOSPITAL),
    organization(34, "Marram University", ("US", "Dunmoor"), funder_ids=["5"]),
    organization(35, "Marram University", ("PH", None)),
    organization(36, "Sedge State System", ("US", "Eastwick"), aliases=["University of Sedge"]),
    organization(37, "University of Sedge Eastwick", ("US", "Eastwick"), parents=[36]),
]


@pytest.fixture(scope="module")
def registry():
    return warehouse_of(work("10.1000/a"), ror=REGISTRY).sql("FROM organizations").pl()


@pytest.fixture(scope="module")
def matcher(registry):
    return Matcher(registry)


def answers(matcher, texts, role="affiliation"):
    names = pl.DataFrame({"text": texts}, {"text": pl.String}).with_columns(role=pl.lit(role))
    return matcher.match(names)


def links(matcher, cases, role="affiliation"):
    found = answers(matcher, list(cases), role).select("text", "ror_ids").iter_rows()
    return {text: [int(ror_id[-8:-2]) for ror_id in ids or ()] for text, ids in found}


AFFILIATIONS = {
    "spellings": {
        "Dept. of Phys., Univ. of Tidemouth, UK": [1],
        "TIDEMOUTH UNIVERSITY": [1],
        "Universidad de Tidemouth": [1],
        "2Department of PhysicsUniversity of TidemouthEngland": [1],
        "University of Tidemuoth": [1],
        "Technische Universitaet Gruenwald": [6],
        "Technische Universit&#228;t Gr&uuml;nwald": [6],
        "Grunwald Tech, Germany": [6],
        "蕨田大学物理学院": [4],
        "Wilhelm Woge University, Faculty of Law, 1234 Salzheim": [20],
    },
    "several": {
        "Saltmarsh Hospital, University of Tidemouth": [1, 2],
        "University of Tidemouth, UK; Brackenfield University, Lanshui, China": [1, 4],
        "Limpet Laboratory, University of Tidemouth": [1],
        "Limpet Laboratory, Tidemouth": [14],
        "Gannet Navigation Academy, University of Tidemouth": [1],
        "Gannet Navigation Academy, Tidemouth": [24],
        SCHOOL: [1],
    },
    "namesakes": {
        "Brackenfield University": [],
        "Brackenfield University, USA": [],
        "Brackenfield University, P.R. China": [4],
        "Brackenfield University, Eastwick, MA 01234": [5],
        "Plankton Biology Laboratory (PBLAB), Salzheim, Germany": [22],
        "Plankton Biology Laboratory, Grünwald, Germany": [23],
        "Kelpworks Inc.": [12],
        "Kelpworks, Roscanvel, France": [13],
    },
    "weak evidence": {
        "UOT": [],
        "ADMAR, Roscanvel, France": [15],
        "ADMAR, Lima, Peru": [],
        "Institute of Physics": [],
        "Institute of Physics, Polish Academy of Tides": [7, 8],
        "University of Tidemouth, Kenya": [],
        "Medical University of Tidemouth": [],
        "Tidemouth University of Fine Arts": [],
        "Q.R. Medical University, Tidemouth, UK": [],
        "Samphire Research Institute": [25],
        "National Samphire Research Institute": [],
        "Université de Roscanvel, France": [26],
        "Université Roscanvel VI, France": [],
        "Tidemouth, UK": [],
        "": [],
    },
    "a telling word": {
        "Université de Roscanvel, LIVA, France": [26],
        "ROSKY - Université de Roscanvel": [28],
        "Ansgar Velde University, Germany": [32],
        "Ansgar Velde University": [],
        "Ansgar Velde Medical University, Germany": [],
    },
    "elsewhere": {
        "Hôpital Nord, Roscanvel, France": [29],
        "Hôpital Nord, Plouvarec, France": [],
        "Hôpital Nord, 29000 Plouvarec Cedex": [],
        "Hôpital Nord, Salzheim": [],
        "Saltmarsh Hospital France": [],
        "Saltmarsh Hospital, Lima, Peru. She is also at Samphire Research Institute, China": [25],
    },
    "acronyms": {
        "Université de Roscanvel, CNRC, UMR 8520, France": [26, 31],
        "Université de Roscanvel, C.N.R.C., France": [26, 31],
        "CNRC, Lima, Peru": [],
        "Member, CNRC, Université de Roscanvel": [26],
    },
    "whose": {
        "Affiliated Hospital of Brackenfield University, Lanshui, China": [4, 33],
        "Marram University": [34],
        "Marram University, Philippines": [35],
        "University of Sedge, 1 High Road, Eastwick": [37],
        "University of Sedge": [36],
    },
    "ended": {
        "Old Harbour College": [1],
        "Mistaken Marlow College": [],
        "Loop College of Arden": [],
        "Dune Trust": [17],
    },
}


@pytest.mark.parametrize("cases", AFFILIATIONS.values(), ids=AFFILIATIONS)
@pytest.mark.slow
def test_affiliations(matcher, cases):
    assert links(matcher, cases) == cases


def test_a_funder_name_gives_one_funder_or_none(matcher):
    cases = {
        "the Agence des Marees (ADMAR)": [15],
        "ADMAR": [15],
        "Ministry of Shores | Estuary Research Office": [16],
        "Agence des Marées and Ministry of Shores": [],
        "Walrus Foundation, Ministry of Shores": [],
        "Dune Trust": [18],
        "British Ministry of Shores": [17],
        "Ministry of Shores of Japan": [],
        "Saltmarsh Hospital": [],
    }
    assert links(matcher, cases, "funder") == cases


def test_a_string_gets_the_one_country_that_it_states(matcher):
    cases = {
        "The Shed, Lima, Peru": "PE",
        "The Shed Wien Österreich": "AT",
        "The Shed, U.S.A.": "US",
        "The Shed, Springfield, IL 62701": "US",
        "The Shed, Muncie, IN 47306": "US",
        "The Shed, Santa Fe, New Mexico": "US",
        "The Shed, Lebanon, New Hampshire": "US",
        "The Shed, Athens, Georgia 30602, USA": "US",
        "The Shed, Atlanta, Georgia 30332": "US",
        "The Shed, Tbilisi, Georgia": "GE",
        "The Shed, Savannah, Georgia": None,
        "The Shed, Kowloon, Hong Kong, China": "HK",
        "The Shed, Port Moresby, Papua New Guinea": "PG",
        "The Shed, Inner Mongolia, China": "CN",
        "The Shed, Sydney, New South Wales": "AU",
        "The Shed, Belfast, Northern Ireland": "GB",
        "The Shed, Peru; The Barn, Chile": None,
        "Friends of Peru": None,
        "Turkey Breeding Unit": None,
        "Write to us": None,
    }
    assert dict(answers(matcher, list(cases)).select("text", "country_code").iter_rows()) == cases


def test_an_answer_depends_neither_on_its_neighbours_nor_on_the_order_of_records(matcher, registry):
    texts = [text for cases in AFFILIATIONS.values() for text in cases]
    together = answers(matcher, texts)
    assert answers(Matcher(registry.reverse()), texts[::-1]).reverse().equals(together)
    assert pl.concat(answers(matcher, [text]) for text in texts[::4]).equals(together[::4])


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.text("University of Tidemouth,;(&U.S.A\0 1"), max_size=30))
def test_any_text_gets_one_row(matcher, texts):
    assert answers(matcher, texts)["text"].to_list() == texts


def test_a_huge_text_is_read_to_a_limit(matcher):
    cases = {"University of Tidemouth, " * 100_000: [1], "x " * 2000 + "Saltmarsh Hospital": []}
    assert links(matcher, cases) == cases


def test_accuracy_counts_pairs_of_string_and_id():
    found = pl.DataFrame({"text": ["a", "b", "c"], "ror_ids": [[ror(1), ror(3)], [ror(1)], None]})
    labels = {"a": {ror(1), ror(2)}, "b": set(), "c": {ror(1), ror(2)}}
    assert accuracy_of(labels, found) == (3, 1 / 3, 1 / 4)


def test_no_organisation_is_in_both_parts():
    labels = {f"{n} {way}": {ror(n)} for n in range(60) for way in "ab"}
    labels |= {f"{n} and next": {ror(n), ror(n + 1)} for n in range(0, 60, 2)}
    held = held_out(labels)
    parts = [
        {i for t in labels if (t in held) == side for i in labels[t]} for side in (True, False)
    ]
    assert all(parts) and parts[0].isdisjoint(parts[1])


@pytest.fixture(scope="module")
def real_matcher(real_data):
    return Matcher(registry_in(real_data / "organisations"))


CNRS, SACLAY, HOPKINS = "02feahw73", "03xjwb503", "00za53h95"
REAL = {
    "Laboratoire des Vasières, UMR CNRS, Brest, France": {CNRS},
    "BioCIS, UMR CNRS 8076, Orsay, France": {"053t9n429"},
    "Faculté des Sciences, Université Paris XII, Créteil, France": {"05ggc9x40"},
    "Université Paris 12, France": {"05ggc9x40"},
    "Institut des Marées, Université de Paris, Paris, France": {"05f82e368"},
    "Service de Pneumologie, Hôpital Nord, Amiens, France": set(),
    "Hôpital Robert Debré, Reims cedex, France": set(),
    "Ecole Nationale Supérieure d'Arts et Métiers, Meknès": set(),
    "Université Paris-Saclay, CNRS, LISN, Orsay, France": {SACLAY, CNRS},
    "Univ Paris-Saclay, C.N.R.S., 91405 Orsay Cedex": {SACLAY, CNRS},
    "Dept. of Physics, Vimala Deemed University, Madurai, India": set(),
    "Vimala Institute (Deemed to be University), Chennai, India": set(),
    "Division of Cardiology, Johns Hopkins University School of Medicine, Baltimore, MD": {HOPKINS},
    "Johns Hopkins Univ Sch of Med": {HOPKINS},
    "Johns Hopkins School of Medicine, Baltimore, Maryland, USA": {HOPKINS},
    "Marie Lannelongue Hospital France": {"02ndr3r66"},
    "Service de Physique, CEA, 91191 Gif-sur-Yvette, France": {"00jjx8s55"},
    "Omsk State Medical University of the Ministry of Health of Russian Federation": {"04qgykh45"},
    "Pan American University, Edinburg, Texas 78539, USA": set(),
    "Northeastern University": set(),
}


@pytest.mark.real_data
def test_strings_that_the_real_registry_makes_hard(real_matcher):
    found = answers(real_matcher, list(REAL)).select("text", "ror_ids").iter_rows()
    assert {text: {ror_id[-9:] for ror_id in ids or ()} for text, ids in found} == REAL
    fellowship = ["Lord Rutherford Memorial Research Fellowship"]
    assert answers(real_matcher, fellowship, "funder")["ror_ids"].to_list() == [None]


@pytest.mark.real_data
def test_accuracy_on_the_tuning_parts_of_the_labelled_sets(real_matcher, real_data):
    floors = {
        "affiliations-crossref": (0.935, 0.925),
        "affiliations-s2aff": (0.91, 0.84),
        "funders": (0.955, 0.68),
    }
    measured = accuracies(real_matcher, real_data / "organisations")
    found = {part.name: accuracy for part, accuracy in measured if not part.is_held_out}
    for name, (precision, recall) in floors.items():
        assert found[name].precision >= precision and found[name].recall >= recall, name
