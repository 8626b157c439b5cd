import pytest

from tests.support.analytics import on, rows, warehouse_of
from tests.support.common import work

ORCID, OTHER_ORCID = "0000-0002-1825-0097", "0000-0001-5109-3700"
ROR, OTHER_ROR = "https://ror.org/05dxps055", "https://ror.org/021nxhr62"


def person(given, orcid=ORCID, ror=None):
    at = [{"id": [{"id": ror, "id-type": "ROR"}]}] if ror else []
    return {"given": given, "family": "Roe", "ORCID": orcid, "affiliation": at}


@pytest.mark.slow
def test_a_researcher_has_their_usual_name_works_years_and_own_organisations():
    coauthor = person("Al", None, OTHER_ROR)
    db = warehouse_of(
        work("10.5555/a", published=on(2010), author=[coauthor, person("Jo", ror=ROR)]),
        work(
            "10.5555/b", published=on(2015), author=[person("Jo")], editor=[person("Jo", ror=ROR)]
        ),
        work("10.5555/c", published=on(2020), author=[person("J."), person("Bo", OTHER_ORCID)]),
    )
    assert rows(db, "FROM researchers ORDER BY orcid") == [
        (OTHER_ORCID, "Bo Roe", 1, 2020, 2020, None),
        (ORCID, "Jo Roe", 3, 2010, 2020, [ROR]),
    ]
