"""Cutting files into shard inputs."""

import pyarrow as pa

from crossduck.core.home_lock import home_lock
from crossduck.core.settings import LoadSettings, Settings
from crossduck.staging.decoding.shard_input import blocks_of, discard, written_out
from crossduck.staging.files.cutting import Unread, cut_shard_inputs
from crossduck.staging.raw_store import store_bytes
from tests.support.common import work
from tests.support.reader import dumps, lines

WORKS = [work(f"10.5555/{n}", abstract="ä" * (n % 700)) for n in range(8000)]


def cut(home, *contents):
    settings = Settings(load=LoadSettings(shard_megabytes=1))
    with home_lock(home):
        files = [store_bytes(home, content, "works.jsonl") for content in contents]
        return list(cut_shard_inputs(home, settings, files, Unread(), options=b""))


def rows(shard_input):
    table = pa.Table.from_batches(blocks_of(shard_input))
    texts = [text.rstrip(b"\n") for text in table["text"].to_pylist()]
    return list(zip(table["record_number"].to_pylist(), texts, strict=True))


def test_shard_inputs_are_bounded_and_hold_each_record_once(home):
    shard_inputs = cut(home, lines(WORKS))
    assert [row for shard_input in shard_inputs for row in rows(shard_input)] == list(
        enumerate(map(dumps, WORKS), 1)
    )
    assert sum(shard_input.records for shard_input in shard_inputs) == len(WORKS)
    assert (
        max(sum(len(text) for _, text in rows(shard_input)) for shard_input in shard_inputs)
        < 1_200_000
    )
    assert len({shard_input.key for shard_input in shard_inputs}) == len(shard_inputs) > 5


def test_without_an_earlier_file_the_last_shard_inputs_are_the_same(home):
    with_it, without = cut(home, lines(WORKS[:50]), lines(WORKS)), cut(home, lines(WORKS))
    assert with_it[0].key != without[0].key
    assert (with_it[-1].key, rows(with_it[-1])) == (without[-1].key, rows(without[-1]))


def test_a_shard_input_reads_the_same_from_its_file_and_leaves_nothing(home, tmp_path):
    (shard_input,) = cut(home, lines(WORKS[:50]))
    written = written_out(shard_input, tmp_path)
    assert rows(written) == rows(shard_input)
    discard(written)
    discard(shard_input)
    assert not list(tmp_path.glob("*.arrow"))
    assert blocks_of(shard_input) == []
