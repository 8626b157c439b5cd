"""A new kind of input needs only its declaration."""

import json
import sys
from dataclasses import replace

import polars as pl
import pytest

import crossduck
from crossduck.staging.kinds import KINDS
from crossduck.staging.kinds.declaration import FILE_NAME, Kind
from crossduck.transforms.works.columns import frame_schema
from crossduck.warehouse.tables import REGISTRY_TABLES
from crossduck.warehouse.tables.funder_registry import FUNDER_REGISTRY
from tests.support.common import query, write_lines
from tests.support.reader import dumps, lines, read, response, values, zipped


@pytest.fixture
def atlas(monkeypatch):
    """Dumps of places, dated by their names. It borrows the columns of `funders`."""
    table = replace(FUNDER_REGISTRY, edition="location")

    def flatten(records):
        rows = [
            {"funder_doi": each.get("place"), "location": each[FILE_NAME][-9:-5]}
            for each in records
        ]
        return pl.DataFrame(rows, frame_schema(table))

    kind = Kind(
        "atlas", "an atlas", table, "no place", flatten, recognises=lambda h: b'"place"' in h
    )
    monkeypatch.setitem(KINDS, kind.name, kind)
    monkeypatch.setitem(REGISTRY_TABLES, table.name, table)


def places(names):
    return [{"place": f"10.13039/{name}"} for name in names]


@pytest.mark.parametrize("layout", [lines, dumps, lambda each: dumps(each, indent=2)])
def test_a_json_kind_is_recognised_in_any_layout(atlas, tmp_path, layout):
    found = read(tmp_path, zipped(("2020.json", layout(places("123")))), "atlas.zip")
    assert values(found, "atlas") == places("123")


@pytest.mark.parametrize("loads", [[[2020], [2021]], [[2021], [2020]], [[2021, 2020]]])
def test_the_newest_edition_replaces_the_others_whole(atlas, home, prefect_server, tmp_path, loads):
    both = range(100, 199)
    editions = {2020: places([1, *both]), 2021: places([*both, 3])}
    for years in loads:
        path = tmp_path / f"{years[0]}.zip"
        path.write_bytes(zipped(*((f"{year}.json", dumps(editions[year])) for year in years)))
        crossduck.load(path, home=home.root)
    newest = [(f"10.13039/{number}", "2021") for number in (*both, 3)]
    assert query(home, "SELECT funder_doi, location FROM funders ORDER BY 1") == newest
    assert query(home, "SELECT count(*) FROM ops.registry_sources") == [(100,)]


def test_a_registry_record_that_python_cannot_parse_is_quarantined(
    load, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CROSSDUCK_LIMITS_NESTING", "100000")
    depths = range(sys.getrecursionlimit() - 100, sys.getrecursionlimit() + 10)
    names = {1: '"A"', 2: "9" * 5000} | {n: "[" * n + "]" * n for n in depths}
    for number, name in names.items():
        text = json.dumps(response("funder", {"id": number, "name": "?"})).replace('"?"', name)
        write_lines(tmp_path / "odd" / f"{number}.jsonl", [text])
    counts = load(tmp_path / "odd", skip_damaged=True, accept=["quarantined_share"]).counts
    ((left_out,),) = query(home, "SELECT coalesce(len(damaged_files), 0) FROM ops.loads")
    assert counts["registry_rows_changed"] + counts["records_quarantined"] + left_out == len(names)
    reasons = query(home, "SELECT DISTINCT split_part(reason, ':', 1) FROM ops.quarantine")
    assert reasons == [("no decoder can read it",)]
