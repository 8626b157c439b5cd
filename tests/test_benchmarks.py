"""The benchmark's corpus and its measuring. No time is asserted."""

import json
import sys
from pathlib import Path

import duckdb
import pytest

from benchmarks import corpus as corpus_module
from benchmarks.corpus import Corpus
from benchmarks.measure import measure
from benchmarks.tools import load_plain_duckdb
from crossduck.core.errors import CrossduckError
from crossduck.core.settings import Limits
from crossduck.staging.files.reader import read_records
from tests.support.reader import WORKS, lines, values

EXAMPLES = Path(__file__).parent.parent / "examples"


def works_in(folder):
    files = sorted(folder.iterdir())
    return [w for file in files for w in values(list(read_records(file, file.name, Limits())))]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_module, "SHARD_WORKS", 5)
    return Corpus(EXAMPLES, tmp_path)


def test_every_layout_holds_the_same_distinct_works(corpus):
    works = works_in(corpus.shards(13))
    assert len({work["DOI"] for work in works}) == 13
    assert works[:5] == [
        json.loads(f.read_bytes())["message"] for f in sorted(EXAMPLES.glob("*.json"))
    ]
    others = [corpus.items(13), corpus.one_file(13), corpus.one_tar(13), corpus.shards(13, 9)]
    assert [works_in(folder) for folder in others] == [works] * 4
    assert [len(list(folder.iterdir())) for folder in others] == [3, 1, 1, 9]


def test_a_copy_cites_within_its_own_copy(tmp_path):
    (tmp_path / "works.jsonl").write_bytes(lines(WORKS))
    works = works_in(Corpus(tmp_path / "works.jsonl", tmp_path / "cache").shards(6))
    assert works[4]["reference"][0]["DOI"] == works[3]["DOI"] != works[0]["DOI"]


def test_changed_works_are_newer_versions_of_works_in_the_corpus(corpus):
    before = {work["DOI"]: work for work in works_in(corpus.shards(13))}
    for revision in (1, 2):
        changed = {work["DOI"]: work for work in works_in(corpus.changed(13, 8, revision))}
        assert len(changed) == 8
        for doi, work in changed.items():
            assert work["indexed"]["timestamp"] > before[doi]["indexed"]["timestamp"]
            assert work["title"] != before[doi]["title"]
        before |= changed


@pytest.mark.slow
def test_the_plain_script_loads_everything_and_a_wrong_count_is_noticed(corpus, tmp_path):
    load_plain_duckdb(corpus.shards(10), 10, tmp_path)
    with duckdb.connect(tmp_path / "plain.duckdb") as db:
        assert db.sql("SELECT count(*) FROM references_of_works").fetchall() == [(2 * 217,)]
    (tmp_path / "plain.duckdb").unlink()
    with pytest.raises(CrossduckError, match="10 works of 11"):
        load_plain_duckdb(corpus.shards(10), 11, tmp_path)


@pytest.mark.slow
def test_the_memory_of_child_processes_counts():
    child = "import time; held = b'x' * 100_000_000; time.sleep(1)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert measure([sys.executable, "-c", parent]).peak_bytes > 100_000_000


def test_some_works_are_of_several_megabytes(corpus, monkeypatch):
    monkeypatch.setattr(corpus_module, "LARGE_WORK_EVERY", 4)
    sizes = [len(json.dumps(work)) for work in works_in(corpus.shards(8))]
    assert [n for n, size in enumerate(sizes) if size > 2_000_000] == [2, 6]


def test_a_funder_s_works_are_counted_without_building_the_corpus(corpus):
    doi = corpus.funder_under(0.01)
    works = works_in(corpus.shards(13))
    funded = [w for w in works if doi in {funder.get("DOI") for funder in w.get("funder", [])}]
    assert corpus.count_funded(13, doi) == len(funded) > 0


@pytest.mark.slow
def test_the_peak_of_a_home_s_disk_leaves_raw_aside(home):
    home.raw.mkdir(parents=True)
    (home.raw / "input").write_bytes(b"x" * 5_000_000)
    script = "import pathlib, sys, time; (p := pathlib.Path(sys.argv[1])).write_bytes(b'x' * 10**6)"
    command = [sys.executable, "-c", f"{script}; time.sleep(1); p.unlink()", home.root / "draft"]
    assert 1_000_000 <= measure(command, home=home).peak_disk_bytes < 2_000_000
