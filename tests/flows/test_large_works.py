"""Works as large as real ones get load whole, and no record stops a load."""

import json
import sys

import pytest

import crossduck
from crossduck.core.settings import Feed
from crossduck.staging.decoding.decode import decode_works
from crossduck.staging.feeds.feed_file import add_feed
from tests.support.common import EXAMPLES, query, run_cli, work, write_lines
from tests.support.flattening import flattened, rows_by_doi
from tests.support.standin_index import stamp

SIZES = """
    SELECT doi, length(abstract),
        (SELECT count(DISTINCT family) FROM work_contributors c WHERE c.doi = w.doi),
        (SELECT count(*) FROM work_affiliations a WHERE a.doi = w.doi),
        (SELECT count(DISTINCT cited_doi) FROM work_references r WHERE r.doi = w.doi)
    FROM works w ORDER BY doi
"""
WHOLE = [
    ("10.5555/abstract", 30_000_000, 0, 0, 0),
    ("10.5555/authors", None, 15_000, 15_000, 0),
    ("10.5555/references", None, 0, 0, 50_000),
    ("10.5555/small", None, 0, 0, 0),
]


def large_works(**fields):
    place = [{"name": "Institute of Very Large Collaborations, Geneva"}]
    authors = [{"given": "A.", "family": f"Name{n}", "affiliation": place} for n in range(15_000)]
    cited = [{"key": f"r{n}", "DOI": f"10.5555/cited.{n}"} for n in range(50_000)]
    return [
        work("10.5555/authors", author=authors, **fields),
        work("10.5555/small", **fields),
        work("10.5555/references", reference=cited, **fields),
        work("10.5555/abstract", abstract="x" * 30_000_000, **fields),
    ]


def test_large_works_load_whole_from_a_file(load, home):
    assert load(*large_works()).counts["works_new"] == 4
    assert query(home, SIZES) == WHOLE


@pytest.mark.parametrize("command", ["sync", "fetch"])
def test_large_works_load_whole_from_the_api(home, standin, prefect_server, command):
    for each in large_works(member="1", indexed=stamp(standin.now())):
        standin.add(each)
    if command == "sync":
        add_feed(home, "one", Feed(filter="member:1"))
        crossduck.sync(home=home.root)
    else:
        assert run_cli(home, "fetch", *(doi for doi, *_ in WHOLE)).returncode == 0
    assert query(home, SIZES) == WHOLE


@pytest.mark.parametrize("size", [999_999, 1_000_000, 1_000_001, 1_100_000])
@pytest.mark.slow
def test_a_record_gives_the_same_rows_whichever_decoder_reads_it(size):
    records = [json.loads(path.read_text())["message"] for path in sorted(EXAMPLES.glob("*.json"))]
    records.append(work("10.5555/odd", volume=7, relation={"odd-kind": [{"id": "x"}]}, novel=1))
    texts = [json.dumps(each) for each in records]
    tables, noted = flattened(*texts)
    padded, noted_too = flattened(*(text[:-1].ljust(size - 1) + "}" for text in texts))
    assert rows_by_doi(padded) == rows_by_doi(tables)
    assert noted_too == noted == {("volume", "kept"), ("novel", "unknown")}


def nested(levels):
    return f'{{"DOI": "10.5555/{levels}", "volume": {"[" * levels}{"]" * levels}}}'


def test_what_no_decoder_can_read_costs_only_itself():
    texts = [nested(1).encode(), nested(100_000).encode(), nested(2).encode()]
    decoded = decode_works(texts)
    assert decoded.table["DOI"].to_pylist() == ["10.5555/1", None, "10.5555/2"]
    assert list(decoded.unreadable) == [1]


def test_a_record_too_deep_for_python_crashes_no_load(load, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSDUCK_LIMITS_NESTING", "100000")
    depths = range(sys.getrecursionlimit() - 100, sys.getrecursionlimit() + 10)
    for levels in depths:
        write_lines(tmp_path / "deep" / f"{levels}.jsonl", [nested(levels)])
    counts = load(tmp_path / "deep", skip_damaged=True, accept=["quarantined_share"]).counts
    ((left_out,),) = query(home, "SELECT coalesce(len(damaged_files), 0) FROM ops.loads")
    assert counts["works_new"] + counts["records_quarantined"] + left_out == len(depths)
    for (reason,) in query(home, "SELECT reason FROM ops.quarantine"):
        assert reason.startswith("no decoder can read it")
