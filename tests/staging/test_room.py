"""The disk that a long load needs, against a disk whose free space the test chooses."""

import os
import shutil
import tarfile
from types import SimpleNamespace

import pytest

from crossduck import CrossduckError
from crossduck.staging.room import require_room

GB = 10**9


@pytest.fixture
def ask(home, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "crossduck")
    home.root.mkdir()

    def run(size, free, *, copy=True, is_slice=False):
        with (tmp_path / "sparse.jsonl.gz").open("wb") as file:
            file.truncate(size)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        require_room(home, [tmp_path / "sparse.jsonl.gz"], copy=copy, is_slice=is_slice)
        return caplog.text

    return run


def test_a_short_load_hears_nothing(ask):
    assert ask(499_000_000, 0) == ""
    assert "needs about" in ask(501_000_000, 9 * GB)


def test_a_load_that_plainly_cannot_fit_is_refused(ask):
    assert "needs about 38.9 GB of disk; 22.0 GB is free" in ask(10 * GB, 22 * GB)
    with pytest.raises(CrossduckError, match=r"needs about 38.9 GB .* has 21.0 GB free"):
        ask(10 * GB, 21 * GB)


def test_a_slice_needs_room_only_for_its_copy(ask):
    assert "more for the works that match" in ask(10 * GB, 11 * GB, is_slice=True)
    with pytest.raises(CrossduckError, match="--no-copy"):
        ask(10 * GB, 9 * GB, is_slice=True)
    ask(10 * GB, GB, copy=False, is_slice=True)


def test_what_an_earlier_run_left_counts_as_done(ask, home):
    home.shards.mkdir(parents=True)
    with (home.shards / "left").open("wb") as file:
        file.truncate(11 * GB)
    ask(10 * GB, GB, copy=False)


@pytest.mark.parametrize(("member", "is_long"), [("a.jsonl.gz", True), ("a.jsonl", False)])
def test_a_tar_counts_as_what_it_holds(home, tmp_path, caplog, member, is_long):
    caplog.set_level("INFO", "crossduck")
    home.root.mkdir()
    (tmp_path / member).write_bytes(bytes(100_000))
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        archive.add(tmp_path / member, member)
    os.truncate(tmp_path / "all.tar", 600_000_000)
    require_room(home, [tmp_path / "all.tar"], copy=False, is_slice=True)
    assert ("This load needs" in caplog.text) == is_long
