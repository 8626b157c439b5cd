import csv
import signal
import subprocess
import threading
from datetime import timedelta

import pytest

import crossduck
from crossduck.core.errors import CrossduckError
from crossduck.flows.runtime.session import prefect_runtime
from crossduck.staging.api.client import RefusedError, UnavailableError
from crossduck.warehouse.harvests import lookups
from tests.support.analytics import cites, on
from tests.support.common import cli_command, query, run_cli, work
from tests.support.standin_api import Answer


@pytest.fixture
def fetch(home, standin, prefect_server):
    def fetch(*dois, **options):
        with prefect_runtime(home):
            from crossduck.flows.fetch import fetch_flow

            return fetch_flow(str(home.root), list(dois), **options)

    return fetch


def held(home):
    return {doi for (doi,) in query(home, "SELECT doi FROM works")}


def misses(home):
    with max(home.reports.glob("fetch-misses-*.csv")).open(encoding="utf-8-sig") as file:
        return [(row["given"], row["outcome"], row["resolved_doi"]) for row in csv.DictReader(file)]


def test_every_entry_is_accounted_for(home, standin, fetch):
    real = {"10.5555/new", "10.5555/a<b>", "10.5555/x.1,2", "10.5555/p%41", "10.5555/q#1"}
    standin.add(*map(work, real), work("10.5555/x.1"))
    standin.alias("10.5555/old", "10.5555/new")
    standin.alias("10.5555/dead", "10.5555/nowhere")
    # A work that lists leave out is found all the same.
    standin.lose = lambda request, matches: ["10.5555/a<b>"]

    result = fetch(
        *["10.5555/OLD", "doi:10.5555/new", "https://doi.org/10.5555/NEW", "10.5555/a%3Cb%3E"],
        *["10.5555/x.1,2", "10.5555/p%41", "10.5555/q#1.", "10.5555/gone", "10.5555/dead"],
        *["=1+1", "x;@y"],
    )

    assert held(home) == real
    assert result.outcomes == {
        "work": {"loaded": 5, "alias": 1, "not_in_crossref": 2, "not_a_doi": 2}
    }
    assert result.repeats == 1
    assert misses(home) == [
        ("10.5555/OLD", "alias", "10.5555/new"),
        ("10.5555/gone", "not_in_crossref", ""),
        ("10.5555/dead", "not_in_crossref", ""),
        ("'=1+1", "not_a_doi", ""),
        ("x;'@y", "not_a_doi", ""),
    ]
    assert query(home, "SELECT doi, resolved_doi FROM ops.lookups WHERE outcome = 'alias'") == [
        ("10.5555/old", "10.5555/new")
    ]
    assert not any("x.1,2" in request.params.get("filter", "") for request in standin.requests)


@pytest.mark.parametrize(("longest_line", "most_requests"), [(4096, 5), (1500, 30)])
def test_300_dois_are_batched(home, standin, fetch, longest_line, most_requests):
    dois = [f"10.5555/a-rather-long-suffix.{number:06}" for number in range(300)]
    standin.add(*map(work, dois))
    standin.longest_request_line = longest_line
    result = fetch(*dois)
    assert held(home) == set(dois)
    assert result.misses_file is None
    assert len(standin.requests) <= most_requests
    assert standin.violations == []


def test_a_record_that_breaks_the_server_costs_only_itself(home, standin, fetch):
    dois = [f"10.5555/{letter}" for letter in "abcde"]
    standin.add(*map(work, dois))
    standin.poison = {"10.5555/b"}
    with pytest.raises(CrossduckError, match="4 loaded, 1 failed"):
        fetch(*dois)
    assert held(home) == set(dois) - {"10.5555/b"}
    assert misses(home) == [("10.5555/b", "failed", "")]
    assert query(home, "SELECT * FROM ops.lookups") == []


def test_a_long_list_commits_as_it_goes(home, standin, fetch, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_SYNC_WINDOW_WORKS", "3")
    dois = [f"10.5555/{letter}" for letter in "abcdef"]
    standin.add(*map(work, dois[:5]))
    standin.fail(503, when=lambda request: request.path.endswith("%2Ff"))
    with pytest.raises(UnavailableError):
        fetch(*dois)
    assert query(home, "SELECT load_id, count(*) FROM works GROUP BY 1 ORDER BY 1") == [
        (1, 3),
        (2, 2),
    ]
    assert query(home, "SELECT * FROM ops.lookups") == []


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (400, RefusedError),
        (403, RefusedError),
        (404, CrossduckError),
        (Answer(302, headers={"Location": "/login"}), CrossduckError),
    ],
)
def test_a_server_that_refuses_everything_proves_no_miss(home, standin, fetch, fault, error):
    standin.fail(fault)
    with pytest.raises(error):
        fetch("10.5555/a", "10.5555/b")
    assert not home.database.exists()
    assert len(standin.requests) <= 3


def test_a_wrong_address_proves_no_miss_of_a_single_doi(home, standin, fetch):
    standin.fail(404)
    with pytest.raises(CrossduckError, match="api_url"):
        fetch("10.5555/a")
    assert not home.database.exists()


def test_without_a_network_the_command_does_not_start_prefect(home):
    done = run_cli(home, "fetch", "10.5555/a")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "Cannot reach" in done.stderr
    assert not home.prefect.exists()


@pytest.mark.slow
def test_standard_input_is_named_in_errors_and_leaves_no_file(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = cli_command(home, "fetch", "--from-file", "-")
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the copy has begun when this returns.
        process.stdin.write(b"10.5555/a\n" * 200_000)
        process.stdin.flush()
        process.kill()
    assert list(tmp_path.iterdir()) == []
    refused = run_cli(home, "fetch", "--from-file", "-", input="nothing\n")
    assert refused.returncode == 2 and "standard input holds no DOIs" in refused.stderr


def test_cited_works_are_fetched_and_misses_remembered(home, standin, load, fetch, monkeypatch):
    cited = ["10.5555/B", "10.5555/a", "10.5555/old", "10.5555/gone", "10.48550/arxiv.1", "junk"]
    load(work("10.5555/a", reference=[{"key": doi, "DOI": doi} for doi in cited]))
    standin.add(work("10.5555/b"), work("10.5555/new"))
    standin.alias("10.5555/old", "10.5555/new")

    assert fetch(cited=True).outcomes == {"work": {"loaded": 1, "alias": 1, "not_in_crossref": 1}}
    assert held(home) == {"10.5555/a", "10.5555/b", "10.5555/new"}

    standin.requests.clear()
    standin.add(work("10.5555/gone"))
    assert fetch(cited=True).load_ids == standin.requests == []

    monkeypatch.setattr(lookups, "ANSWER_LIFETIME", timedelta(0))
    fetch(cited=True)
    assert "10.5555/gone" in held(home)
    assert query(home, "SELECT doi FROM ops.lookups") == [("10.5555/old",)]


def test_the_core_of_a_selection_is_counted_and_fetched(home, standin, load, caplog):
    core, once, other = "10.5555/core", "10.5555/once", "10.5555/other"
    load(
        work("10.5555/a", published=on(2020), reference=cites(core, once, once, other)),
        work("10.5555/b", published=on(2021), reference=cites(core)),
        work("10.5555/c", published=on(1999), reference=cites(other)),
    )
    standin.add(*map(work, (core, once, other)))
    said = []
    standin.before_answer = lambda request: said.append(caplog.text)
    with caplog.at_level("INFO", "crossduck"):
        result = crossduck.fetch(home=home.root, cited=True, min_citations=2, years="2020-")
    assert "for 1 work not yet loaded, cited by 2 or more of 2 works" in said[0]
    assert result.outcomes == {"work": {"loaded": 1}}
    assert held(home) & {core, once, other} == {core}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Nothing to fetch"),
        ({"dois": "10.5555/a", "min_citations": 2}, "--min-citations narrows --cited"),
        ({"funders": True, "where": "true"}, "--where narrows --cited"),
        ({"cited": True, "min_citations": 0}, "from 1"),
        ({"cited": True, "years": "soon"}, "--years"),
    ],
)
def test_options_that_would_do_nothing_are_refused(home, options, cause):
    with pytest.raises(crossduck.UsageError, match=cause):
        crossduck.fetch(home=home.root, **options)


def test_funders_bring_their_parents_so_that_sub_units_roll_up(home, standin, fetch):
    agency, office, unit, unknown = "100000901", "100000902", "100000903", "100000999"
    tree = {agency: {office: {unit: {}}}}
    for funder_id, name in (agency, "Agency"), (office, "Office"), (unit, "Unit"):
        standin.add_funder({"id": funder_id, "name": name, "hierarchy": tree})
    standin.add(work("10.5555/a", funder=[{"DOI": f"10.13039/{n}"} for n in (unit, unknown)]))

    result = fetch("10.5555/a", funders=True)

    assert result.outcomes["funder"] == {"loaded": 3, "not_in_crossref": 1}
    assert query(
        home,
        """SELECT doi, top.name FROM work_funders JOIN funders USING (funder_doi)
           JOIN funders top ON top.funder_doi = funders.ancestor_dois[-1]""",
    ) == [("10.5555/a", "Agency")]
    assert query(home, "SELECT count(*) FROM ops.raw_files WHERE name LIKE '%/funders/%'") == [(3,)]
    assert fetch(funders=True).load_ids == []


def test_the_command_succeeds_despite_misses(home, standin, prefect_server, tmp_path):
    standin.add(work("10.5555/a"))
    listed = tmp_path / "list.csv"
    listed.write_text("doi;other\n10.5555/a;10.5555/x\n10.5555/gone;10.5555/y\n", "utf-16")

    refused = run_cli(home, "fetch", "--from-file", listed)
    assert (refused.returncode, standin.requests) == (2, [])
    assert '"doi", "other"' in refused.stderr

    piped = listed.read_text("utf-16")
    done = run_cli(home, "fetch", "--from-file", "-", "--column", "doi", input=piped)
    assert done.returncode == 0, done.stderr
    assert "2 DOIs: 1 loaded, 1 not in Crossref." in done.stdout
    assert misses(home) == [("10.5555/gone", "not_in_crossref", "")]


def test_ctrl_c_does_not_wait_for_a_silent_server(home, standin, prefect_server):
    asked = threading.Event()
    standin.before_answer = lambda request: asked.set()
    standin.fail("stall")
    command = cli_command(home, "fetch", "10.5555/a")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert asked.wait(180)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130
