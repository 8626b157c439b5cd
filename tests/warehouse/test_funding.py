import pytest

from crossduck.warehouse.storage.access import reading
from tests.support.analytics import rows, warehouse_of
from tests.support.common import work
from tests.support.ror import organization, ror

ONE, TWO, THREE = (f"10.13039/10000000{number}" for number in (1, 2, 3))
ROR, OTHER_ROR = "https://ror.org/05dxps055", "https://ror.org/021nxhr62"
ROR_IDS = [{"id": ROR, "id-type": "ROR"}]
CASES = {
    "known": (
        [{"DOI": ONE, "name": "Fundação Tide & Wind"}, {"DOI": TWO, "name": "Science Fund"}],
        [
            (ONE, "Fundação Tide & Wind", None, None, False),
            (TWO, "Science Fund", None, None, False),
        ],
    ),
    "namesake": (
        [{"DOI": THREE, "name": "Science fund"}],
        [(THREE, "Science fund", None, None, False)],
    ),
    "repeats": (
        [
            {"DOI": ONE, "name": "TW"},
            {"DOI": ONE, "name": "T.W.", "award": ["AB-1", "ab\u20101", "N/A", "AB-2"]},
            {"name": "tw", "award": ["AB-1", "AB-3"]},
        ],
        [(ONE, "TW", f"AB-{number}", None, False) for number in (1, 2, 3)],
    ),
    "placeholders": (
        [{"DOI": ONE, "name": "TW", "award": ["N/A", "NA", "-", "n.a.", "Not applicable", "000"]}],
        [(ONE, "TW", None, None, False)],
    ),
    "same-number": (
        [{"name": "甲基金", "award": ["7"]}, {"name": "乙基金", "award": ["7"]}],
        [(None, "乙基金", "7", None, False), (None, "甲基金", "7", None, False)],
    ),
    "by-other-work": (
        [{"name": "The FUNDACAO Tide and Wind."}],
        [(ONE, "The FUNDACAO Tide and Wind.", None, None, True)],
    ),
    "by-registry": ([{"name": "tfa"}], [(THREE, "tfa", None, None, True)]),
    "two-meanings": ([{"name": "Science Fund"}], [(None, "Science Fund", None, None, False)]),
    "no-name": ([{"DOI": THREE}], [(THREE, "Third Fund", None, None, False)]),
    "only-award": ([{"award": ["X1"]}], [(None, None, "X1", None, False)]),
    "ror": ([{"name": "Rock Trust", "id": ROR_IDS}], [(None, "Rock Trust", None, ROR, False)]),
    "typeset-award": (
        [{"DOI": ONE, "name": "TW", "award": ["AB\u20101\u20132"]}],
        [(ONE, "TW", "AB-1-2", None, False)],
    ),
    "two-rors": (
        [
            {"DOI": ONE, "name": "Ministry", "id": ROR_IDS},
            {"name": "Ministry", "id": [{"id": OTHER_ROR, "id-type": "ROR"}]},
        ],
        [(ONE, "Ministry", None, ROR, False), (None, "Ministry", None, OTHER_ROR, False)],
    ),
    "by-two-rors": (
        [{"name": "Ministry"}, {"name": "the ministry"}],
        [(None, "Ministry", None, None, False)],
    ),
    "by-ror": ([{"name": "Rock Trust"}], [(None, "Rock Trust", None, ROR, True)]),
}


@pytest.fixture(scope="module")
def db():
    project = {"funding": [{"type": "grant", "funder": {"DOI": TWO, "name": "SF"}}]}
    return warehouse_of(
        *(work(f"10.5555/{name}", funder=funders) for name, (funders, _) in CASES.items()),
        *(
            work(f"10.5555/again{n}", funder=[CASES["known"][0][0], *CASES["ror"][0]])
            for n in (1, 2)
        ),
        work("10.5555/grant", type="grant", award="G-9", project=[project, project]),
        funders=[{"id": "100000003", "name": "Third Fund", "alt-names": ["TFA"]}],
    )


def funding(db, name, columns="funder_doi, funder_name, award, ror_id, is_inferred"):
    return rows(db, f"SELECT {columns} FROM funding WHERE doi = '10.5555/{name}' ORDER BY ALL")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_funding_rows(db, name):
    assert funding(db, name) == CASES[name][1]


def test_a_grant_has_its_funder_and_own_award_once(db):
    assert funding(db, "grant") == [(TWO, "SF", "G-9", None, False)]


def named(name, *ids):
    """A work for each id that is deposited with the name, and one with the name alone."""
    others = [
        work(f"10.5555/{n}", funder=[{"name": name, "DOI": doi}]) for n, doi in enumerate(ids)
    ]
    return [*others, work("10.5555/bare", funder=[{"name": name}])]


IDENTITY = "funder_doi, ror_id, source, is_inferred"


@pytest.mark.parametrize(
    ("ids", "winner"),
    [
        ([ONE], None),
        ([ONE] * 2, None),
        ([ONE] * 3, ONE),
        ([ONE] * 3 + [TWO], ONE),
        ([ONE] * 5 + [TWO, THREE], None),
    ],
)
@pytest.mark.slow
def test_other_works_decide_only_by_a_clear_majority_of_several(ids, winner):
    db = warehouse_of(*named("NSF", *ids))
    assert funding(db, "bare", IDENTITY) == [(winner, None, winner and "majority", bool(winner))]


def test_one_work_is_one_vote_however_many_awards_it_lists():
    listed = [{"name": "Hunan Fund", "DOI": ONE, "award": [f"A{n}", f"B{n}"]} for n in range(3)]
    db = warehouse_of(work("10.5555/a", funder=listed), *named("Hunan Fund"))
    assert funding(db, "bare", IDENTITY) == [(None, None, None, False)]


@pytest.mark.parametrize(
    ("ror_name", "in_registry", "correction", "expected"),
    [
        ("Rock Trust", False, None, (ONE, None, "majority", True)),
        ("Marsh Research Fund", False, None, (TWO, ror(1), "matched", True)),
        ("Rock Trust", True, None, (THREE, None, "matched", True)),
        ("Marsh Research Fund", True, None, (THREE, None, "matched", True)),
        ("Rock Trust", True, ror(1), (TWO, ror(1), "corrected", True)),
        ("Marsh Research Fund", True, "none", (None, None, "corrected", False)),
    ],
)
@pytest.mark.slow
def test_deposit_beats_correction_beats_registries_beat_majority(
    ror_name, in_registry, correction, expected
):
    name = "Marsh Research Fund"
    db = warehouse_of(
        *named(name, ONE, ONE, ONE),
        funders=[{"id": "100000003", "name": name}] if in_registry else [],
        ror=[organization(1, ror_name, types=["funder"], funder_ids=["100000002"])],
        corrections=correction and {name: [] if correction == "none" else [correction]},
    )
    assert funding(db, "bare", IDENTITY) == [expected]
    assert funding(db, "0", IDENTITY) == [(ONE, None, "deposited", False)]


@pytest.mark.slow
def test_of_an_organisations_funder_dois_a_name_gets_its_usual_one():
    fund = organization(1, "Marsh Research Fund", funder_ids=["100000001", "100000002"])
    db = warehouse_of(*named("Marsh Research Fund", TWO, TWO, TWO), ror=[fund])
    assert funding(db, "bare", IDENTITY) == [(TWO, ror(1), "matched", True)]


@pytest.mark.slow
def test_ror_and_funder_registry_ids_fill_each_other():
    db = warehouse_of(
        work("10.5555/doi", funder=[{"DOI": TWO}]),
        work("10.5555/ror", funder=[{"id": ROR_IDS}]),
        work("10.5555/both", funder=[{"DOI": ONE, "name": "RT"}, {"id": ROR_IDS}]),
        ror=[
            organization(1, "Rock", funder_ids=["100000001", "100000002"]) | {"id": ROR},
            organization(2, "Duplicate", funder_ids=["100000002"], status="withdrawn"),
        ],
    )
    assert [funding(db, name) for name in ("doi", "ror", "both")] == [
        [(TWO, "Rock", None, ROR, False)],
        [(ONE, "Rock", None, ROR, False)],
        [(ONE, "RT", None, ROR, False)],
    ]


NSF, NIH, NSFC, JSPS = ONE, TWO, "10.13039/501100001809", "10.13039/501100001691"
# The deposited id, name and award; and funder_doi, source and has_conflict.
AWARDED = [
    ((None, "NSF CAREER", "CCF-1845171"), (NSF, "award", False)),
    ((None, "U.S. nsf grant", "#1845171"), (NSF, "award", False)),
    ((None, "JSPS KAKENHI", "JP19K12345"), (JSPS, "award", False)),
    ((None, "NSF of China", "51275321"), (NSFC, "award", False)),
    ((None, "NSF/NIH CRCNS", "R01 MH115557"), (NIH, "award", False)),
    ((None, "EPSRC Fellowship", "EP/I021795/1"), ("10.13039/501100000266", "award", False)),
    ((None, "ERC under Horizon 2020", "StG 310886"), ("10.13039/501100000781", "award", False)),
    ((None, "NSF CAREER award CCF 0845701", None), (NSF, "award", False)),
    ((None, "National Institutes of Health Research Grants", "DK19974"), (NIH, "award", False)),
    ((None, "NSF CAREER", "N/A"), (None, None, False)),
    ((None, "NSF Jiangsu", "BK20140646"), (None, None, False)),
    ((None, "Beijing NSF", "4182012"), (None, None, False)),
    ((None, "Transfer Fund", "1845171"), (None, None, False)),
    ((NSF, "National Science Foundation of China (NSFC)", "51275321"), (NSF, "deposited", True)),
    ((NSF, "Swiss National Science Foundation", "200021_165843"), (NSF, "deposited", True)),
    ((NSF, "National Natural Science Foundation of China", "-"), (NSF, "deposited", True)),
    ((NSF, "National Institute on Aging", "U54AG063546"), (NSF, "deposited", True)),
    ((NSFC, "US National Science Foundation", "DMS-1016313"), (NSFC, "deposited", True)),
    ((NSF, "National Science Foundation of China", "DMS-1016313"), (NSF, "deposited", False)),
    ((NSF, "National Science Foundation", "51275321"), (NSF, "deposited", False)),
    ((NSF, "NSF and NIH", "R01MH115557"), (NSF, "deposited", False)),
    ((NSF, "CIAN ERC", "-"), (NSF, "deposited", False)),
    (("10.13039/100000078", "NSF", "1016313"), ("10.13039/100000078", "deposited", False)),
]


def test_a_name_and_an_award_of_one_funder_identify_it_or_contradict_the_id():
    db = warehouse_of(
        *(
            work(f"10.5555/{n:02}", funder=[{"DOI": doi, "name": name, "award": award and [award]}])
            for n, ((doi, name, award), _) in enumerate(AWARDED)
        )
    )
    found = rows(db, "SELECT funder_doi, source, has_conflict FROM funding ORDER BY doi")
    assert list(zip((given for given, _ in AWARDED), found, strict=True)) == AWARDED


def test_a_conflict_marks_its_own_rows_and_does_not_spread():
    china = "National Science Foundation of China"
    both = [
        {"DOI": NSF, "name": china, "award": ["51275321"]},
        {"DOI": NSF, "name": "NSF", "award": ["1016313"]},
    ]
    db = warehouse_of(work("10.5555/both", funder=both), *named(china, NSF, NSF, NSF))
    assert funding(db, "both", "funder_name, award, has_conflict") == [
        ("NSF", "1016313", False),
        (china, "51275321", True),
    ]
    assert funding(db, "bare", IDENTITY) == [(None, None, None, False)]


def test_examples(examples_home):
    with reading(examples_home) as db:
        assert rows(db, "SELECT count(*) FROM funding") == [(16,)]


@pytest.mark.real_data
def test_real_funders_and_awards(real_home):
    with reading(real_home) as db:
        nsf = "SELECT DISTINCT funder_doi FROM funding WHERE funder_name = 'NSF' AND is_inferred"
        assert rows(db, nsf) == [("10.13039/100000001",)]
        hunan = "SELECT DISTINCT funder_doi FROM funding WHERE doi = '10.1145/3641343.3641354'"
        assert rows(db, hunan) == [(None,)]
        award = "SELECT count(DISTINCT doi) FROM funding WHERE award_key = '1033451'"
        assert rows(db, award) == [(8,)]
