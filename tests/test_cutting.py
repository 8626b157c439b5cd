"""Cutting files into pieces."""

import pyarrow as pa

from crossduck.staging.cutting import Unread, cut_pieces
from crossduck.staging.piece import blocks_of, discard, written_out
from crossduck.staging.raw_store import store_bytes
from crossduck.warehouse.home_lock import home_lock
from crossduck.warehouse.settings import LoadSettings, Settings
from tests.reader_support import dumps, lines
from tests.support import work

WORKS = [work(f"10.5555/{n}", abstract="ä" * (n % 700)) for n in range(8000)]


def cut(home, *contents):
    settings = Settings(load=LoadSettings(shard_megabytes=1))
    with home_lock(home):
        files = [store_bytes(home, content, "works.jsonl") for content in contents]
        return list(cut_pieces(home, settings, files, Unread(), options=b""))


def rows(piece):
    table = pa.Table.from_batches(blocks_of(piece))
    texts = [text.rstrip(b"\n") for text in table["text"].to_pylist()]
    return list(zip(table["record_number"].to_pylist(), texts, strict=True))


def test_pieces_are_bounded_and_hold_each_record_once(home):
    pieces = cut(home, lines(WORKS))
    assert [row for piece in pieces for row in rows(piece)] == list(enumerate(map(dumps, WORKS), 1))
    assert sum(piece.records for piece in pieces) == len(WORKS)
    assert max(sum(len(text) for _, text in rows(piece)) for piece in pieces) < 1_200_000
    assert len({piece.key for piece in pieces}) == len(pieces) > 5


def test_without_an_earlier_file_the_last_pieces_are_the_same(home):
    with_it, without = cut(home, lines(WORKS[:50]), lines(WORKS)), cut(home, lines(WORKS))
    assert with_it[0].key != without[0].key
    assert (with_it[-1].key, rows(with_it[-1])) == (without[-1].key, rows(without[-1]))


def test_a_piece_reads_the_same_from_its_file_and_leaves_nothing(home, tmp_path):
    (piece,) = cut(home, lines(WORKS[:50]))
    written = written_out(piece, tmp_path)
    assert rows(written) == rows(piece)
    discard(written)
    discard(piece)
    assert not list(tmp_path.glob("*.arrow"))
    assert blocks_of(piece) == []
