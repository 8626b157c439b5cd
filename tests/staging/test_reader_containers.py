"""Compression, archives, and the files that lie beside data."""

import bz2
import gzip
import lzma
import random
import tracemalloc

import pytest
import zstandard

from crossduck.core.home import Home
from crossduck.core.home_lock import home_lock
from crossduck.core.settings import Limits
from crossduck.staging.files.reader import read_records
from crossduck.staging.raw_store import store_bytes, stored_path
from crossduck.staging.records import Damage, Record, Stray
from tests.support.reader import WORKS, damage, dumps, lines, read, tar, values, zipped

DATA = lines(WORKS)
PACKINGS = {
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + bytes(9),
    "zstd": zstandard.compress,
    "zstd frames": lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "tar": lambda data: tar(("long/" * 40 + "données.json", data)),
    "zip": lambda data: zipped(("a.json", data)),
}


@pytest.mark.parametrize("outer", PACKINGS)
def test_any_packing_inside_any_other(tmp_path, outer):
    for inner in [bytes, *PACKINGS.values()]:
        assert values(read(tmp_path, PACKINGS[outer](inner(DATA)), "notes.txt")) == WORKS


@pytest.mark.parametrize("packing", ["gzip", "zstd", "bzip2", "xz", "zip"])
def test_a_packed_file_cut_anywhere_is_damage(tmp_path, packing):
    data = PACKINGS[packing](DATA)
    for size in range(10, len(data)):
        assert "cut off" in damage(read(tmp_path, data[:size])).reason, size


def test_a_tar_cut_anywhere_before_its_end_mark_is_lost_whole(tmp_path):
    data = tar(("a.json", DATA), ("b.json.gz", gzip.compress(DATA)))
    for size in [*range(300, 2560, 53), 512, 1024, 1536, 2048]:
        lost = damage(read(tmp_path, data[:size]))
        assert (lost.member, "cut off" in lost.reason) == ("", True), size


def test_a_tar_with_a_garbled_or_zeroed_header_is_damage(tmp_path):
    data = tar(("a.json", DATA), ("b.json", DATA))
    for header in (b"x" * 512, bytes(512)):
        assert damage(read(tmp_path, data[:1024] + header + data[1536:])).member == ""


@pytest.mark.parametrize("packing", PACKINGS)
def test_changed_bytes_never_raise(tmp_path, packing):
    rng = random.Random(packing)
    sound = PACKINGS[packing](gzip.compress(DATA, mtime=0))
    for _ in range(100):
        data = bytearray(sound)
        data[rng.randrange(min(len(data), 2000))] = rng.randrange(256)
        found = read(tmp_path, bytes(data))
        assert any(isinstance(entry, Damage) for entry in found) or values(found) == WORKS


@pytest.mark.parametrize("pack", [tar, zipped])
def test_members_are_judged_one_by_one(tmp_path, pack):
    data = pack(
        ("__MACOSX/data/a.json", b"\x00\x05\x16\x07"),
        ("data/._a.json", b"\x00\x05\x16\x07"),
        ("README.md", b"An example:\n" + DATA),
        ("cut.json.gz", gzip.compress(DATA)[:-20]),
        ("inner.tar", tar(("cut.json", DATA[:-5]), ("a.json", lines(WORKS[:1])))),
        ("../../escape.json", lines(WORKS[:1])),
    )
    assert [(type(entry), entry.member) for entry in read(tmp_path, data)] == [
        (Stray, "__MACOSX/data/a.json"),
        (Stray, "data/._a.json"),
        (Stray, "README.md"),
        (Damage, "cut.json.gz"),
        *[(Record, "inner.tar/cut.json")] * 2,
        (Damage, "inner.tar/cut.json"),
        (Record, "inner.tar/a.json"),
        (Record, "../../escape.json"),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["stored"]
    found = read(tmp_path, data, skip=["cut.json.gz", "inner.tar/cut.json"])
    assert values(found[3:]) == WORKS[:1] * 2


def test_repeated_names_and_joined_archives(tmp_path):
    one = lines(WORKS[:1])
    found = read(tmp_path, tar(("a", one), ("a (2)", one)) + tar(("a", one), ("\udcff", one)))
    assert [record.member for record in found] == ["a", "a (2)", "a (3)", "\\xff"]


def test_an_archive_without_data_is_no_successful_load(tmp_path):
    assert "no Crossref data" in damage(read(tmp_path, zipped(("README", b"Hello")))).reason


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("README", b"Crossref public data file"),
        ("README.md", b"[![badge](x)](y)"),
        ("read.py", b"import json"),
        ("__init__.py", b""),
        ("notes.txt", b"Fetched on Monday"),
        ("file.torrent", b"d8:announce3:url"),
        ("0.json.gz.md5", b"d41d8cd98f00b204"),
        ("index.html", b"<html></html>"),
        ("study.ipynb", dumps({"cells": []})),
        (".DS_Store", b"\x00\x00\x00\x01Bud1"),
        ("dois.csv", b"doi,year\n10.5555/a,2020\n"),
        ("sheet.xlsx", zipped(("[Content_Types].xml", b"<Types/>"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_strays(tmp_path, name, data):
    assert [type(entry) for entry in read(tmp_path, data, f"/some/folder/{name}")] == [Stray]


@pytest.mark.parametrize("name", ["12.json.gz", "12.JSONL", "12.gz", "12", "12.json.gz.part"])
def test_garbage_under_a_data_name_is_damage(tmp_path, name):
    for data in (b"", b"garbage", b"\x00\x01\x02garbage"):
        assert [type(entry) for entry in read(tmp_path, data, name)] == [Damage]


def test_a_missing_file_is_damage(tmp_path):
    found = list(read_records(tmp_path / "gone", "gone.json", Limits()))
    assert "cannot be read" in damage(found).reason


@pytest.mark.parametrize(
    "pack", [gzip.compress, zstandard.compress, lambda data: zipped(("a.json", data))]
)
def test_decompression_limit(tmp_path, pack):
    data = pack(DATA + b" " * 8_000_000)
    assert values(read(tmp_path, data, record_megabytes=1, decompression_ratio=10**6)) == WORKS
    assert "decompression_ratio" in damage(read(tmp_path, data, record_megabytes=1)).reason


def test_a_file_that_unpacks_to_gigabytes_is_refused_in_little_memory(tmp_path):
    data = zstandard.compress(b" " * 10_000_000) * 1000
    tracemalloc.start()
    try:
        found = read(tmp_path, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "decompression_ratio" in damage(found).reason
    assert peak < 200_000_000


def test_endless_layers_are_refused(tmp_path):
    data = DATA
    for _ in range(20):
        data = gzip.compress(data)
    assert "packed more than" in damage(read(tmp_path, data)).reason


def test_the_raw_stores_own_compression_is_exempt_from_the_limit(tmp_path):
    home = Home(tmp_path / "home")
    with home_lock(home):
        stored = store_bytes(home, tar(("a.json", DATA + b" " * 8_000_000)), "a.tar")
    found = read_records(stored_path(home, stored), "a.tar", Limits(record_megabytes=1))
    assert values(list(found)) == WORKS
