"""A --where that is judged before the full decoding gives what the slow path gives."""

import json
import logging
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from crossduck.core.home import Home
from crossduck.core.settings import Limits
from crossduck.staging.decoding.decode import as_frame, decode_works
from crossduck.staging.files.reader import read_records
from crossduck.staging.shards.needs import needs_of
from crossduck.staging.shards.pushdown import leave_out
from crossduck.transforms.works.flatten import flatten, flatten_some
from crossduck.transforms.works.versions import VERSION_KEYS
from crossduck.warehouse.tables import CHILD_TABLES
from crossduck.warehouse.tables.works import WORKS
from crossduck.warehouse.where.in_shards import is_shard_condition
from tests.support.common import data_tables, query, work, write_lines
from tests.support.reader import dumps, lines, page, response
from tests.support.shards import planned, read, rows, stored

NSF = "10.13039/100000001"
FUNDED = f"doi IN (SELECT doi FROM work_funders WHERE funder_doi = '{NSF}')"
CONDITIONS = [
    FUNDED,
    "type = 'book' AND published_year >= 2020",
    "title.lower() LIKE '%co2 & co%' OR member_id = 7",
    "NOT EXISTS (SELECT * FROM work_references r WHERE r.doi = works.doi AND year = 1999)",
    "(SELECT count(*) FROM work_contributors c WHERE c.doi = works.doi) > 1 AND NOT is_partial",
    "works::VARCHAR LIKE '%Otter%'",
]


def random_record(dice):
    """Few DOIs, so that versions meet; and the spellings that only cleaning makes equal."""
    one_of = lambda *values: dice.choice(values)  # noqa: E731
    number = dice.randrange(120)
    record = work(
        one_of(f"10.5555/w{number}", f" https://doi.org/10.5555/W{number}"),
        indexed=one_of({"timestamp": 1_700_000_000_000}, {"date-time": "2024-01-01T00:00:00Z"}, 7),
        type=one_of("book", " book", "dataset", ["book"], None),
        title=one_of(["CO2 &amp; <i>co</i>"], "CO2 & co", ["<i></i>", "Otter"], [], ["\ud800"]),
        member=one_of("7", 7, "http://id.crossref.org/member/7", "8"),
        issued={"date-parts": [[one_of(2019, 2021, "2021", None)]]},
        funder=one_of([], [{"DOI": NSF}], {"DOI": "100000001"}, [{"name": "NSF"}], [{"x": 1}]),
        reference=one_of([], [None], [None, {}], [{"year": "1999a"}], ["text"], {"key": "k"}),
        author=[{"family": "A"}] * dice.randrange(3),
        volume=one_of("1", "2", 3),
    )
    for key in record.copy():
        if dice.random() < 0.03:
            del record[key]
    return record


def random_files(folder, dice):
    def records(count):
        return [random_record(dice) for _ in range(count)]

    text = [json.dumps(each) for each in records(150)]
    text[20:20] = [
        "<html>",
        json.dumps(response("funder", {"id": "1"})),
        json.dumps(page(records(9))),
    ]
    write_lines(folder / "a.jsonl", text)
    write_lines(folder / "b.json", [json.dumps({"items": records(100)}, indent=1)])
    return folder


@pytest.mark.parametrize("where", CONDITIONS)
def test_both_paths_give_the_same_tables_and_counts(load, tmp_path, monkeypatch, caplog, where):
    caplog.set_level(logging.INFO, "crossduck")
    dice = random.Random(where)
    files = random_files(tmp_path / "files", dice)
    slowly = f"({where}) AND random() < 2"
    assert is_shard_condition(where) and not is_shard_condition(slowly)
    fast, slow = Home(tmp_path / "fast"), Home(tmp_path / "slow")
    options = {"accept": ["quarantined_share"]}
    expected = load(files, home=slow.root, where=slowly, **options).counts
    assert caplog.text.count("every record is decoded") == 1
    # The small size takes several shards.
    monkeypatch.setenv("CROSSDUCK_LOAD_SHARD_MEGABYTES", "0.015" if where == FUNDED else "0.1")
    assert load(files, home=fast.root, where=where, **options).counts == expected
    assert caplog.text.count("every record is decoded") == 1
    assert expected["works_new"] and expected["records_filtered"] and expected["records_superseded"]
    assert data_tables(fast) == data_tables(slow)
    for table in ("ops.work_sources", "ops.quarantine"):
        assert query(fast, f"FROM {table} ORDER BY ALL") == query(
            slow, f"FROM {table} ORDER BY ALL"
        )


@pytest.mark.parametrize("layout", [lines, dumps])
def test_only_what_matches_is_decoded_in_full(home, layout):
    works = [work(f"10.5555/{n}", funder=[{"DOI": NSF}] * (n % 10 == 0)) for n in range(100)]
    (batch,), _ = read(*planned(home, stored(home, layout(works)), where=FUNDED))
    going_on, left_out = leave_out(batch, FUNDED, needs_of(FUNDED))
    assert [json.loads(text) for *_, text in rows([going_on])] == works[::10]
    assert len(left_out) == 90


def assert_needs_are_enough(records):
    """For each column and table, the keys that a condition on it needs give the same values."""
    records = list({each["DOI"].lower(): each for each in records}.values())
    whole = as_frame(decode_works(list(map(dumps, records))).table)
    whole = whole.filter(pl.col("doi").is_not_null())
    expected, _ = flatten(whole)
    conditions = {}
    for name in expected["works"].columns:
        conditions.setdefault(needs_of(f'"{name}" IS NULL'), []).append(("works", [name]))
    for table in CHILD_TABLES:
        needs = needs_of(f"doi IN (SELECT doi FROM {table.name})")
        conditions.setdefault(needs, []).append((table.name, expected[table.name].columns))
    for needs, checked in conditions.items():
        unneeded = set(whole.columns) - {"doi", *needs.keys, *VERSION_KEYS, "reference"}
        part = whole.with_columns(pl.lit(None, whole.schema[key]).alias(key) for key in unneeded)
        if "reference" not in needs.keys:
            part = part.with_columns(pl.col("reference").list.head(0))
        found = {WORKS.name: part.select("doi")} | flatten_some(part, needs.tables)
        for name, columns in checked:
            assert_frame_equal(found[name][columns], expected[name][columns], check_row_order=False)


@pytest.mark.real_data
def test_the_needed_keys_are_enough_for_real_works(real_data):
    """A few records for each key that real ones have."""
    chosen, seen = [], {}
    for found in read_records(real_data / "varied.jsonl.gz", "varied.jsonl.gz", Limits()):
        record = json.loads(found.text)
        keys = [key for key, value in record.items() if value]
        if any(seen.get(key, 0) < 20 for key in keys):
            chosen.append(record)
            seen |= {key: seen.get(key, 0) + 1 for key in keys}
    assert_needs_are_enough(chosen)
