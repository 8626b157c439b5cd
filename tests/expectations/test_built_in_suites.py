"""The built-in suites, as files that a user reads and copies."""

import json
import shutil
from datetime import date

import pytest
from msgspec.structs import replace

from crossduck.core.settings import GateSettings
from crossduck.expectations import checks, columns, gate
from tests.support.gate import expect, failures, run_suites, table, write_suite

A, B = "10.5555/a", "10.5555/b"
COPYABLE = sorted(checks.SUITES.glob("*.json"))


def both(column, good, bad, **others):
    return [{"doi": A, column: good, **others}, {"doi": B, column: bad, **others}]


def event(doi, name, day):
    return {"doi": doi, "event": name, "event_date": date(2020, 3, day), "event_precision": "day"}


# For every check of a table, A passes and B fails.
ROWS = {
    "works": [
        {"doi": A, "published_year": 2000, "cited_by_count": 5, "reference_count": 5},
        {"doi": B, "published_year": 999, "cited_by_count": -1, "reference_count": -1},
    ],
    "work_references": both("year_raw", "1999", "20201") + both("cited_doi", A, "see above"),
    "work_funders": both("funder_doi", "10.13039/1", "nsf"),
    "work_history": [
        event(B, "received", 20),
        event(A, "received", 1),
        event(B, "accepted", 9),
        event(A, "accepted", 9),
        event(B, "received", 15),
    ],
    "work_contributors": both("orcid", "0000-0002-1825-0097", "0000-0002-1825-0098"),
    "work_investigators": both("orcid_raw", "0000-0002-1825-0097", "none"),
    "work_updates": both("other_doi", A, "unavailable"),
    "work_issns": both("issn", "0378-5955", "0378-5954"),
    "work_isbns": both("isbn", "080442957X", "0804429570"),
    "retraction_watch": both("event_date_raw", None, "03/04/2020", record_id=7),
}
TABLES = {name: table(name, rows) for name, rows in ROWS.items()}


@pytest.fixture(scope="module")
def built_in():
    return {result.check_name: result for result in gate.check_shard(TABLES, GateSettings())[0]}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.slow
def test_a_copy_finds_what_the_built_in_suite_finds(tmp_path, monkeypatch, built_in, name):
    shutil.copy(checks.SUITES / f"{name}.json", tmp_path)
    monkeypatch.setattr(columns, "BATCH_ROWS", 1)
    results = run_suites(tmp_path, TABLES, batch_rows=1)
    assert results
    for result in results:
        check = checks.BUILT_IN[result.check_name.removeprefix(f"{name}.")]
        original = built_in[check.name]
        said = f"{original.description} {check.advice}"
        assert result == replace(original, check_name=f"{name}.{check.name}", description=said)
        assert (result.rows_checked, result.rows_failed, result.example_dois) == (2, 1, [B])


def test_an_example_shows_the_columns_that_its_meta_names(built_in):
    assert built_in["accepted_before_received"].example_values == [
        "received 2020-03-15, accepted by 2020-03-09"
    ]


def test_every_table_s_suite_can_be_copied_and_judged_shard_by_shard(tmp_path):
    for path in COPYABLE:
        shutil.copy(path, tmp_path)
    rules = gate.read_user_suites(tmp_path)
    assert {rule.check.table for rule in rules} == {path.stem for path in COPYABLE}
    assert {(rule.scope, rule.kwargs.get("mostly", 1)) for rule in rules} == {("row", 1)}


def test_every_check_has_a_name_of_its_own_and_advice():
    suites = [json.loads(path.read_text()) for path in checks.SUITES.rglob("*.json")]
    names = [each["meta"]["name"] for suite in suites for each in suite["expectations"]]
    assert sorted(names) == sorted(name for name, check in checks.BUILT_IN.items() if check.advice)


def test_a_copy_follows_the_settings_unless_it_has_parameters_of_its_own(tmp_path):
    def floor():
        rule, *_ = gate.read_user_suites(tmp_path, GateSettings(earliest_year=1900))
        return rule.kwargs["min_value"]

    suite = json.loads((checks.SUITES / "works.json").read_text())
    write_suite(tmp_path, "works", *suite["expectations"])
    assert floor() == 1900
    write_suite(tmp_path, "works", *suite["expectations"], suite_parameters={"earliest_year": 5})
    assert floor() == 5


def test_check_digits_can_be_asked_of_any_column(tmp_path):
    valid = expect("column_values_to_have_valid_check_digit", column="issn", identifier="issn")
    write_suite(tmp_path, "work_references", valid)
    references = table("work_references", both("issn", "0378-5955", "0378-5954"))
    (result,) = failures(run_suites(tmp_path, {"work_references": references})).values()
    assert (result.level, result.example_values) == ("block", ["0378-5954"])
