"""The checks on a shard's records and rows."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import polars as pl
import pytest

from crossduck.core.settings import GateSettings
from crossduck.expectations import gate, integrity
from crossduck.transforms.cleaning.clean import DOI_PATTERN
from crossduck.warehouse.tables import CHILD_TABLES, REGISTRY_TABLES, TABLES, WORK_TABLES
from crossduck.warehouse.views.macros import MOST_CITATIONS
from tests.support.gate import failures, table

A, B = "10.5555/a", "10.5555/b"
THIS_YEAR = datetime.now(UTC).year


def key(declared, doi=A):
    types = {column.name: column.type for column in declared.columns}
    parts = {name: "x" if types[name] == "VARCHAR" else 1 for name in declared.key}
    return parts | ({"doi": doi} if "doi" in parts else {})


def sound_rows():
    rows = {each.name: [key(each), key(each, B)] for each in WORK_TABLES}
    return rows | {each.name: [key(each)] for each in REGISTRY_TABLES.values()}


def check(rows, **settings):
    tables = {name: table(name, own) for name, own in rows.items()}
    return gate.check_shard(tables, GateSettings(**settings))[0]


def test_sound_rows_pass_and_all_are_looked_at():
    results = {result.check_name: result for result in check(sound_rows())}
    assert not failures(results.values())
    assert results["null_key"].rows_checked == 2 * len(WORK_TABLES) + len(REGISTRY_TABLES)
    assert results["orphan_row"].rows_checked == 2 * len(CHILD_TABLES)


@pytest.mark.parametrize("readable", [0, 2])
def test_a_retraction_date_that_could_not_be_read_warns(readable):
    rows = [{"record_id": n, "event_date": date(2020, 4, 3)} for n in range(readable)]
    rows += [{"record_id": 7, "event_date_raw": "03/04/2020"}]
    found = failures(check({"retraction_watch": rows}))
    assert list(found) == ["unreadable_retraction_date"]
    (result,) = found.values()
    assert (result.level, result.rows_failed, result.rows_checked) == ("warn", 1, readable + 1)
    assert result.example_values == ["Record ID 7: 03/04/2020"]


@pytest.mark.parametrize("rows", [{}, {name: [] for name in sound_rows()}])
def test_no_rows_pass_the_same_checks(rows):
    results = check(rows)
    assert all(result.passed and result.rows_checked == 0 for result in results)
    assert [r.check_name for r in results] == [r.check_name for r in check(sound_rows())]


@pytest.mark.parametrize(
    ("name", "table_name", "column", "good", "bad"),
    [
        ("impossible_published_year", "works", "published_year", THIS_YEAR + 2, THIS_YEAR + 3),
        ("impossible_published_year", "works", "published_year", 1000, 999),
        (
            "impossible_citation_count",
            "works",
            "cited_by_count",
            MOST_CITATIONS,
            MOST_CITATIONS + 1,
        ),
        ("impossible_citation_count", "works", "cited_by_count", 0, -1),
        ("impossible_reference_count", "works", "reference_count", 100_000, 100_001),
        ("impossible_reference_year", "work_references", "year", 1665, 2999),
        ("impossible_reference_year", "work_references", "year_raw", "0", "20201"),
        (
            "invalid_orcid",
            "work_contributors",
            "orcid",
            "0000-0002-1694-233X",
            "0000-0002-1694-2330",
        ),
        ("invalid_orcid", "work_contributors", "orcid_raw", None, "not an iD"),
        (
            "invalid_investigator_orcid",
            "work_investigators",
            "orcid",
            "0000-0002-1825-0097",
            "0000",
        ),
        ("invalid_issn", "work_issns", "issn", "2434-561X", "2434-5610"),
        ("invalid_issn", "work_issns", "issn", "0378-5955", "٠٣٧٨-٥٩٥٥"),
        ("invalid_isbn", "work_isbns", "isbn", "9780306406157", "9780306406158"),
        ("invalid_isbn", "work_isbns", "isbn", "080442957X", "0804429570"),
        ("malformed_cited_doi", "work_references", "cited_doi", "10.1002/(sici)1<2>;#", "10.1002"),
        ("malformed_cited_doi", "work_references", "cited_doi", B, "10.5555/a and more"),
        ("malformed_cited_doi", "work_references", "cited_doi", "10.5555/é", "10.5555/a\xa0b"),
        ("malformed_funder_doi", "work_funders", "funder_doi", "10.13039/100000001", "nsf"),
        ("malformed_update_doi", "work_updates", "other_doi", B, "unavailable"),
    ],
)
@pytest.mark.slow
def test_a_bad_value_warns(name, table_name, column, good, bad):
    rows = sound_rows()
    rows[table_name][0][column], rows[table_name][1][column] = good, bad
    (result,) = failures(check(rows)).values()
    assert (result.check_name, result.level, result.table_name) == (name, "warn", table_name)
    assert (result.rows_failed, result.example_dois, result.example_values) == (1, [B], [str(bad)])


@pytest.mark.slow
def test_the_suites_know_a_doi_as_the_cleaning_does():
    dois = [f"10.5555/a{chr(n)}{end}" for n in range(0x3100) for end in ("", "b")]
    dois += ["10.555/a", "10.5555.1/a", "10.5555/"]
    malformed = pl.Series(dois).str.contains(DOI_PATTERN).not_().sum()
    rows = {
        "work_references": [{"cited_doi": doi} for doi in dois],
        "work_funders": [{"funder_doi": doi} for doi in dois],
        "work_updates": [{"other_doi": doi} for doi in dois],
    }
    found = [result for result in check(rows) if result.check_name.startswith("malformed")]
    assert [result.rows_failed for result in found] == [malformed] * 3


def test_the_possible_years_are_settings():
    rows = {"works": [{"doi": A, "published_year": 1899}, {"doi": B, "published_year": 2500}]}
    found = failures(check(rows, earliest_year=1900, years_ahead=600))
    assert found["impossible_published_year"].example_dois == [A]


def test_orcid_sums_agree_with_the_iso_algorithm():
    def check_digit(digits):
        total = 0
        for digit in digits:
            total = (total + int(digit)) * 2
        return "0123456789X"[(12 - total % 11) % 11]

    chance = random.Random(1)
    plain = [f"{chance.randrange(10**15):015}{chance.choice('0123456789X')}" for _ in range(2000)]
    for right in (True, False):
        texts = [text for text in plain if (text[-1] == check_digit(text[:-1])) == right]
        orcids = ["-".join(text[at : at + 4] for at in (0, 4, 8, 12)) for text in texts]
        results = check({"work_contributors": [{"orcid": orcid} for orcid in orcids]})
        (result,) = (result for result in results if result.check_name == "invalid_orcid")
        assert (result.rows_checked, result.rows_failed) == (len(texts), 0 if right else len(texts))


@pytest.mark.parametrize("source", ["work_history", "works"])
@pytest.mark.parametrize(
    ("accepted", "precision", "warns"),
    [
        (date(2020, 3, 14), "day", True),
        (date(2020, 3, 15), "day", False),
        (date(2020, 3, 1), "month", False),
        (date(2020, 2, 1), "month", True),
        (date(2020, 1, 1), "year", False),
        (date(2019, 1, 1), "year", True),
    ],
)
@pytest.mark.slow
def test_accepted_before_received_allows_for_precision(source, accepted, precision, warns):
    rows = sound_rows()
    history = rows["work_history"]
    history[0] |= {"event": "received", "event_date": date(2020, 3, 15), "event_precision": "day"}
    if source == "works":
        rows["works"][0] |= {"accepted_date": accepted, "accepted_precision": precision}
    else:
        event = {"event": "accepted", "event_date": accepted, "event_precision": precision}
        history.append(history[0] | event | {"position": 2})
    found = {name: result.example_dois for name, result in failures(check(rows)).items()}
    assert found == ({"accepted_before_received": [A]} if warns else {})


def test_a_null_in_any_key_column_of_any_table_blocks():
    rows = sound_rows()
    for name, own in rows.items():
        own += [key(TABLES[name]) | {column: None} for column in TABLES[name].key]
    result = failures(check(rows))["null_key"]
    assert result.level == "block"
    assert result.rows_failed == sum(len(TABLES[name].key) for name in rows)


def test_a_repeated_key_in_any_table_blocks():
    rows = {name: [*own, own[0]] for name, own in sound_rows().items()}
    (result,) = failures(check(rows)).values()
    assert (result.check_name, result.level) == ("repeated_key", "block")
    assert result.rows_failed == 2 * len(rows)


def test_an_orphan_in_any_child_table_blocks():
    rows = sound_rows()
    for number, child in enumerate(CHILD_TABLES):
        rows[child.name].append(key(child, f"10.5555/orphan{number}"))
    (result,) = failures(check(rows)).values()
    assert (result.check_name, result.level) == ("orphan_row", "block")
    assert result.rows_failed == len(CHILD_TABLES)


def test_a_grandchild_needs_its_own_parent_and_is_named():
    rows = sound_rows()
    rows["work_awards"].append({"doi": B, "funder_position": 2, "position": 1})
    result = failures(check(rows))["orphan_row"]
    assert (result.table_name, result.example_dois) == ("work_awards", [B])
    assert result.example_values == ['work_awards ["10.5555/b",2,1]']


def test_rows_of_an_absent_parent_table_are_orphans():
    assert failures(check({"work_links": [{"doi": A, "position": 1}]})).keys() == {"orphan_row"}


def test_keys_with_the_same_digest_are_no_repeat(monkeypatch):
    monkeypatch.setattr(integrity, "_key", lambda _: pl.col("doi").str.len_bytes())
    found = failures(check({"works": [{"doi": A}, {"doi": B}, {"doi": "10.5555/c"}, {"doi": B}]}))
    assert (found["repeated_key"].rows_failed, found["repeated_key"].example_dois) == (2, [B])


def test_every_row_is_judged_and_examples_stay_few():
    works = [{"doi": f"10.5555/{n}", "published_year": n % 2 * 2000} for n in range(5000)]
    result = failures(check({"works": works}))["impossible_published_year"]
    assert (result.rows_checked, result.rows_failed, len(result.example_dois)) == (5000, 2500, 5)


def test_threads_get_their_own_verdicts():
    def faults(count):
        works = [{"doi": f"10.5555/{n}", "published_year": 1} for n in range(count)]
        return failures(check({"works": works}))["impossible_published_year"].rows_failed

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(faults, range(1, 9))) == list(range(1, 9))


def test_threads_take_turns_at_the_one_parser_of_parameters(monkeypatch):
    gate.warm_up()
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    fill_in, inside, company = ExpectationConfiguration.process_suite_parameters, [], set()

    def watched(*arguments):
        inside.append(1)
        time.sleep(0.005)
        company.add(len(inside))
        fill_in(*arguments)
        inside.pop()

    monkeypatch.setattr(ExpectationConfiguration, "process_suite_parameters", watched)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda year: check({}, earliest_year=year), range(1100, 1104)))
    assert company == {1}


def test_records_without_a_key_are_screened_out():
    passed, results = gate.screen_records(pl.Series([A, None, A, None]), unreadable=3)
    assert passed.to_list() == [True, False, True, False]
    assert [(r.check_name, r.level, r.passed, r.rows_checked, r.rows_failed) for r in results] == [
        ("unreadable_record", "quarantine", False, 7, 3),
        ("missing_doi", "quarantine", False, 4, 2),
    ]


@pytest.mark.parametrize(
    ("keys", "unreadable", "failed"),
    [([], 0, []), ([A], 0, []), ([], 2, ["unreadable_record"]), ([None], 0, ["missing_doi"])],
)
def test_screening_at_the_edges(keys, unreadable, failed):
    passed, results = gate.screen_records(pl.Series(keys, dtype=pl.String), unreadable)
    assert passed.dtype == pl.Boolean
    assert passed.to_list() == [each is not None for each in keys]
    assert list(failures(results)) == failed
