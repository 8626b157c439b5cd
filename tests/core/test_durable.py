"""Writes that are whole or absent."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from crossduck.core import durable
from crossduck.core.durable import write_atomically


def test_a_second_writer_in_the_middle_of_a_write_spoils_neither(tmp_path, monkeypatch):
    path, seen = tmp_path / "note", []

    def write_in_between(_draft):
        monkeypatch.undo()
        write_atomically(path, b"second")
        seen.append(path.read_bytes())

    monkeypatch.setattr(durable, "flush_to_disk", write_in_between)
    write_atomically(path, b"first")
    assert (seen, path.read_bytes(), os.listdir(tmp_path)) == ([b"second"], b"first", ["note"])


def test_many_writers_leave_one_whole_text(tmp_path):
    path = tmp_path / ("n" * 255)
    texts = [bytes([number]) * 100_000 for number in range(16)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write_atomically, [path] * 16, texts))
    assert path.read_bytes() in texts


def test_only_a_draft_that_was_abandoned_is_cleared(tmp_path):
    for name, age in [(".crossduck-old.unfinished", 3700), (".crossduck-new.unfinished", 3500)]:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    write_atomically(tmp_path / "note", b"")
    assert sorted(os.listdir(tmp_path)) == [".crossduck-new.unfinished", "note"]
