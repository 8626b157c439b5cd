"""Finding the files to load."""

import os
from pathlib import Path

import pytest

from crossduck.core.errors import CrossduckError
from crossduck.core.home import Home
from crossduck.core.settings import Limits
from crossduck.staging.files.inputs import check_paths_exist, find_inputs
from tests.support.reader import WORKS, lines


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, data=None):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(lines(WORKS) if data is None else data)


def find(*paths):
    files, strays = find_inputs(paths, Home.locate("home"), Limits())
    assert all(file.is_absolute() for file in files)
    return [os.path.relpath(file) for file in files], [os.path.relpath(p) for p, _ in strays]


def test_a_torrent_folder_gives_its_data_and_names_its_strays():
    write("t/2.json.gz", "t/10.json.gz", "t/sub/wrong.txt", 't/it\'s [水] "q".JSON', "t/.git/x")
    write("t/README.md", "t/read.py", "t/._2.json.gz", data=b"not data")
    os.mkfifo("t/pipe")
    assert find("t") == (
        ["t/10.json.gz", "t/2.json.gz", 't/it\'s [水] "q".JSON', "t/sub/wrong.txt"],
        ["t/._2.json.gz", "t/.git", "t/README.md", "t/pipe", "t/read.py"],
    )


def test_links_are_followed_without_loops_or_repeats():
    write("a/1.json", "b/2.json")
    Path("a/loop").symlink_to("../a")
    Path("a/more").symlink_to("../b")
    Path("a/same.json").symlink_to("1.json")
    assert find("a", "a/1.json", "b/../a") == (["a/1.json", "a/more/2.json"], [])


def test_homes_are_left_out_but_for_the_raw_files_of_another():
    for home in ("home", "other"):
        write(f"{home}/raw/ab/abc", f"{home}/raw/journal/1.json", f"{home}/work/shards/1.json")
    assert find(".") == (["other/raw/ab/abc"], ["home", "other/raw/journal", "other/work"])


def test_the_users_own_files_in_the_home_can_be_named():
    write("home/mine.json", "home/raw/ab/abc")
    assert find("home") == (["home/mine.json"], ["home/raw"])


def test_a_named_pipe_is_not_opened():
    os.mkfifo("pipe.txt")
    assert find("pipe.txt") == (["pipe.txt"], [])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing", "missing does not exist"),
        ("", "empty path"),
        ("docs/README", "README is text or code"),
        ("docs", "holds no Crossref data"),
        ("empty", "holds no Crossref data"),
        ("links", "gone.json is a link to nothing"),
    ],
)
def test_errors_are_one_line(path, message):
    write("docs/README", data=b"Hello")
    write("links/1.json")
    Path("empty").mkdir()
    Path("links/gone.json").symlink_to("nowhere")
    with pytest.raises(CrossduckError, match=message) as raised:
        find(path)
    assert "\n" not in str(raised.value)


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads every folder")
def test_an_unreadable_folder_is_an_error():
    write("data/1.json")
    Path("data/shut").mkdir(mode=0)
    with pytest.raises(CrossduckError, match="shut cannot be read"):
        find("data")


def test_the_early_check_allows_standard_input():
    with pytest.raises(CrossduckError, match="missing does not exist"):
        check_paths_exist(["-", ".", "missing"])
