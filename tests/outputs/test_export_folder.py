import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossduck.core.errors import CrossduckError
from crossduck.outputs.export import folder
from crossduck.outputs.export.exporting import export_warehouse
from crossduck.outputs.export.manifest import listed_checksums
from crossduck.outputs.replacing import checksum
from tests.support.common import cli_command

# A real export that dies just after the given step.
KILLED_EXPORT = """
import os, signal, sys
from pathlib import Path
from crossduck.outputs.export import exporting, folder, parquet
from crossduck.core.home import Home

home, target, step = sys.argv[1:]
owner, name = {
    "first file": (parquet, "write_resource"),
    "last check": (folder, "_refuse_changed"),
    "exchange": (folder, "_exchange"),
    "first rename": (Path, "rename"),
}[step]
original = getattr(owner, name)
setattr(owner, name, lambda *args: (original(*args), os.kill(os.getpid(), signal.SIGKILL)))
if step == "first rename":
    folder._exchange = lambda *_: False
exporting.export_warehouse(Home(Path(home)), Path(target), tables="work_links,work_awards")
"""


@pytest.fixture
def earlier(examples_home, tmp_path):
    return export_warehouse(examples_home, tmp_path / "out", tables="works").folder


def contents(folder):
    return {str(p.relative_to(folder)): checksum(p) for p in folder.rglob("*") if p.is_file()}


def whole_export(folder):
    """Its files, provided that they are exactly what the manifest lists."""
    files = contents(folder)
    del files["datapackage.json"]
    assert files == listed_checksums(folder)
    return sorted(files)


@pytest.mark.parametrize("can_exchange", [True, False])
def test_an_earlier_export_is_replaced_whole(examples_home, earlier, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(folder, "_exchange", lambda *_: False)
    earlier.chmod(0o750)
    (earlier / ".DS_Store").write_text("view settings")
    export_warehouse(examples_home, earlier, tables="work_links", partition_by="published_year")
    export_warehouse(examples_home, earlier, tables="funding")
    assert whole_export(earlier) == ["funding.parquet"]
    assert earlier.stat().st_mode & 0o777 == 0o750
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("name", ["notes.txt", "mine/data.parquet", "works.parquet", ".git/HEAD"])
def test_what_the_user_put_into_an_export_is_never_lost(examples_home, earlier, name):
    (earlier / name).parent.mkdir(exist_ok=True)
    (earlier / name).write_text("mine")
    before = contents(earlier.parent)
    with pytest.raises(CrossduckError, match=name.partition("/")[0]):
        export_warehouse(examples_home, earlier, tables="work_links")
    assert contents(earlier.parent) == before


def test_a_file_added_while_the_export_is_written_is_kept(earlier):
    with pytest.raises(CrossduckError, match="late"), folder.replacing(earlier):
        (earlier / "late").write_text("mine")
    assert set(contents(earlier)) == {"datapackage.json", "works.parquet", "late"}


def test_other_folders_and_files_are_refused(examples_home, tmp_path, monkeypatch):
    package = tmp_path / "package"
    package.mkdir()
    (package / "works.parquet").write_text("mine")
    (package / "notes").write_text("mine")
    (package / "datapackage.json").write_text(
        json.dumps({"resources": [{"path": "works.parquet"}]})
    )
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    before = contents(tmp_path)
    for target, expected in [
        (package, "not part of an earlier export"),
        (package / "works.parquet", "was not written from this home"),
        (package / "notes", "is a file"),
        (package / "works.parquet" / "below", "Cannot export"),
        (tmp_path / "here", "current folder"),
    ]:
        with pytest.raises(CrossduckError, match=expected):
            export_warehouse(examples_home, target, tables="works")
    assert contents(tmp_path) == before


def test_a_link_to_the_folder_stays_a_link(examples_home, earlier, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(earlier)
    export_warehouse(examples_home, link, tables="funding")
    assert link.is_symlink()
    assert whole_export(earlier) == ["funding.parquet"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("first file", ["works.parquet"]),
        ("last check", ["works.parquet"]),
        ("exchange", ["work_awards.parquet", "work_links.parquet"]),
        ("first rename", ["works.parquet"]),
    ],
)
def test_a_killed_export_leaves_the_old_or_the_new(examples_home, earlier, step, expected):
    done = subprocess.run([sys.executable, "-c", KILLED_EXPORT, examples_home.root, earlier, step])
    assert done.returncode == -signal.SIGKILL
    if step != "first rename":
        assert whole_export(earlier) == expected
    # Even an export that fails tidies up after the killed one.
    with pytest.raises(CrossduckError, match="no table"):
        export_warehouse(examples_home, earlier, tables="absent")
    assert whole_export(earlier) == expected
    assert list(earlier.parent.iterdir()) == [earlier]


def test_ctrl_c_stops_a_long_export_quietly(examples_home, earlier):
    endless = "SELECT sum(hash(range)) FROM range(1000000000000000)"
    command = cli_command(examples_home, "export", earlier, "--query", endless)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not list(earlier.parent.glob(".*/new")):
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert whole_export(earlier) == ["works.parquet"]
    assert list(earlier.parent.iterdir()) == [earlier]


def test_exports_to_one_folder_take_turns(examples_home, earlier):
    def export(table):
        return export_warehouse(examples_home, earlier, tables=table).rows[table]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(export, ["works", "work_links", "work_awards"])) == [5, 13, 19]
    assert len(whole_export(earlier)) == 1
    assert list(earlier.parent.iterdir()) == [earlier]
