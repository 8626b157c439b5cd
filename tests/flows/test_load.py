"""Loading files, end to end."""

import gzip
import hashlib
import json
import os
import random
import subprocess
import sys
import tarfile
import zipfile

import duckdb
import pytest
import zstandard

from crossduck import CrossduckError
from crossduck.core.home import Home
from crossduck.staging.raw_store import stored_paths
from crossduck.warehouse.tables import STORED_TABLES
from crossduck.warehouse.where.in_shards import is_shard_condition
from tests.support.common import (
    EXAMPLES,
    data_tables,
    indexed_on,
    query,
    run_cli,
    work,
    write_lines,
)

A, B, C = "10.5555/a", "10.5555/b", "10.5555/c"


def dois(home):
    return [doi for (doi,) in query(home, "SELECT doi FROM works ORDER BY doi")]


def test_the_examples(examples_home):
    counts = {
        "works": 5,
        "work_references": 217,
        "work_funders": 17,
        "work_awards": 19,
        "work_assertions": 18,
        "work_contributors": 27,
        "work_licenses": 11,
        "work_links": 13,
    }
    assert {t: query(examples_home, f"SELECT count(*) FROM {t}")[0][0] for t in counts} == counts
    globecom = "FROM work_references WHERE doi = '10.1109/globecom38437.2019.9013361'"
    assert query(examples_home, f"SELECT key {globecom} AND position = 1") == [("ref10",)]
    assert query(examples_home, f"SELECT DISTINCT year {globecom} AND year_raw = '0'") == [(None,)]


def test_every_table_and_column_has_a_comment(examples_home):
    for listing in ("duckdb_tables()", "duckdb_views()", "duckdb_columns()"):
        comments = query(examples_home, f"SELECT comment FROM {listing} WHERE NOT internal")
        assert comments and all(comment for (comment,) in comments)
    assert query(examples_home, "SELECT count(*) FROM duckdb_tables()") == [(len(STORED_TABLES),)]


def test_a_work_is_traced_to_its_unchanged_raw_bytes(examples_home):
    ((checksum, name),) = query(
        examples_home,
        """
        SELECT raw_sha256, name FROM works JOIN ops.work_sources USING (doi)
        JOIN ops.raw_files USING (load_id, raw_sha256) WHERE doi = '10.1007/s10586-024-04959-6'
        """,
    )
    original = (EXAMPLES / "s10586-024-04959-6.json").read_bytes()
    (stored,) = examples_home.raw.glob(f"*/{checksum}*")
    assert name.endswith("s10586-024-04959-6.json")
    assert checksum == hashlib.sha256(original).hexdigest()
    assert zstandard.decompress(stored.read_bytes(), len(original)) == original


def test_any_layout_and_shard_size_give_the_same_tables(load, examples_home, tmp_path, monkeypatch):
    works = [json.loads(p.read_text())["message"] for p in sorted(EXAMPLES.glob("*.json"))]
    folder = tmp_path / "it's a [fólder] *"
    folder.mkdir()
    lines = "".join(json.dumps(each) + "\r\n" for each in works)
    (folder / "items.jsonl").write_text(json.dumps({"items": works}, indent=2))
    (folder / "lines.json").write_bytes(gzip.compress(lines.encode("utf-16")))
    with tarfile.open(folder / "all.tgz", "w:gz") as archive:
        archive.add(EXAMPLES, "examples")
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        archive.writestr("array", zstandard.compress(json.dumps(works).encode()))
    dice, expected = random.Random(1), data_tables(examples_home)
    for path in sorted(folder.iterdir()):
        monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", str(dice.uniform(0.01, 0.1)))
        home = Home(folder / f"home='{path.name}'")
        load(path, home=home.root)
        assert data_tables(home) == expected, path.name


def test_shards_compressed_for_a_tight_disk_give_the_same_tables(
    load, home, examples_home, monkeypatch
):
    monkeypatch.setattr("crossduck.staging.shards.writing._AMPLE_ROOM", 10**15)
    load(EXAMPLES)
    assert data_tables(home) == data_tables(examples_home)


def test_one_items_file_of_50_megabytes(load, home, tmp_path):
    filler = random.Random(0).randbytes(2500).hex()
    items = [work(f"10.5555/{n}", abstract=f"{n} {filler}") for n in range(10_000)]
    (tmp_path / "big.json").write_text(json.dumps({"items": items}))
    assert (tmp_path / "big.json").stat().st_size > 50e6
    load(tmp_path / "big.json")
    assert query(home, "SELECT count(DISTINCT abstract) FROM works") == [(10_000,)]


def test_a_field_that_first_appears_late_is_loaded_or_counted(load, home):
    plain = [work(f"10.5555/{n}") for n in range(100)]
    update = {"DOI": B, "type": "retraction", "updated": indexed_on(0)}
    load(*plain, work(A, updated_by=[update], novelty={"x": 1}, volume=3), work(C, novelty=2))
    assert query(home, "SELECT doi, direction, other_doi FROM work_updates") == [
        (A, "updated-by", B)
    ]
    assert query(home, "SELECT path, records, example_doi FROM ops.unknown_fields") == [
        ("novelty", 2, A)
    ]
    assert query(home, "SELECT path, outcome, records, example_value FROM ops.odd_values") == [
        ("volume", "kept", 1, "3")
    ]


def test_bad_records_are_quarantined_with_their_place_and_text(load, home):
    result = load(work(A), "{oops", {"title": ["No DOI"]}, work("nonsense"), work(B))
    assert (dois(home), result.counts["records_quarantined"]) == ([A, B], 3)
    rows = query(home, "SELECT record_number, record, reason, file FROM ops.quarantine ORDER BY 1")
    assert [row[:2] for row in rows[:2]] == [(2, "{oops"), (3, '{"title": ["No DOI"]}')]
    assert rows[2][2] == "no usable DOI" and rows[2][3].endswith("input-1.jsonl")


def test_an_empty_page_and_a_condition_that_matches_nothing_are_loads_of_no_works(load, home):
    page = {"status": "ok", "message-type": "work-list", "message": {"items": []}}
    assert load(page).counts["records_read"] == 0
    assert load(work(A), where="false").counts["records_filtered"] == 1
    assert query(home, "SELECT status FROM ops.loads") == [("loaded",), ("loaded",)]
    assert dois(home) == []


@pytest.mark.parametrize(
    ("where", "by_shard", "expected"),
    [
        ("doi IN (SELECT doi FROM work_funders WHERE name ILIKE 'n%') -- mine", True, [A]),
        ("(SELECT count(*) FROM work_references r WHERE r.doi = works.doi) > 0", True, [A]),
        ("doi IN (SELECT cited_doi FROM citations)", False, [B]),
    ],
)
def test_where_keeps_matching_works_whole(load, home, monkeypatch, where, by_shard, expected):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.0001")
    funded = {"funder": [{"name": "NSF"}, {"name": "Other"}], "reference": [{"DOI": B}]}
    # C matched once, but its newest version does not.
    versions = [work(A, **funded), work(B), work(C, **funded), work(C, indexed=indexed_on(1))]
    counts = load(*versions, where=where).counts
    assert (is_shard_condition(where), dois(home)) == (by_shard, expected)
    assert query(home, "SELECT count(*) FROM work_funders") == [(2 if A in expected else 0,)]
    assert (counts["records_filtered"], counts["records_superseded"]) == (2, 1)


@pytest.mark.parametrize(
    ("where", "by_shard"),
    [
        ("published_year >= 2020 AND lower(title) LIKE '%x%' AND nullif(page, '') IS NULL", True),
        ("regexp_matches(abstract, 'a') OR list_contains(archives, 'CLOCKSS')", True),
        ("EXISTS (FROM work_funders f WHERE name = 'x' AND works.doi = f.doi)", True),
        ("doi IN (SELECT doi FROM work_links GROUP BY doi HAVING count(*) > 2)", True),
        ("year(published_date) + 1 > 2000 AND strftime(created_at, '%Y') > '2'", True),
        ("age(created_at) < INTERVAL 1 YEAR", False),
        ("doi IN (SELECT doi FROM work_links LIMIT 5)", False),
        ("doi IN (SELECT cited_doi FROM work_references)", False),
        ("EXISTS (FROM work_funders f WHERE name = 'x' OR works.doi = f.doi)", False),
        ("cited_by_count > (SELECT avg(cited_by_count) FROM works)", False),
        ("random() < 0.1", False),
        ("published_date > current_date - 7", False),
        ("created_at > ago(INTERVAL 1 DAY)", False),
    ],
)
def test_only_conditions_on_a_works_own_rows_run_shard_by_shard(where, by_shard):
    assert is_shard_condition(where) == by_shard


@pytest.mark.parametrize(
    "where", ["nonsense = 1", "true; DROP TABLE works", "true) OR (true", "true LIMIT 1", ""]
)
def test_a_bad_condition_is_refused_before_anything_is_staged(load, home, where):
    with pytest.raises(CrossduckError, match="--where does not work") as refusal:
        load(work(A), where=where)
    assert "\n" not in str(refusal.value)
    assert stored_paths(home) == []


def test_a_condition_may_name_the_users_tables_and_a_typo_is_still_found_early(load, home):
    load(work(A))
    with duckdb.connect(home.database) as db:
        db.execute(f"CREATE TABLE wanted AS SELECT '{B}' AS doi")
    with pytest.raises(CrossduckError, match="wantd"):
        load(work(B), work(C), where="doi IN (FROM wantd)")
    assert len(stored_paths(home)) == 1
    load(work(B), work(C), where="doi IN (FROM wanted)")
    assert dois(home) == [A, B]


def test_a_damaged_file_stops_the_load_but_wastes_no_work(
    load, home, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.1")
    caplog.set_level("INFO", "crossduck")
    folder = tmp_path / "torrent"
    for number in range(4):
        write_lines(folder / f"{number}.jsonl", [work(f"10.5555/{number}.{n}") for n in range(150)])
    whole = gzip.compress((folder / "3.jsonl").read_bytes())
    (folder / "3.jsonl").write_bytes(whole[:-40])
    with pytest.raises(CrossduckError, match=r"3\.jsonl: .*--skip-damaged"):
        load(folder)
    assert not home.database.exists()
    assert load(folder, skip_damaged=True).counts["works_new"] == 450
    assert "Reused" in caplog.text
    assert (
        "3.jsonl" in query(home, "SELECT damaged_files[1] FROM ops.loads WHERE load_id = 2")[0][0]
    )
    assert query(home, "SELECT status FROM ops.loads ORDER BY load_id") == [
        ("failed",),
        ("loaded",),
    ]
    assert list(home.shards.iterdir()) == []


def test_the_command_reads_a_torrent_folder_and_standard_input(prefect_server, home, tmp_path):
    write_lines(tmp_path / "torrent" / "0.jsonl", [work(A)])
    (tmp_path / "torrent" / "a.py").write_text("print('hello')\n")
    (tmp_path / "torrent" / "README").write_text("The public data file.\n")
    done = run_cli(home, "load", tmp_path / "torrent", "-", input=json.dumps(work(B)))
    assert done.returncode == 0, done.stderr
    assert done.stdout == (
        "Load 1: 2 records read: 2 new, 0 changed, 0 citation count only, 0 unchanged, 0 older, "
        "0 quarantined.\n"
    )
    skipped = [line.partition(": ")[0] for line in done.stderr.splitlines()]
    assert skipped == [f"Skipped {tmp_path / 'torrent' / name}" for name in ("README", "a.py")]


@pytest.mark.parametrize("command", [["load", "nowhere"], ["status"], ["rebuild"], ["undo", "1"]])
@pytest.mark.slow
def test_a_missing_path_or_warehouse_gets_one_line(home, command):
    done = run_cli(home, *command)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert not home.root.exists()


@pytest.mark.parametrize(
    "command", ["--help", "status", "sql SELECT(1)", "export {} --tables works"]
)
def test_light_commands_import_no_heavy_library(examples_home, tmp_path, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "crossduck"]
        + [word.format(tmp_path / "out") for word in command.split()],
        env=os.environ | {"CROSSDUCK_HOME": str(examples_home.root)},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"prefect", "great_expectations", "pandas", "polars"}


def test_every_command_has_help():
    import typer.main

    from crossduck.cli.app import app

    commands = list(typer.main.get_command(app).commands.values())
    commands += [inner for each in commands for inner in getattr(each, "commands", {}).values()]
    assert len(commands) > 12 and all(command.help for command in commands)
