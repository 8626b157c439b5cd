import csv
import io
import json
from datetime import UTC, datetime

import pytest

import crossduck
from tests.support.analytics import on, update
from tests.support.common import run_cli, work
from tests.support.standin_index import stamp

TITLES = {
    "ok": "Otters at dusk along the upper river",
    "retracted": "Herons at dawn in a wet year",
    "withdrawn": "A census of voles under snow",
    "concern": "Lichens on the walls of old mills",
    "corrected": "How beavers choose their trees",
}
UPDATES = {
    "retracted": "retraction",
    "withdrawn": "withdrawal",
    "concern": "expression_of_concern",
    "corrected": "correction",
}


def paper(name, **fields):
    described = {"title": [TITLES[name]], "author": [{"family": "Müller"}], "issued": on(2020)}
    return work(f"10.5555/{name}", **described | fields)


def noticed(name):
    return paper(name, updated_by=update(f"10.5555/notice.{name}", UPDATES[name]))


def bibtex(key, name=None, doi=None, year=2021):
    title, doi = TITLES[name or key], f"10.5555/{key}" if doi is None else doi
    fields = rf"title={{{title}}}, author={{M\"uller, J.}}, year={year}, doi={{{doi}}}"
    return f"@article{{{key}, {fields}}}"


@pytest.fixture
def check(home, standin, tmp_path):
    def check(*lines, **options):
        (tmp_path / "list").write_text("\n".join(lines), encoding="utf-8")
        return crossduck.check(tmp_path / "list", home=home.root, **options).entries

    return check


def findings(rows):
    return [row.finding for row in rows]


def files(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_every_finding_without_a_warehouse(home, standin, check):
    standin.add(paper("ok"), *map(noticed, UPDATES))
    standin.agencies["10.5281/zenodo.1"] = "DataCite"
    standin.alias("10.5555/old", "10.5555/retracted")
    rows = check(
        *map(bibtex, TITLES),
        bibtex("mismatch", "ok", "10.5555/retracted"),
        bibtex("not_found", "ok", year=1990),
        bibtex("other_agency", "ok", "https://doi.org/10.5281/ZENODO.1"),
        bibtex("no_doi", "retracted", ""),
    )
    assert findings(rows) == [row.entry for row in rows]
    assert [(row.doi, row.suggested_doi, row.suggested_status) for row in rows[5:]] == [
        ("10.5555/retracted", "10.5555/ok", None),
        ("10.5555/not_found", None, None),
        ("10.5281/zenodo.1", None, None),
        (None, "10.5555/retracted", "retracted"),
    ]
    assert "2020-06-15, notice 10.5555/notice.retracted" in rows[1].detail
    assert "Herons at dawn" in rows[5].detail and "DataCite" in rows[7].detail
    assert not home.root.exists()

    rows = check("10.5555/OLD", "10.5555/ok.", f"Müller, J. (2020). {TITLES['concern']}. Notes.")
    assert [(row.entry, row.finding, row.suggested_doi) for row in rows] == [
        ("1", "retracted", None),
        ("2", "ok", None),
        ("3", "no_doi", "10.5555/concern"),
    ]


def test_the_warehouse_and_crossref_are_judged_together(home, standin, load, check, tmp_path):
    today = stamp(datetime.now(UTC))
    watch = tmp_path / "watch.csv"
    watch.write_text(
        "Record ID,Title,RetractionDate,RetractionDOI,OriginalPaperDOI,RetractionNature,Reason\n"
        "1,T,6/25/2021 0:00,unavailable,10.5555/concern,Reinstatement,x\n"
        "2,T,6/25/2021 0:00,unavailable,10.5281/zenodo.1,Retraction,x\n"
    )
    notice = work("10.5555/notice", update_to=update("10.5555/withdrawn", "withdrawal"))
    gone = paper("retracted") | {"DOI": "10.5555/new", "aliases": ["10.5555/old"]}
    gone |= {"title": ["Gone"], "updated-by": update("10.5555/notice.new", "retraction")}
    load(paper("ok", indexed=today), paper("retracted"), paper("corrected"), gone, notice, watch)
    standin.add(noticed("retracted"), paper("withdrawn"), noticed("concern"))
    standin.agencies["10.5281/zenodo.1"] = "DataCite"
    before = files(home)
    lines = [*map(bibtex, TITLES), bibtex("elsewhere", "ok", "10.5281/zenodo.1")]

    rows = check(*lines, bibtex("none", "ok", ""), max_age=7)
    assert findings(rows) == ["ok", "retracted", "withdrawn", "ok", "ok", "retracted", "no_doi"]
    assert "Reinstated" in rows[3].detail and "older copy" in rows[4].detail
    assert rows[-1].suggested_doi == "10.5555/ok"
    asked = str([(request.path, request.params) for request in standin.requests])
    assert "ok" not in asked and "bibliographic" not in asked
    assert files(home) == before
    standin.add(paper("ok", indexed=today, updated_by=update("10.5555/today", "retraction")))
    assert findings(check(bibtex("ok"))) == ["retracted"]

    standin.requests.clear()
    expected = ["ok", "ok", "withdrawn", "unchecked", "ok", "retracted", "retracted"]
    assert findings(check(*lines, "@misc{k, doi={10.5555/old}}", offline=True)) == expected
    assert findings(check(bibtex("retracted"), max_age=36_500)) == ["ok"]
    assert standin.requests == []
    standin.fail(503)
    rows = check(*lines)
    assert findings(rows) == ["unchecked"] * 5 + ["retracted"]
    assert rows[2].status == "withdrawn"
    assert findings(check(*lines, max_age=7))[:2] == ["ok", "unchecked"]


@pytest.mark.slow
def test_an_entry_that_crossref_fails_on_is_not_called_right_or_wrong(standin, check):
    standin.add(paper("ok"), noticed("retracted"))
    standin.poison = {"10.5555/retracted"}
    standin.fail(504, when=lambda request: request.path.endswith("/agency"))
    rows = check(*map(bibtex, ["retracted", "ok", "concern"]), bibtex("none", "retracted", ""))
    assert findings(rows) == ["unchecked", "ok", "unchecked", "unchecked"]
    assert "no answer" in rows[3].detail


@pytest.mark.slow
def test_the_command(home, standin):
    standin.add(paper("ok"), noticed("retracted"))
    text = bibtex("ok") + "\n" + bibtex("@sum", "retracted", "10.5555/retracted")

    done = run_cli(home, "check", "-", "--format=csv", "--fail-on=mismatch,retracted", input=text)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        3,
        "1 retracted: entry @sum. 2 entries: 1 ok, 1 retracted.",
    )
    assert [row[:3] for row in csv.reader(io.StringIO(done.stdout))] == [
        ["entry", "doi", "finding"],
        ["ok", "10.5555/ok", "ok"],
        ["'@sum", "10.5555/retracted", "retracted"],
    ]
    done = run_cli(home, "check", "-", "--fail-on", "mismatch", input=text)
    assert (done.returncode, done.stdout.split()[:4]) == (0, ["entry", "doi", "finding", "text"])
    assert run_cli(home, "check", "-", "--fail-on", "bad", input=text).returncode == 2
    standin.fail(503)
    done = run_cli(home, "check", "-", "--format=json", "--fail-on", "retracted", input=text)
    assert done.returncode == 1 and "2 unchecked" in done.stderr
    assert [row["finding"] for row in json.loads(done.stdout)] == ["unchecked"] * 2
