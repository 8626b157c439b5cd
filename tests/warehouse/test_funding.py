import pytest

from crossduck.warehouse.storage.access import reading
from tests.support.analytics import rows, warehouse_of
from tests.support.common import work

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
        work("10.5555/grant", type="grant", award="G-9", project=[project, project]),
        funders=[{"id": "100000003", "name": "Third Fund", "alt-names": ["TFA"]}],
    )


def funding(db, name):
    return rows(db, f"SELECT * EXCLUDE doi FROM funding WHERE doi = '10.5555/{name}' ORDER BY ALL")


@pytest.mark.parametrize("name", CASES)
def test_funding_rows(db, name):
    assert funding(db, name) == CASES[name][1]


def test_a_grant_has_its_funder_and_own_award_once(db):
    assert funding(db, "grant") == [(TWO, "SF", "G-9", None, False)]


def test_examples(examples_home):
    with reading(examples_home) as db:
        assert rows(db, "SELECT count(*) FROM funding") == [(16,)]
