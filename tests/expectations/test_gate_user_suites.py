"""The user's own suites: reading them, and running them over a load."""

import json
import pickle
import shutil
from datetime import date, datetime
from pathlib import Path

import pytest

from crossduck.core.errors import UsageError
from crossduck.expectations import columns, gate
from tests.support.gate import expect, failures, run_suites, table, write_suite

EXAMPLE = Path(__file__).parents[2] / "docs" / "expectations"
COLUMNS = ["type", "title", "published_date", "cited_by_count", "reference_count", "is_partial"]
ROWS = [
    ("book", None, date(1000, 1, 1), 0, 0, False),
    ("journal-article", "Ducks", date(2020, 1, 1), 10, 3, False),
    ("journal-article", None, date(2021, 6, 30), None, 3, None),
    (None, "Geese", None, 30, 40, True),
    ("journal-article", "Ducks", date(2024, 2, 29), 20, None, False),
    ("book", "Swans", date(9999, 12, 31), 40, 1, False),
]
WORKS = table(
    "works",
    [
        dict(zip(COLUMNS, row, strict=True))
        | {"doi": f"10.5555/{n}", "indexed_at": datetime(2025, 1, 1, n), "archives": ["x"] * n}
        for n, row in enumerate(ROWS)
    ],
)


def when(column, operator, parameter):
    name = {"name": column}
    return {"type": "comparison", "column": name, "operator": operator, "parameter": parameter}


def has_title(**kwargs):
    return expect("column_values_to_not_be_null", column="title", **kwargs)


def between(column, **kwargs):
    return expect("column_values_to_be_between", column=column, **kwargs)


ARTICLES = when("type", "==", "journal-article")
COUNTS = {"column_A": "cited_by_count", "column_B": "reference_count"}
# An expectation, whether it holds, the rows it applies to, and those that break it.
CASES = [
    (has_title(), False, 6, [0, 2]),
    (has_title(mostly=0.66), True, 6, [0, 2]),
    (has_title(mostly=0.67), False, 6, [0, 2]),
    (has_title(row_condition=ARTICLES), False, 3, [2]),
    (has_title(row_condition=when("type", "!=", "book")), False, 3, [2]),
    (has_title(row_condition=when("published_date", "IN", ["2021-06-30"])), False, 1, [2]),
    (has_title(row_condition=when("type", "NOT_IN", ["book"])), False, 3, [2]),
    (
        has_title(row_condition={"type": "nullity", "column": {"name": "type"}, "is_null": True}),
        True,
        1,
        [],
    ),
    (
        has_title(
            row_condition={
                "type": "column_comparison",
                "column": {"name": "cited_by_count"},
                "operator": "<=",
                "other_column": {"name": "reference_count"},
            }
        ),
        False,
        2,
        [0],
    ),
    (
        has_title(
            row_condition={"type": "or", "conditions": [ARTICLES, when("cited_by_count", "==", 0)]}
        ),
        False,
        4,
        [0, 2],
    ),
    (has_title(row_condition=when("type", "IN", ["book"])), False, 2, [0]),
    (has_title(row_condition=when("type", "==", "dataset")), True, 0, []),
    (has_title(row_condition=when("cited_by_count", ">", 5)), True, 4, []),
    (has_title(row_condition=when("is_partial", "==", False)), False, 4, [0]),
    (has_title(row_condition=when("published_date", "==", "2021-06-30")), False, 1, [2]),
    (
        has_title(
            row_condition={
                "type": "and",
                "conditions": [ARTICLES, when("published_date", ">", "2020-01-01")],
            }
        ),
        False,
        2,
        [2],
    ),
    (has_title(row_condition='type == "book"', condition_parser="pandas"), False, 2, [0]),
    (
        has_title(row_condition='col("type") == "book"', condition_parser="great_expectations"),
        False,
        2,
        [0],
    ),
    (between("cited_by_count", min_value=10, max_value=30), False, 5, [0, 5]),
    (between("cited_by_count", min_value=10, mostly=0.8), True, 5, [0]),
    (between("published_date", min_value="2020-01-01", max_value="2024-02-29"), False, 5, [0, 5]),
    (between("indexed_at", max_value="2025-01-01T05:00:00+02:00"), False, 6, [4, 5]),
    (expect("column_values_to_be_null", column="title"), False, 6, [1, 3, 4, 5]),
    (expect("column_values_to_be_in_set", column="type", value_set=["book"]), False, 5, [1, 2, 4]),
    (expect("column_values_to_be_in_set", column="is_partial", value_set=[False]), False, 5, [3]),
    (
        expect("column_values_to_not_be_in_set", column="published_date", value_set=["2020-01-01"]),
        False,
        5,
        [1],
    ),
    (expect("column_values_to_match_regex", column="title", regex="s$"), False, 4, [3]),
    (expect("column_values_to_match_regex", column="cited_by_count", regex="^..$"), False, 5, [0]),
    (expect("column_value_lengths_to_be_between", column="title", max_value=5), True, 4, []),
    (expect("column_pair_values_a_to_be_greater_than_b", **COUNTS), False, 6, [0, 2, 3, 4]),
    (
        expect("column_pair_values_to_be_equal", **COUNTS),
        False,
        6,
        [1, 2, 3, 4, 5],
    ),
    (
        expect(
            "column_pair_values_a_to_be_greater_than_b",
            ignore_row_if="either_value_is_missing",
            **COUNTS,
        ),
        False,
        4,
        [0, 3],
    ),
    (expect("column_values_to_be_unique", column="title"), False, 4, [1, 4]),
    (expect("compound_columns_to_be_unique", column_list=["type", "title"]), False, 6, [1, 4]),
    (expect("column_values_to_be_increasing", column="cited_by_count"), False, 5, [4]),
    (expect("column_mean_to_be_between", column="cited_by_count", min_value=20), True, 6, []),
    (expect("column_mean_to_be_between", column="cited_by_count", min_value=21), False, 6, []),
    (
        expect("column_min_to_be_between", column="published_date", max_value="1000-01-01"),
        True,
        6,
        [],
    ),
    (
        expect("column_max_to_be_between", column="published_date", max_value="2030-01-01"),
        False,
        6,
        [],
    ),
    (
        expect("column_unique_value_count_to_be_between", column="published_date", min_value=5),
        True,
        6,
        [],
    ),
    (
        expect("column_distinct_values_to_contain_set", column="type", value_set=["dataset"]),
        False,
        6,
        [],
    ),
    (expect("column_values_to_be_of_type", column="title", type_="str"), True, 6, []),
    (expect("column_values_to_not_be_null", column="archives"), True, 6, []),
    (expect("table_row_count_to_equal", value=6), True, 6, []),
    (expect("table_row_count_to_be_between", min_value=7), False, 6, []),
    (expect("table_row_count_to_equal", value=3, row_condition=ARTICLES), True, 3, []),
    (expect("column_to_exist", column="title"), True, 0, []),
    (expect("table_column_count_to_equal", value=len(WORKS.columns)), True, 0, []),
]


@pytest.mark.parametrize(("expectation", "passed", "checked", "broken"), CASES)
@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_results_are_right_whatever_the_batch_size(
    tmp_path, monkeypatch, expectation, passed, checked, broken
):
    write_suite(tmp_path, "works", expectation)
    (whole,) = run_suites(tmp_path, {"works": WORKS})
    assert whole.example_dois == [f"10.5555/{n}" for n in broken], whole
    assert (whole.passed, whole.rows_checked, whole.rows_failed) == (passed, checked, len(broken))
    assert "could not be run" not in str(whole)
    monkeypatch.setattr(columns, "BATCH_ROWS", 1)
    assert run_suites(tmp_path, {"works": WORKS}, batch_rows=1) == [whole]


def test_a_whole_column_failure_shows_the_figure(tmp_path):
    mean = expect("column_mean_to_be_between", column="cited_by_count", min_value=21)
    write_suite(tmp_path, "works", mean)
    assert run_suites(tmp_path, {"works": WORKS})[0].example_values == ["observed 20.0"]


def test_a_failure_on_distinct_values_names_them(tmp_path):
    types = expect("column_distinct_values_to_equal_set", column="type", value_set=["book", "x"])
    write_suite(tmp_path, "works", types)
    (result,) = run_suites(tmp_path, {"works": WORKS})
    assert result.example_values == ["observed unexpected ['journal-article'], missing ['x']"]


def test_order_is_that_of_the_key_not_of_the_batches(tmp_path):
    write_suite(tmp_path, "works", expect("column_values_to_be_increasing", column="indexed_at"))
    assert not failures(run_suites(tmp_path, {"works": WORKS.reverse()}))


def test_severity_sets_the_level(tmp_path):
    mild = [has_title() | {"severity": "warning"}, has_title(severity="info")]
    write_suite(tmp_path, "works", has_title(), *mild)
    assert [r.level for r in run_suites(tmp_path, {"works": WORKS})] == ["block", "warn", "warn"]


@pytest.mark.parametrize(
    "expectation",
    [
        between("title", min_value=1),
        expect("column_mean_to_be_between", column="title", min_value=1),
    ],
)
def test_an_expectation_that_raises_fails(tmp_path, expectation):
    write_suite(tmp_path, "works", expectation, has_title(mostly=0.5))
    raised, other = run_suites(tmp_path, {"works": WORKS})
    assert gate.blocking([raised, other]) == [raised]
    assert raised.example_values[0].startswith("could not be run: ")


def test_a_suite_applies_only_to_a_load_with_its_kind_of_record(tmp_path):
    for name in ("works", "work_references", "funders"):
        write_suite(tmp_path, name, expect("table_row_count_to_be_between", min_value=1))
    assert not failures(run_suites(tmp_path, {}))
    found = failures(run_suites(tmp_path, {"works": WORKS}))
    assert list(found) == ["work_references.expect_table_row_count_to_be_between"]


def test_a_registry_suite_runs_without_works(tmp_path):
    write_suite(tmp_path, "funders", expect("column_values_to_not_be_null", column="name"))
    funders = table("funders", [{"funder_doi": "10.13039/1"}])
    (result,) = run_suites(tmp_path, {"funders": funders})
    assert (result.passed, result.example_dois) == (False, ["10.13039/1"])


def test_names_are_distinct_and_need_no_quoting(tmp_path):
    named = has_title() | {"meta": {"name": "has a $title"}}
    write_suite(tmp_path, "works", has_title(), has_title(mostly=0.5), named)
    assert [each.check.name for each in gate.read_user_suites(tmp_path)] == [
        "works.title.expect_column_values_to_not_be_null",
        "works.title.expect_column_values_to_not_be_null:2",
        "works.has_a_title",
    ]


def test_suite_parameters_are_filled_in(tmp_path):
    capped = between("cited_by_count", max_value={"$PARAMETER": "cap"})
    write_suite(tmp_path, "works", capped, suite_parameters={"cap": 30})
    assert run_suites(tmp_path, {"works": WORKS})[0].example_values == ["40"]


def test_a_suite_saved_by_great_expectations_is_read(tmp_path):
    gate.warm_up()
    import great_expectations as gx
    from great_expectations.expectations.row_conditions import Column

    recent = gx.expectations.ExpectColumnValuesToBeBetween(
        column="published_date",
        min_value=date(2021, 1, 1),
        row_condition=(Column("type") == "journal-article") & Column("title").is_not_null(),
        severity="warning",
        description="Articles are recent.",
    )
    saved = {"name": "mine", "id": None, "expectations": [recent.configuration.to_json_dict()]}
    (tmp_path / "works.json").write_text(json.dumps(saved), encoding="utf-16")
    (result,) = run_suites(tmp_path, {"works": WORKS})
    assert (result.level, result.description) == ("warn", "Articles are recent.")
    assert (result.example_dois, result.example_values) == (["10.5555/1"], ["2020-01-01"])


def test_the_example_suite_finds_its_faults_and_can_go_to_a_worker(tmp_path):
    shutil.copy(EXAMPLE / "works.json", tmp_path)
    found = failures(run_suites(tmp_path, {"works": WORKS}))
    assert {name: result.level for name, result in found.items()} == {
        "works.articles_have_titles": "block",
        "works.published_date.expect_column_values_to_be_between": "warn",
    }
    suites = gate.read_user_suites(tmp_path)
    assert repr(pickle.loads(pickle.dumps(suites))) == repr(suites)


@pytest.mark.parametrize(
    ("expectation", "said"),
    [
        (expect("column_values_to_not_be_nul", column="title"), "nearest is 'expect_column_values"),
        (between("titel", min_value=1), "no column 'titel'; the nearest is 'title'"),
        (between("load_id", min_value=1), "no column 'load_id'"),
        (has_title(row_condition=when("typ", "==", "book")), "no column 'typ'"),
        (has_title(row_condition="typ == 1", condition_parser="pandas"), "typ"),
        (
            expect(
                "table_row_count_to_equal",
                value=1,
                row_condition="typ == 1",
                condition_parser="pandas",
            ),
            "typ",
        ),
        (has_title(row_condition=when("cited_by_count", ">", "many")), "int64, string"),
        (
            has_title(row_condition='published_date == "2020-01-01"', condition_parser="pandas"),
            "use a condition object",
        ),
        (
            expect("column_values_to_be_in_set", column="published_date", value_set=["today"]),
            "'today' is no date",
        ),
        (expect("column_value_lengths_to_equal", column="archives", value=1), "each list"),
        (has_title(mostli=0.5), "mostli"),
        (has_title(mostly=2), "mostly"),
        (has_title() | {"mostly": 0.5}, "unknown field `mostly`"),
        (has_title() | {"severity": "mild"}, "mild"),
        (expect("column_values_to_not_be_null"), "column"),
        (between("published_date", min_value="last week"), "min_value"),
        (between("cited_by_count", min_value={"$PARAMETER": "floor"}), "floor"),
        (expect("column_values_to_match_regex", column="title", regex="("), "expectation 2"),
        (expect("column_values_to_match_like_pattern", column="title", like_pattern="a%"), "SQL"),
    ],
)
def test_a_faulty_expectation_is_an_error_before_any_work(tmp_path, expectation, said):
    write_suite(tmp_path, "works", has_title(), expectation)
    with pytest.raises(UsageError) as raised:
        gate.read_user_suites(tmp_path)
    assert str(raised.value).startswith(str(tmp_path / "works.json"))
    assert said in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("works.json", b"", "no Great Expectations suite"),
        ("works.json", b'{"expectations": [', "line 1"),
        ("works.json", b"\xff\xff\xff", "no Great Expectations suite"),
        ("works.json", b"[]", "Expected `object`"),
        ("works.json", b'{"expectation": []}', "`expectations`"),
        ("work.json", b'{"expectations": []}', "no table 'work'"),
        ("citations.JSON", b'{"expectations": []}', "no table 'citations'"),
    ],
)
def test_a_faulty_file_is_an_error(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=said):
        gate.read_user_suites(tmp_path)


def test_other_files_are_named_as_skipped(tmp_path, caplog):
    (tmp_path / "works.yaml").touch()
    (tmp_path / ".works.json.swp").touch()
    assert gate.read_user_suites(tmp_path) == []
    assert [record.args[0].name for record in caplog.records] == ["works.yaml"]


def test_the_folder_may_be_missing_but_not_a_file(tmp_path):
    assert gate.read_user_suites(tmp_path / "expectations") == []
    (tmp_path / "expectations").touch()
    with pytest.raises(UsageError, match="must be a folder"):
        gate.read_user_suites(tmp_path / "expectations")
