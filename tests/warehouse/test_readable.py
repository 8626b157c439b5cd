import pytest

from tests.support.analytics import licence, on, rows, update, warehouse_of
from tests.support.common import work
from tests.support.ror import author, organization, ror


@pytest.fixture(scope="module")
def db():
    (twice,) = author(("Zoology", ror(2)), ("Botany", ror(2)), ("Abroad", ror(1)), "A shed")
    return warehouse_of(
        work(
            "10.5555/a<1>#(b)",
            title=["Tides"],
            author=[
                twice | {"given": "Émile", "family": "O'Neill", "ORCID": "0000-0002-1825-0097"},
                {"name": "The Tide Group"},
                author(("Abroad", ror(1)))[0],
            ],
            editor=author(("Elsewhere", ror(3))),
            container_title=["Seas"],
            published=on(2020),
            is_referenced_by_count=7,
            license=[licence("https://creativecommons.org/licenses/by/4.0", "vor")],
            updated_by=update("10.5555/n", "retraction"),
            funder=[
                {"name": "SF", "DOI": "10.13039/100000001", "award": ["1", "2"]},
                {"name": "Al"},
                {"name": "Tides Programme", "DOI": "10.13039/100000999"},
            ],
        ),
        work("10.5555/bare", published=on(2203), is_referenced_by_count=805_910_320),
        ror=[
            organization(1, "Alpha Institute", ("NO", None)),
            organization(2, "Zeta University"),
            organization(3, "Editors' College"),
            organization(4, "Science Fund", funder_ids=["100000001", "100000999"]),
        ],
    )


def test_a_publication_has_names_in_order_and_null_for_the_unknown(db):
    full, bare = rows(db, "FROM publications ORDER BY doi")
    assert full[1:] == (
        "Tides",
        "Émile O'Neill; The Tide Group; Okafor",
        *(2020, "Seas", "journal-article", 7, "cc-by", True, "retracted"),
        "Al; Science Fund; Tides Programme",
        "Alpha Institute; Zeta University",
        "https://doi.org/10.5555/a%3C1%3E%23(b)",
    )
    assert [value for value in bare if value is not None] == [
        *("10.5555/bare", "About 10.5555/bare", "journal-article", "https://doi.org/10.5555/bare")
    ]


def test_an_author_has_one_row_for_each_organisation_and_an_editor_none(db):
    query = "SELECT position, name_key, orcid IS NULL, ror_id, country_code FROM authorships"
    assert rows(db, f"{query} ORDER BY ALL") == [
        (1, "oneill e", False, ror(1), "NO"),
        (1, "oneill e", False, ror(2), "GB"),
        (2, "thetidegroup", True, None, None),
        (3, "okafor", True, ror(1), "NO"),
    ]
