import pytest

from tests.support.analytics import rows, warehouse_of
from tests.support.common import work
from tests.support.ror import author, organization, ror

REGISTRY = [
    organization(1, "University of Tidemouth", ("GB", "Tidemouth"), funder_ids=["501"]),
    organization(2, "Saltmarsh Hospital", ("GB", "Tidemouth"), types=["healthcare"], parents=[1]),
    organization(3, "Saltmarsh Eye Unit", types=["healthcare"], parents=[2]),
    organization(4, "Fjordvik Havforskning", ("NO", "Fjordvik"), funder_ids=["502", "503"]),
    organization(5, "Ring One", parents=[6]),
    organization(6, "Ring Two", parents=[5]),
]
LINKS = "SELECT position, ror_id, country_code, source FROM affiliations ORDER BY ALL"


def test_ancestors_reach_the_top_nearest_first_and_survive_a_ring():
    db = warehouse_of(work("10.1000/a"), ror=REGISTRY)
    assert [
        ids for (ids,) in rows(db, "SELECT ancestor_ids FROM organizations ORDER BY ror_id")
    ] == [
        *(None, [ror(1)], [ror(2), ror(1)], None),
        *([ror(6)], [ror(5)]),
    ]


def test_deposited_wins_over_corrected_and_corrected_over_matched():
    texts = [
        ("Fjordvik Havforskning", ror(1)),
        "Fjordvik Havforskning",
        "Saltmarsh Hospital and University of Tidemouth",
        "Univ. of Tidemouth, Norway, UK",
        "The Shed, Lima, Peru",
        "University of Tidemouth, England",
        "The Barn",
    ]
    corrections = {
        "fjordvik  HAVFORSKNING": [ror(2), ror(3)],
        "University of Tidemouth, England": [],
    }
    db = warehouse_of(
        work("10.1000/a", author=author(*texts)), ror=REGISTRY, corrections=corrections
    )
    assert rows(db, LINKS) == [
        (1, ror(1), "GB", "deposited"),
        (2, ror(2), "GB", "corrected"),
        (2, ror(3), "GB", "corrected"),
        (3, ror(1), "GB", "matched"),
        (3, ror(2), "GB", "matched"),
        (4, ror(1), "GB", "matched"),
        (5, None, "PE", None),
        (6, None, "GB", "corrected"),
        (7, None, None, None),
    ]
    scored = "SELECT DISTINCT source FROM affiliations WHERE score IS NOT NULL"
    assert rows(db, scored) == [("matched",)]


def test_deposited_ids_and_corrections_need_no_registry():
    record = work("10.1000/a", author=author(("A", ror(1)), "B", "C"))
    assert rows(warehouse_of(record, corrections={"b": [ror(2)]}), LINKS) == [
        (1, ror(1), None, "deposited"),
        (2, ror(2), None, "corrected"),
        (3, None, None, None),
    ]


@pytest.mark.parametrize(
    ("deposited", "typed"),
    [
        ("İSTANBUL ΠΑΝΕΠΙΣΤΗΜΙΟΣ", "İSTANBUL ΠΑΝΕΠΙΣΤΗΜΙΟΣ"),
        ("Cafe\u0301\u00a0Lab\nNorth", "café lab north"),
        ("-Omics Unit", "'-Omics Unit"),
        ("O'Neill'); DROP TABLE works; --", "o'neill'); drop table works; --"),
    ],
)
@pytest.mark.slow
def test_a_correction_finds_its_text_after_a_spreadsheet(deposited, typed):
    db = warehouse_of(work("10.1000/a", author=author(deposited)), corrections={typed: [ror(2)]})
    assert rows(db, LINKS) == [(1, ror(2), None, "corrected")]


def test_deposited_places_count_as_part_of_the_address():
    people = [{"family": "Okafor", "affiliation": [{"name": "The Shed", "place": ["Canada"]}]}]
    db = warehouse_of(work("10.1000/a", author=people), ror=REGISTRY)
    assert rows(db, "SELECT affiliation, country_code FROM affiliations") == [("The Shed", "CA")]


def test_investigators_keep_each_affiliation_with_its_own_id_and_country():
    places = [
        {"name": "The Shed"},
        {"id": [{"id": ror(2), "id-type": "ROR"}]},
        {"name": "The Barn", "country": "KE"},
        {"name": "Fjordvik Havforskning"},
    ]
    project = {"lead-investigator": [{"family": "Okafor", "affiliation": places}]}
    db = warehouse_of(work("10.1000/g", type="grant", project=[project]), ror=REGISTRY)
    assert rows(db, LINKS) == [
        (1, None, None, None),
        (2, ror(2), "GB", "deposited"),
        (3, None, "KE", None),
        (4, ror(4), "NO", "matched"),
    ]
    people = "SELECT DISTINCT kind, project_position, contributor_position FROM affiliations"
    assert rows(db, people) == [("lead-investigator", 1, 1)]


@pytest.mark.slow
def test_a_funder_name_has_at_most_one_row():
    names = [
        "Fjordvik Havforskning",
        "Univ. of Tidemouth",
        "Tidemouth University",
        "Own",
        "Unknown",
    ]
    grant = {"funding": [{"funder": {"name": "Fjordvik Havforskning, Norway"}}]}
    db = warehouse_of(
        work("10.1000/a", funder=[{"name": name} for name in names * 2]),
        work("10.1000/g", type="grant", project=[grant]),
        ror=REGISTRY,
        corrections={"tidemouth university": [], "Own": [ror(2)], "Unused": [ror(1)]},
    )
    assert rows(db, "SELECT name, ror_id, source FROM funder_matches ORDER BY name") == [
        ("Fjordvik Havforskning", ror(4), "matched"),
        ("Fjordvik Havforskning, Norway", ror(4), "matched"),
        ("Own", ror(2), "corrected"),
        ("Tidemouth University", None, "corrected"),
        ("Univ. of Tidemouth", ror(1), "matched"),
    ]
