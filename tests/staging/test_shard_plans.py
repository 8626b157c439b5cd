"""Dividing files into shards, which workers read for themselves."""

import gzip
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace

from crossduck import CrossduckError
from crossduck.core.home_lock import home_lock
from crossduck.core.settings import Limits
from crossduck.flows.tasks.shard import ShardWork
from crossduck.staging.files.reader import FileReader, read_records
from crossduck.staging.raw_store import stored_path
from crossduck.staging.records import Damage
from crossduck.staging.shards.results import kept_results
from tests.support.common import work
from tests.support.reader import dumps, lines, tar, zipped
from tests.support.shards import planned, read, rows, stored

DICE = random.Random(0)
WORKS = [work(f"10.5555/{n}", abstract=DICE.randbytes(n % 3000).hex()) for n in range(1500)]
gzipped = partial(gzip.compress, compresslevel=1, mtime=0)


def members(pack=gzipped):
    """Small ones, and one that is larger than a shard."""
    cuts = [*range(0, 600, 60), 600, 1300, 1400, 1500]
    return [(f"{a}.json", pack(lines(WORKS[a:b]))) for a, b in pairwise(cuts)]


LARGE_FILES = {
    "lines": lambda: lines(WORKS),
    "gzip": lambda: gzipped(lines(WORKS)),
    "one array": lambda: gzipped(dumps(WORKS, indent=1)),
    "tar": lambda: tar(*members()),
    "plain tar": lambda: tar(*members(bytes)),
    "tar.gz": lambda: gzipped(tar(*members(bytes))),
    "zip": lambda: zipped(*members(bytes)),
    "zip in gzip": lambda: gzipped(zipped(*members(bytes))),
}


def records(planned_shard):
    return rows(read(planned_shard)[0])


@pytest.mark.parametrize("layout", LARGE_FILES)
@pytest.mark.slow
def test_one_large_file_gives_bounded_batches_with_each_record_once_in_any_order(home, layout):
    (file,) = stored(home, LARGE_FILES[layout]())
    whole = read_records(stored_path(home, file), file.name, Limits())
    expected = [(record.member, record.number, record.text) for record in whole]
    plan = planned(home, [file], 0.5)
    assert len(expected) == len(WORKS)
    assert len({each.key for each in plan}) == len(plan) > 3
    assert sum(each.input_bytes for each in plan) == file.size

    in_order = [read(each)[0] for each in plan]
    assert [row for batches in in_order for row in rows(batches)] == expected
    assert max(sum(map(len, batch.texts)) for batches in in_order for batch in batches) < 125_000
    backwards = [records(each) for each in reversed(plan)][::-1]
    with ThreadPoolExecutor(3) as threads:
        side_by_side = list(threads.map(records, plan))
    assert backwards == side_by_side == list(map(rows, in_order))


def test_a_large_file_is_opened_once_and_small_members_before_a_part_are_not_read(
    home, monkeypatch
):
    plan = planned(home, stored(home, tar(*members()[:10], *members()[:10], *members()[:10])), 0.5)
    texts, real = [], FileReader._text
    monkeypatch.setattr(FileReader, "_text", lambda *given: texts.append(given[3]) or real(*given))
    for each in plan:
        read(each)
    assert len(texts) == 30
    texts.clear()
    last = {member for member, *_ in records(plan[-1])}
    assert set(texts) == last | {"0.json"}


def test_small_files_share_shards_and_one_less_changes_few_of_them(home):
    files = stored(home, *(lines([each]) for each in WORKS[:400]))
    plan, without = (planned(home, each, 0.02) for each in (files, files[:50] + files[51:]))
    assert [part.file for each in plan for part in each.parts] == files
    assert len(files) / 6 < len(plan) < len(files) / 3
    assert [each.key for each in planned(home, files, 0.02)] == [each.key for each in plan]
    assert 0 < len({each.key for each in without} - {each.key for each in plan}) < len(plan) / 2


def test_planning_reads_no_record(home, monkeypatch):
    files = stored(home, tar(*members()), lines(WORKS[:9]))
    monkeypatch.delattr(FileReader, "read")
    assert len(planned(home, files, 0.5)) > 3


@pytest.mark.parametrize("pack", [tar, zipped, lambda *each: gzipped(tar(*each))])
@pytest.mark.parametrize("place", [3, 10])
@pytest.mark.slow
def test_going_on_without_a_damaged_member_redoes_only_the_shards_it_touched(home, pack, place):
    packed = members()
    name, data = packed[place]
    packed[place] = name, data[:-20]
    (file,) = stored(home, pack(*packed))
    before = {each.key: read(each) for each in planned(home, [file], 0.5)}
    damaged = {remark.member for _, remarks in before.values() for remark in remarks}
    assert damaged == {name}

    plan = planned(home, [replace(file, skipped_members=(name,))], 0.5)
    assert any(each.key in before for each in plan)
    found = [row for each in plan for row in rows((before.get(each.key) or read(each))[0])]
    whole = read_records(stored_path(home, file), file.name, Limits(), [name])
    assert found == [(record.member, record.number, record.text) for record in whole]


def test_every_part_after_damage_reports_it(home):
    data = bytearray(lines(WORKS))
    data[600_000:600_100] = bytes(100)
    plan = planned(home, stored(home, bytes(data)), 0.5)
    met = [any(isinstance(remark, Damage) for remark in read(each)[1]) for each in plan]
    assert met == sorted(met)
    assert not met[0] and all(met[2:])


@pytest.mark.parametrize(("abstract", "count", "most"), [("x" * 5000, 300, 150), ("", 4500, 2000)])
def test_a_shard_with_more_text_or_records_than_planned_is_split(home, abstract, count, most):
    works = [{"DOI": f"10.5555/{n}", "abstract": abstract} for n in range(count)]
    (shard,) = planned(home, stored(home, gzipped(lines(works))), 0.5 if abstract else 5)
    with home_lock(home):
        result = ShardWork(home, shard, compress=False).run()
    sizes = [each.works for each in result.shards]
    assert sum(sizes) == count and most / 2 < max(sizes) <= most


def test_a_shard_that_fails_keeps_no_other_waiting_for_the_file(home):
    where = "title::INTEGER = 1"
    plan = planned(home, stored(home, lines(WORKS)), 0.1, where)
    faults = []
    for each in plan[:3]:
        with pytest.raises(CrossduckError, match="--where does not work") as raised:
            ShardWork(home, each, compress=False).run()
        # As Prefect does; the traceback holds the frames that were reading.
        faults.append(raised.value)


def test_a_rerun_finds_its_shards_or_says_why_not(home):
    files = stored(home, lines(WORKS[:3]), lines(WORKS[3:6]))
    with home_lock(home):
        (done,) = ShardWork(home, *planned(home, files), compress=False).run().shards

    def reasons(*given, **options):
        results, found = kept_results(home, planned(home, *given, **options))
        return len(results), list(found)

    assert reasons(files) == (1, [])
    assert reasons(stored(home, lines(WORKS[6:9]))) == (0, [])
    assert reasons(files[:1]) == (0, ["the list of files changed"])
    assert reasons(files, 2, "true") == (0, ["load.shard_megabytes and --where changed"])
    assert reasons(files, limits=Limits(nesting=70)) == (0, ["the settings in [limits] changed"])
    Path(done.folder, "works.parquet").write_bytes(bytes(done.file_sizes["works"]))
    assert "damaged or deleted" in reasons(files)[1][0]


def test_a_key_that_only_a_late_work_has_is_loaded_however_it_is_written(home):
    late = [
        b'{"DOI": "10.5555/a", "vol\\u0075me": "1"}',
        b'{"DOI": "10.5555/b", "page": "\\ud800"}',
    ]
    text = b"\n".join([lines(WORKS[:90]), late[0], lines(WORKS[90:180]), late[1]])
    with home_lock(home):
        (shard,) = ShardWork(home, *planned(home, stored(home, text), 0.2), False).run().shards
    works = pl.read_parquet(Path(shard.folder, "works.parquet")).sort("doi")
    assert works["volume", "page"].rows()[-2:] == [("1", None), (None, "\ufffd")]
