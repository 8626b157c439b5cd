"""The checks of a whole load, and what is made of all results."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec
import polars as pl
import pytest

from crossduck.core.errors import UsageError
from crossduck.core.home import Home
from crossduck.core.settings import GateSettings
from crossduck.expectations import checks, gate
from crossduck.warehouse.history.check_result import LoadFacts
from tests.support.gate import expect, failures, write_suite

A = "10.5555/a"
ISSN, ORCID = checks.BUILT_IN["invalid_issn"], checks.BUILT_IN["invalid_orcid"]
MARKUP = "10.5555/<script>a|b</script>[x](y)#"


def facts(read=1000, quarantined=0, kept=None, superseded=0, filtered=0, **others):
    kept = read - quarantined - superseded - filtered if kept is None else kept
    return LoadFacts(read, kept, superseded, filtered, quarantined, **others)


def losing(what, works, before, vanishing):
    rows = {f"{what}_before": before, f"{what}_vanishing": vanishing, f"dois_losing_{what}": [A]}
    return facts(works_replaced=works, **rows)


def check(load, **settings):
    return gate.check_load(load, GateSettings(**settings))


@pytest.mark.parametrize(
    ("load", "failed"),
    [
        (facts(0), {}),
        (facts(filtered=1000), {}),
        (facts(10, quarantined=1, superseded=2, filtered=3), {}),
        (facts(kept=999), {"unaccounted_records": 1}),
        (facts(kept=1002), {"unaccounted_records": 2}),
        (facts(repeated_dois=[A]), {"repeated_doi": 1}),
        (facts(1, quarantined=1), {"all_quarantined": 1}),
        (facts(2, quarantined=1, filtered=1), {}),
        (facts(11, quarantined=10), {}),
        (facts(12, quarantined=11), {"quarantined_share": 11}),
        (facts(1100, quarantined=11), {}),
        (facts(1099, quarantined=11), {"quarantined_share": 11}),
        (losing("references", 100, 1000, 501), {"vanishing_references": 501}),
        (losing("references", 100, 1000, 500), {}),
        (losing("references", 99, 1000, 1000), {}),
        (losing("references", 100, 0, 0), {}),
        (losing("funders", 100, 3, 2), {"vanishing_funders": 2}),
        (losing("funders", 100, 3, 1), {}),
    ],
)
def test_what_blocks_a_load(load, failed):
    results = check(load)
    assert {result.check_name: result.rows_failed for result in gate.blocking(results)} == failed
    assert failures(results).keys() == failed.keys()


def test_thresholds_are_settings_and_exact():
    limits = {"quarantined_records": 0, "quarantined_share": 0.29}
    assert not failures(check(facts(100, quarantined=29), **limits))
    assert (
        "29%"
        in failures(check(facts(100, quarantined=30), **limits))["quarantined_share"].description
    )
    assert failures(check(losing("funders", 1, 10, 1), replaced_works=1, vanished_share=0))


@pytest.mark.parametrize("name", ["new_fields", "odd_values"])
def test_strange_fields_only_warn(name):
    results = check(facts(**{name: {"mood": (2, None), "author[].pronouns": (7, A)}}))
    result = failures(results)[name]
    assert (result.level, result.rows_failed, result.example_dois) == ("warn", 9, [A])
    assert result.example_values == ["author[].pronouns (7)", "mood (2)"]
    assert not gate.blocking(results)


def test_every_check_gives_one_result():
    _, screened = gate.screen_records(pl.Series([A]), 0)
    results = [*screened, *gate.check_shard({}, GateSettings())[0], *check(facts())]
    assert sorted(result.check_name for result in results) == sorted(checks.BUILT_IN)


def test_shards_add_up():
    shards = [ISSN.result(True, 5), ORCID.result(True, 1)]
    shards += [ISSN.result(False, 3, 2, [f"10.5555/{n}"], ["x"]) for n in range(36_000)]
    issn, orcid = gate.combine([*shards, ISSN.result(True, 1)])
    assert (issn.passed, issn.rows_checked, issn.rows_failed) == (False, 108_006, 72_000)
    assert (len(issn.example_dois), issn.example_values) == (5, ["x"])
    assert orcid == shards[1]


def test_accept_takes_thresholds_and_user_checks(tmp_path):
    rows = expect("table_row_count_to_be_between", min_value=1) | {"meta": {"name": "some"}}
    write_suite(tmp_path, "works", rows)
    suites = gate.read_user_suites(tmp_path)
    gate.validate_accept(["quarantined_share", "vanishing_funders", "works.some"], suites)
    for name, said in [
        ("orphan_row", "integrity check cannot be accepted"),
        ("vanishing_funder", "Did you mean vanishing_funders"),
        ("all", "Choose from: all_quarantined, .*works.some"),
    ]:
        with pytest.raises(UsageError, match=said):
            gate.validate_accept([name], suites)


def test_accept_lets_past_only_the_named_check_and_never_an_integrity_check():
    results = check(facts(20, quarantined=20, kept=1))
    names = ["quarantined_share", "unaccounted_records", "vanishing_funders"]
    results = gate.apply_accept(results, names)
    assert [result.check_name for result in results if result.accepted] == ["quarantined_share"]
    blockers = [result.check_name for result in gate.blocking(results)]
    assert blockers == ["unaccounted_records", "all_quarantined"]
    assert "--accept" not in gate.explain_block(results, None)


def test_a_block_says_what_failed_and_what_to_do(tmp_path):
    said = gate.explain_block(check(losing("references", 150, 2000, 1500)), tmp_path / "a.html")
    assert "vanishing_references failed on 1,500 of 2,000 rows of work_references" in said
    assert f"Example DOIs: {A}" in said
    assert "--accept vanishing_references" in said
    assert str(tmp_path / "a.html") in said


def test_the_suggested_flags_keep_those_already_given():
    results = gate.apply_accept(check(facts(20, quarantined=20)), ["quarantined_share"])
    said = gate.explain_block(results, None)
    assert said.endswith("--accept quarantined_share --accept all_quarantined")


def test_warnings_take_a_line_each():
    assert gate.explain_warnings(check(facts())) == ""
    results = [ISSN.result(False, 9, 2, ["10.5555/a\nb"]), ORCID.result(True, 1)]
    assert gate.explain_warnings(results) == (
        "Warning: invalid_issn failed on 2 of 9 rows of work_issns (such as 10.5555/a b)"
    )


def test_a_record_s_text_is_no_markup(tmp_path):
    results = [ISSN.result(False, 9, 2, [MARKUP], [f"{MARKUP}\n\ud800"])]
    row = gate.as_markdown(results).splitlines()[-1]
    assert row.count("|") == 8
    assert not set("<>[]\ud800") & set(row)
    page = gate.write_report(Home(tmp_path), 7, results).read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;a|b" in page
    assert 'href="https://doi.org/10.5555/%3Cscript%3Ea%7Cb%3C/script%3E%5Bx%5D%28y%29%23"' in page


def test_a_clean_load_leaves_no_report(tmp_path):
    assert gate.write_report(Home(tmp_path), 1, check(facts())) is None
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_great_expectations_is_silent_and_leaves_no_trace(tmp_path):
    program = """
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
from crossduck.expectations import gate

assert "great_expectations" not in sys.modules
network = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in network and print(event))
with ThreadPoolExecutor(3) as threads:
    screened = threads.map(lambda _: gate.screen_records(pl.Series(["a", None]), 0), range(3))
    assert [mask.to_list() for mask, _ in screened] == [[True, False]] * 3
"""
    cloud = {
        "GX_CLOUD_BASE_URL": "file:///nowhere",
        "GX_CLOUD_ACCESS_TOKEN": "made-up",
        "GX_CLOUD_ORGANIZATION_ID": "made-up",
    }
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | cloud | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []


def test_the_manual_names_every_check_and_shows_the_real_defaults():
    manual = (Path(__file__).parents[2] / "docs" / "gate.md").read_text()
    assert [name for name in checks.BUILT_IN if f"`{name}`" not in manual] == []
    shown = tomllib.loads(manual.split("```toml")[1].split("```")[0])
    assert shown["gate"] == msgspec.structs.asdict(GateSettings())
