import logging

import pytest

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.outputs.selection.choosing import select_works
from crossduck.outputs.selection.request import Selection
from tests.support.analytics import on, rows, warehouse_of
from tests.support.common import work
from tests.support.ror import author, organization, ror

ORCID = "0000-0002-1825-0097"
FUND, DIVISION, PROGRAMME, NAMESAKE = (f"10.13039/10000000{n}" for n in range(1, 5))
ORGANIZATIONS = [
    organization(1, "Université de Tôle", aliases=["Tole University"], acronyms=["UT"]),
    organization(2, "Tole Medical School", parents=[1]),
    organization(3, "Heart Unit", parents=[2]),
    organization(4, "Northern University", ("US", "Boston"), acronyms=["UT"]),
    organization(5, "Northern University", ("CN", "Shenyang")),
    organization(6, "Old Tole", status="withdrawn", successors=[1]),
    organization(7, "Science Fund", acronyms=["SF"], funder_ids=[FUND[9:]]),
    organization(8, "Division of Tides", parents=[7], funder_ids=[DIVISION[9:]]),
    organization(9, "Sleep Fund", acronyms=["SF"], funder_ids=[NAMESAKE[9:]]),
    organization(10, "Tole Medical School", status="inactive"),
]
PEOPLE = {
    "jane": ("Jane", "Doe"),
    "jane-a": ("Jane A.", "Doe"),
    "jane-b": ("JANE B", "DOE"),
    "j": ("J.", "Doe"),
    "john": ("John", "Doe"),
    "jan": ("Jan", "van der Berg"),
    "luc": ("Jean-Luc", "Müller"),
    "jean": ("Jean", "Müller"),
    "xiao": ("Xiaoming", "Wang"),
}


def at(name, number, **fields):
    return work(f"10.5555/{name}", author=author(("Somewhere", ror(number))), **fields)


def funded(name, doi=None, funder="As written"):
    return work(f"10.5555/{name}", funder=[{"name": funder} | ({"DOI": doi} if doi else {})])


def printed(name, title, *issns, **fields):
    return work(f"10.5555/{name}", container_title=[title], ISSN=list(issns), **fields)


@pytest.fixture(scope="module")
def db():
    return warehouse_of(
        at("top", 1, published=on(2019), title=["Graphene oxide"]),
        at("unit", 3, published=on(2021), title=["Oxide on graphene"]),
        at("old", 6, published=on(2024), title=["Graphene"]),
        at("north", 4),
        work("10.5555/edited", editor=author(("Somewhere", ror(1)))),
        funded("fund", FUND),
        funded("division", DIVISION),
        funded("programme", PROGRAMME),
        funded("sleep", NAMESAKE),
        funded("unregistered", funder="Aunt May's Trust"),
        printed(
            "both", "Tides & Currents", "0028-0836", "1476-4687", short_container_title=["T C"]
        ),
        printed("online", "Tides and Currents", "1476-4687"),
        printed("review-a", "The Review", "0036-8075"),
        printed("review-b", "Review", "0140-6736"),
        printed("chapter", "Lecture Notes", "0302-9743", type="book-chapter"),
        *(
            work(f"10.5555/{name}", author=[{"given": given, "family": family}])
            for name, (given, family) in PEOPLE.items()
        ),
        work("10.5555/id", author=[{"family": "Roe", "ORCID": ORCID}, {"name": "The X Group"}]),
        work("10.5555/id-editor", editor=[{"given": "Jane", "family": "Doe", "ORCID": ORCID}]),
        ror=ORGANIZATIONS,
        funders=[{"id": FUND[9:], "name": "Science Fund", "descendants": [PROGRAMME[9:]]}],
    )


def chosen(db, **options):
    table = select_works(db, Selection.of(options)).table
    return " ".join(doi[8:] for (doi,) in rows(db, f"FROM {table} ORDER BY doi"))


@pytest.mark.parametrize(
    ("flag", "value", "names"),
    [
        ("institution", "the universite de TOLE", "old top unit"),
        ("institution", "Tole University", "old top unit"),
        ("institution", ror(1).upper().removeprefix("HTTPS://"), "old top unit"),
        ("institution", [ror(2)[-9:], ror(4), ror(5)], "north unit"),
        ("institution", "Tole Medical School", "unit"),
        ("funder", "science fund", "division fund programme"),
        ("funder", [f"https://doi.org/{DIVISION}", NAMESAKE[9:]], "division sleep"),
        ("funder", ror(7), "division fund programme"),
        ("funder", "aunt mays trust", "unregistered"),
        ("journal", "tides and currents", "both online"),
        ("journal", "ISSN 14764687", "both online"),
        ("journal", "T. C.", "both online"),
        ("journal", "Lecture Notes", "chapter"),
        ("author", f"https://orcid.org/{ORCID}", "id"),
        ("author", "Doe, Jane", "j jane jane-a jane-b"),
        ("author", "jane doe", "j jane jane-a jane-b"),
        ("author", "Jane A. Doe, Jr.", "j jane jane-a"),
        ("author", "J. Doe", "j jane jane-a jane-b john"),
        ("author", "Doe JB", "j jane jane-b john"),
        ("author", "Doe", "j jane jane-a jane-b john"),
        ("author", "J. van der Berg", "jan"),
        ("author", "Jean Muller", "jean"),
        ("author", "Jean-Luc Muller", "luc"),
        ("author", "Müller, J.-L.", "jean luc"),
        ("author", "Wang Xiao-Ming", "xiao"),
        ("author", "the x group", "id"),
        ("topic", "oxide graphene", "top unit"),
        ("topic", ['"graphene oxide"', "graphene NOT oxide"], "old top"),
        ("years", 2021, "unit"),
        ("years", "2019–2021", "top unit"),
        ("years", range(2020, 2025), "old unit"),
        ("years", ["-2019", "2022-"], "old top"),
    ],
)
def test_what_a_flag_chooses(db, flag, value, names):
    assert chosen(db, **{flag: value}) == names


def test_different_flags_must_all_match_and_name_the_selection(db):
    options = {"institution": ror(1), "years": "2020-2025", "where": "title LIKE 'O%' -- note"}
    assert chosen(db, **options) == "unit"
    assert select_works(db, Selection.of(options)).title == "Université de Tôle, 2020 to 2025"


def test_a_funder_has_its_own_name_under_either_id_and_not_a_sub_units(db):
    titles = [select_works(db, Selection.of({"funder": each})).title for each in (FUND, ror(7))]
    assert titles == ["Science Fund"] * 2


@pytest.mark.parametrize(
    ("flag", "value", "parts"),
    [
        ("institution", "Northern University", [f"{ror(4)}  Northern University, Boston", ror(5)]),
        ("institution", "UT", ["more than one", f"{ror(1)}  Université de Tôle, GB: 3 works"]),
        ("institution", "Tole Medical", ["not a known name", ror(2)]),
        ("institution", "Nothern Univresity", ["not a known name", ror(4)]),
        ("institution", "'); DROP TABLE works; --", ["not a known name"]),
        ("institution", ror(5), ["no work of Northern University"]),
        ("funder", "SF", [FUND, NAMESAKE]),
        ("journal", "review", ["0036-8075", "0140-6736"]),
        ("journal", "0000-0019", ["no work of 0000-0019"]),
        ("author", "Mary Roe", ["No author", "Roe (1)"]),
        ("author", "0000-0002-1825-009X", ["No author"]),
        ("author", "0000-0002", ["no name and no ORCID iD"]),
        ("topic", '"graphene', ["--topic: A quote"]),
        ("topic", "?", ["has no word"]),
    ],
)
def test_a_name_is_never_guessed_and_never_gives_an_empty_result(db, flag, value, parts):
    with pytest.raises(CrossduckError) as refusal:
        select_works(db, Selection.of({flag: value}), allow_empty=True)
    assert [part for part in parts if part not in str(refusal.value)] == []


def test_an_empty_result_says_what_each_flag_matches_alone(db):
    selection = Selection.of({"author": "John Doe", "years": 2019})
    with pytest.raises(CrossduckError, match="--author 2, --years 1"):
        select_works(db, selection)
    assert select_works(db, selection, allow_empty=True).works == 0


def test_a_name_is_said_to_be_perhaps_several_people(db, caplog):
    with caplog.at_level(logging.INFO, "crossduck"):
        chosen(db, author="J. Doe")
    assert "John Doe (1)" in caplog.text
    assert "can be several people" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"funder": []}, {"topic": " "}, {"years": "25"}, {"years": "2025-2020"}, {"years": (1, 2)}],
)
def test_what_could_choose_the_wrong_works_is_refused_at_once(options):
    with pytest.raises(UsageError):
        Selection.of(options)
