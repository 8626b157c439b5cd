import pytest

from crossduck.core.settings import read_settings
from crossduck.staging.api.client import CrossrefClient, UnavailableError
from crossduck.staging.api.lookup import Findings, Lookup
from tests.support.common import work
from tests.support.standin_api import Answer


@pytest.fixture
def find(home, standin, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_API_ATTEMPTS", "2")

    def find(*dois):
        settings, findings = read_settings(home), Findings()
        with CrossrefClient(settings) as client:
            lookup = Lookup(None, settings, client)
            lookup.find("work", [[doi] for doi in dois], findings, lambda: None)
        return findings

    return find


@pytest.mark.parametrize("ending", [".xml", "/agency", "/transform", "/transform/a/b"])
def test_a_doi_that_ends_like_a_route_is_asked_for_by_filter(standin, find, ending):
    there, absent = f"10.5555/a{ending}", f"10.5555/b{ending}"
    standin.add(work(there), work("10.5555/b"))
    standin.alias("10.5555/old", there)
    assert find(there).records == [work(there)]
    assert find(there, absent, "10.5555/old").answers == {
        there: there,
        absent: None,
        "10.5555/old": there,
    }


@pytest.mark.parametrize(
    "fault",
    [400, 403, 406, 500, 504, "drop", Answer(302, headers={"Location": "/"}), Answer(200, b"{}")],
)
@pytest.mark.parametrize("others", [0, 5])
@pytest.mark.slow
def test_no_one_doi_stops_the_others(standin, find, fault, others):
    good = [f"10.5555/{number}" for number in range(others)]
    standin.add(*map(work, good))
    standin.fail(fault, when=lambda request: "odd" in f"{request.path} {request.params}")
    findings = find("10.5555/odd", *good)
    assert findings.answers == {doi: doi for doi in good}
    assert list(findings.failures) == ["10.5555/odd"]


def test_failure_upon_failure_is_an_outage(standin, find):
    standin.fail(504, when=lambda request: request.path != "/works")
    assert len(find(*(f"10.5555/{number}" for number in range(30))).failures) == 30
    with pytest.raises(UnavailableError):
        find(*(f"10.5555/{number}" for number in range(40)))
