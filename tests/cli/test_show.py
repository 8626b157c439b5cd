import hashlib
import json

import pytest

from crossduck.core.errors import CrossduckError, UsageError
from crossduck.outputs.answers.work_record import find_work
from crossduck.outputs.answers.work_text import doi_readings, work_lines
from crossduck.warehouse.storage.snapshot import snapshot
from tests.support.common import run_cli, work

DOI = "10.1007/s10586-024-04959-6"


def found(home, typed):
    with snapshot(home) as db:
        return find_work(db, doi_readings(typed))


@pytest.mark.parametrize(
    "typed",
    [
        DOI.upper(),
        f" doi: {DOI} ",
        f"https://dx.doi.org/{DOI}",
        f"https://doi.org/{DOI.replace('/', '%2F')}?via=mail#top",
        DOI.replace("-", "\u2010"),
        f"(doi:{DOI}).",
    ],
)
def test_any_spelling_finds_the_work(examples_home, typed):
    assert found(examples_home, typed).work["doi"] == DOI


def test_a_doi_that_is_absent_and_text_that_is_no_doi(examples_home):
    done = run_cli(examples_home, "show", "10.5555/it's")
    assert (done.returncode, done.stdout) == (1, "")
    assert "10.5555/it's is not in the warehouse" in done.stderr
    with pytest.raises(UsageError, match="not a DOI"):
        found(examples_home, "ducks")


def test_aliases_notices_sources_and_odd_text(home, load, tmp_path):
    notice = {"type": "retraction", "updated": {"date-time": "2024-05-06T00:00:00Z"}}
    works = [
        work("10.5555/a%2f."),
        work("10.5555/a%2f"),
        work(
            "10.5555/new",
            aliases=["10.5555/OLD"],
            author=[{"family": "Ng"}, {"family": "Öz"}],
            reference=[{"key": "r", "unstructured": "x\x1b[2J\nSource"}],
            updated_by=[{**notice, "DOI": "10.5555/notice"}],
            update_to=[{**notice, "DOI": "10.5555/absent"}],
        ),
    ]
    file = tmp_path / "works.jsonl"
    file.write_text("\n".join(map(json.dumps, works)))
    load_id = load(file).load_id
    load(file)

    for doi in ("10.5555/a%2f.", "10.5555/a%2f"):
        assert found(home, doi).work["doi"] == doi
    with pytest.raises(CrossduckError, match="status as retracted"):
        found(home, "10.5555/absent")

    record = found(home, "10.5555/old")
    assert (record.work["doi"], record.retraction["status"]) == ("10.5555/new", "retracted")
    assert [row["family"] for row in record.children["work_contributors"]] == ["Ng", "Öz"]
    assert {key: record.source[key] for key in ("load_id", "file", "record_number")} == {
        "load_id": load_id,
        "file": str(file),
        "record_number": 3,
    }
    lines = list(work_lines(record))
    assert lines[2] == "RETRACTED on 2024-05-06."
    assert [row["change"] for row in record.changes] == ["retracted", "new"]
    assert "10.5555/old is an alias of this work." in lines
    assert hashlib.sha256(file.read_bytes()).hexdigest() in "".join(lines)
    assert all(line.isprintable() for line in lines)
