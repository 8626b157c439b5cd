"""The gate inside real loads."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import crossduck
from crossduck.core.errors import GateBlockedError, UsageError
from crossduck.core.settings import GateSettings
from crossduck.expectations import checks, gate
from crossduck.warehouse.history.journal import read_entry
from crossduck.warehouse.storage.access import reading
from crossduck.warehouse.tables import WORK_TABLES
from tests.support.common import data_tables, indexed_on, query, run_cli, work, write_lines
from tests.support.gate import expect, failures, write_suite

A, B = "10.5555/a", "10.5555/b"
RESULT = """
    SELECT rows_checked, rows_failed, example_dois, example_values
    FROM ops.checks WHERE check_name = ?
"""


def failed(home, load_id):
    sql = "SELECT check_name, rows_failed FROM ops.checks WHERE load_id = ? AND NOT passed"
    return dict(query(home, sql, load_id))


def test_dirty_records_load_with_warnings_a_report_and_an_artifact(home, load):
    from prefect.artifacts import Artifact

    dirty = work(
        B,
        issued={"date-parts": [[2999]]},
        author=[{"family": "Drake", "ORCID": "https://orcid.org/0000-0002-1825-0098"}],
        ISSN=["0378-5954"],
        reference=[{"key": "a", "DOI": "see <b>above</b>", "year": "20201"}],
        assertion=[
            {"name": "received", "value": "2020-03-15"},
            {"name": "accepted", "value": "14 March 2020"},
        ],
        mood="calm",
        volume={"number": 1},
    )
    clean = load(work(A))
    assert (failed(home, clean.load_id), list(home.reports.glob("*"))) == ({}, [])
    result = load(dirty, "{not JSON", {"title": ["No DOI"], "type": "book"})
    names = [
        "impossible_published_year",
        "impossible_reference_year",
        "invalid_orcid",
        "invalid_issn",
        "malformed_cited_doi",
        "accepted_before_received",
        "new_fields",
        "odd_values",
        "unreadable_record",
        "missing_doi",
    ]
    assert failed(home, result.load_id) == dict.fromkeys(names, 1)
    assert query(home, "SELECT doi FROM works ORDER BY doi") == [(A,), (B,)]
    page = (home.reports / f"load-{result.load_id}.html").read_text()
    assert "see &lt;b&gt;above" in page
    assert "| invalid_orcid | warned | 1 | 1 |" in Artifact.get("crossduck-checks").data
    assert "new_fields" not in failed(home, load(dirty).load_id)


def test_vanishing_references_block_until_accepted(home, load):
    dois = [f"10.5555/{n:03}" for n in range(100)]
    load(*(work(doi, reference=[{"key": "a"}, {"key": "b"}]) for doi in dois))
    before = data_tables(home)
    bare = [work(doi, indexed=indexed_on(1)) for doi in dois]
    with pytest.raises(GateBlockedError, match=r"(?s)200 of 200 rows.*10\.5555/000"):
        load(*bare, work(A))
    assert data_tables(home) == before
    assert query(home, "SELECT status FROM ops.loads WHERE load_id = 2") == [("blocked",)]
    assert failed(home, 2) == {"vanishing_references": 200}

    load_id = load(*bare, accept=["vanishing_references"]).load_id
    assert query(home, "SELECT count(*) FROM work_references") == [(0,)]
    assert list(read_entry(home, load_id).request.accept) == ["vanishing_references"]
    accepted = query(home, "SELECT load_id, check_name FROM ops.checks WHERE accepted")
    assert accepted == [(load_id, "vanishing_references")]


def test_a_blocked_command_exits_3_and_says_why(home, tmp_path, prefect_server):
    lines = write_lines(tmp_path / "works.jsonl", [work(A), *["{not JSON"] * 11])
    done = run_cli(home, "load", lines)
    assert (done.returncode, done.stdout) == (3, "")
    assert "quarantined_share failed on 11 of 12 records" in done.stderr
    assert "--accept quarantined_share" in done.stderr
    assert "Traceback" not in done.stderr
    assert Path(done.stderr.split("Report: ")[1].strip()).is_file()
    assert not any(data_tables(home).values())


def test_a_user_suite_judges_the_rows_that_would_be_merged(home, load):
    shutil.copytree(Path(__file__).parents[2] / "docs" / "expectations", home.expectations)
    write_suite(home.expectations, "work_references", expect("table_row_count_to_equal", value=1))
    superseded, newest = work(A, title=[]), work(A, indexed=indexed_on(1), reference=[{"key": "a"}])
    records = (superseded, newest, work(B, title=[]))
    with pytest.raises(GateBlockedError, match=rf"(?s)articles_have_titles.*1 of 2 rows.*{B}"):
        load(*records)
    assert not any(data_tables(home).values())
    assert failed(home, load(*records, where="false").load_id) == {}
    assert failed(home, load(*records, where=f"doi = '{A}'").load_id) == {}
    load(*records, accept=["works.articles_have_titles"])
    assert query(home, "SELECT count(*) FROM works") == [(2,)]


def test_a_copied_built_in_suite_is_the_start_of_one_s_own(home, load):
    home.expectations.mkdir(parents=True)
    own = Path(shutil.copy(checks.SUITES / "work_issns.json", home.expectations))
    records = (work(A, ISSN=["0378-5955"]), work(B, ISSN=["0378-5954"]))
    assert failed(home, load(*records).load_id) == {"invalid_issn": 1, "work_issns.invalid_issn": 1}
    own.write_text(own.read_text().replace('"warn"', '"block"'))
    with pytest.raises(GateBlockedError, match=rf"(?s)work_issns.invalid_issn.*mistyped.*{B}"):
        load(*records)


@pytest.mark.parametrize("megabytes", [0.0001, 100])
def test_warnings_count_only_the_versions_that_are_kept(home, load, megabytes):
    def version(doi, day, *issns):
        return work(doi, indexed=indexed_on(day), ISSN=list(issns))

    home.root.mkdir(parents=True, exist_ok=True)
    home.settings_file.write_text(f"[load]\nshard_megabytes = {megabytes}\n")
    good, mended, unwanted = "0378-5955", "10.5555/mended", "10.5555/unwanted"
    load(
        version(mended, 1, "0000-0001", "0000-0002"),
        version(A, 2, good, "0000-0003", "0000-0004"),
        version(mended, 2, good),
        version(A, 1, "0000-0005"),
        version(B, 1, good),
        version(B, 2, "0000-0006"),
        version(unwanted, 1, "0000-0007"),
        where=f"doi IN (SELECT doi FROM work_issns WHERE doi <> '{unwanted}')",
    )
    ((checked, faults, dois, values),) = query(home, RESULT, "invalid_issn")
    assert (checked, faults, sorted(dois)) == (5, 3, [A, B])
    assert {"0000-0003", "0000-0006"} <= set(values) <= {"0000-0003", "0000-0004", "0000-0006"}


def test_warnings_count_only_the_registry_rows_that_are_kept(home, tmp_path, prefect_server):
    home.root.mkdir(parents=True, exist_ok=True)
    home.settings_file.write_text("[load]\nshard_megabytes = 0.0001\n")
    header = "Record ID,Title,RetractionDate,RetractionDOI,OriginalPaperDOI,RetractionNature\n"
    files = {"1.csv": {1: "soon", 2: "later"}, "2.csv": {1: "3/27/2020 0:00", 3: "never"}}
    for name, dates in files.items():
        rows = [f"{number},Ducks,{day},,{A},Retraction\n" for number, day in dates.items()]
        (tmp_path / name).write_text(header + "".join(rows))
    crossduck.load([tmp_path / name for name in files], home=home.root)
    ((checked, faults, _, values),) = query(home, RESULT, "unreadable_retraction_date")
    assert (checked, faults) == (3, 2)
    assert sorted(values) == ["Record ID 2: later", "Record ID 3: never"]


def test_a_rerun_after_a_block_uses_the_new_thresholds(home, load):
    records = (work(A, issued={"date-parts": [[1500]]}), *["{not JSON"] * 11)
    with pytest.raises(GateBlockedError):
        load(*records)
    home.settings_file.write_text("[gate]\nquarantined_records = 11\nearliest_year = 1600\n")
    found = failed(home, load(*records).load_id)
    assert found == {"unreadable_record": 11, "impossible_published_year": 1}


def test_mistakes_are_refused_before_anything_is_staged(home, load):
    with pytest.raises(UsageError, match="integrity"):
        load(work(A), accept=["orphan_row"])
    write_suite(home.expectations, "works", expect("column_values_to_not_be_null", column="titel"))
    with pytest.raises(UsageError, match="titel"):
        load(work(A))
    assert [path for path in home.raw.rglob("*") if path.is_file()] == []


@pytest.mark.real_data
def test_real_data_only_warns_and_sql_finds_the_same_faults(real_home):
    assert query(real_home, "FROM ops.checks WHERE NOT passed AND level <> 'warn'") == []
    last_year = datetime.now(UTC).year + 2
    recounts = {
        "impossible_published_year": f"works WHERE published_year NOT BETWEEN 1000 AND {last_year}",
        "malformed_cited_doi": "work_references "
        r"WHERE NOT regexp_full_match(cited_doi, '10\.\d{4,9}[.\d]*/[^\s\pZ]+')",
        "accepted_before_received": "publication_history WHERE has_impossible_interval "
        "AND accepted_date < received_date AND accepted_precision = 'day'",
        "invalid_issn": """work_issns WHERE issn IS NULL OR 0 <> list_sum([
            (strpos('0123456789X', replace(issn, '-', '')[i]) - 1) * (9 - i) FOR i IN range(1, 9)
        ]) % 11""",
    }
    with reading(real_home) as db:
        tables = {table.name: db.table(table.name).pl() for table in WORK_TABLES}
    in_tables = failures(gate.check_shard(tables, GateSettings())[0])
    in_load = failed(real_home, 1)
    for name, rows in recounts.items():
        ((faults,),) = query(real_home, f"SELECT count(*) FROM {rows}")
        assert (name, in_tables[name].rows_failed) == (name, faults)
        assert in_load[name] == faults
