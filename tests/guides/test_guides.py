"""Each guide, run as written: the page's own output blocks are the expected answers."""

import csv
import gzip
import io
import json
import os
import re
import signal
import subprocess
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import httpx
import openpyxl
import polars as pl
import pytest

from tests.guides.reader import GUIDES, Reader
from tests.support import word_files as word
from tests.support.analytics import cites, dated, licence, on, update, watch_row
from tests.support.common import work
from tests.support.exports import body
from tests.support.ror import author, organization
from tests.support.standin_index import stamp

pytestmark = pytest.mark.usefixtures("prefect_server")

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
OPEN = [licence(CC_BY, "vor")]
CLOSED = [licence("https://example.org/terms", "vor")]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "empty").mkdir()
    return tmp_path / "empty"


def paper(name, year, title=None, **fields):
    titled = {"title": [title]} if title else {}
    return work(
        f"10.5555/{name}", issued=on(year, 6, 1), published=on(year, 6, 1), **titled, **fields
    )


def download_retraction_watch(folder, *names):
    rows = [watch_row(number, f"10.5555/{name}") for number, name in enumerate(names, 1)]
    with (folder / "retraction_watch.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def download_ror(folder, registry):
    with zipfile.ZipFile(folder / "v2.0-2026-01-15-ror-data.zip", "w") as dump:
        dump.writestr("v2.0-2026-01-15-ror-data.json", json.dumps(registry))


def sheet(path, name):
    header, *rows = openpyxl.load_workbook(path)[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_research_office(folder, standin, webhook):
    us = "https://ror.org/048a87296"
    below_us = {"relationships": [{"type": "parent", "id": us}]}
    registry = [
        organization(1, "Uppsala University", ("SE", "Uppsala")) | {"id": us},
        organization(2, "Tandem Laboratory", ("SE", "Uppsala"), types=["facility"]) | below_us,
        organization(3, "Swedish University of Agricultural Sciences", ("SE", "Uppsala")),
        organization(4, "University of Oslo", ("NO", "Oslo")),
        organization(5, "Ghent University", ("BE", "Ghent")),
    ]
    download_ror(folder, registry)
    download_retraction_watch(folder, "fake", "moss", "neighbour")
    ours, oslo = "Dept. of Ecology, Uppsala University, Sweden", "University of Oslo, Norway"
    by_id = [{"id": us, "id-type": "ROR"}]
    standin.add(
        paper("moss", 2023, author=author(ours), license=CLOSED),
        paper("id-only", 2024, author=[{"family": "Roe", "affiliation": [{"id": by_id}]}]),
        paper("edited", 2024, author=author(oslo, "Uppsala"), editor=author(ours)),
        paper("lakes", 2024, author=author(ours, oslo), reference=cites("10.5555/fake")),
        paper("ferns", 2024, "Ferns", author=author(ours, oslo, "Ghent University"), license=OPEN),
        paper("ions", 2024, author=author("Tandem Laboratory, Uppsala, Sweden"), license=OPEN),
        paper("too-old", 2022, author=author(ours)),
        paper("abroad", 2024, author=author(oslo)),
        paper(
            "neighbour",
            2024,
            author=author("Swedish University of Agricultural Sciences, Uppsala, Sweden"),
        ),
    )
    reader = Reader("research-office", folder, TEAM_CHAT=webhook.url)
    reader.follow(through="watch add")
    assert "Ghent University" in (folder / "ours.html").read_text(encoding="utf-8")
    exported = [row["doi"] for row in sheet(folder / "ours.xlsx", "publications")]
    assert [doi[8:] for doi in sorted(exported)] == ["ferns", "id-only", "ions", "lakes", "moss"]
    assert webhook.taken() == []

    for name in ("ions", "edited"):
        standin.reindex(f"10.5555/{name}", updated_by=update("10.5555/notice", "retraction"))
    reader.follow()
    ((title, message),) = webhook.taken()
    assert "1 new row" in title and "10.5555/ions" in message


def test_a_funder(folder, standin, webhook):
    def funded(number, *awards):
        return [{"DOI": f"10.13039/{number}", "name": "A funder", "award": list(awards)}]

    nsf, division = 100000001, 100000146
    registry = [
        organization(1, "National Science Foundation", acronyms=["NSF"], funder_ids=[str(nsf)]),
        organization(2, "Division of Chemical Systems", parents=[1], funder_ids=[str(division)]),
    ]
    download_ror(folder, registry)
    embargoed = [licence(CC_BY, "am", "2099-01-01")]
    standin.add(
        paper("both", 2024, funder=funded(nsf, "NSF 2034567, 1912345"), license=OPEN),
        paper("by-name", 2024, funder=[{"name": "NSF", "award": ["#2034567"]}]),
        paper("unknown", 2023, funder=funded(nsf, "2034567", "CBET-2034567")),
        paper(
            "embargoed",
            2024,
            funder=[
                funded(division, "CBET-20-34567")[0] | {"name": "Division of Chemical Systems"}
            ],
            license=embargoed,
        ),
        paper("typo", 2024, funder=funded(nsf, "CBET-2034576")),
        paper("same-number", 2024, funder=funded(501100000001, "2155555")),
        paper("too-old", 2022, funder=funded(nsf, "2155555")),
    )
    reader = Reader("funder", folder, TEAM_CHAT=webhook.url)
    reader.follow(through="watch add")
    follow_up = sheet(folder / "follow-up.xlsx", "query")
    assert [(row["doi"][8:], row["license"], row["open_from"]) for row in follow_up] == [
        ("by-name", "unknown", None),
        ("embargoed", "cc-by", datetime(2099, 1, 1)),
        ("unknown", "unknown", None),
    ]
    page = (folder / "portfolio.html").read_text(encoding="utf-8")
    assert "<title>National Science Foundation</title>" in page

    now = stamp(standin.now())
    standin.add(
        paper("solar", 2026, funder=funded(nsf, "ECCS 2155555"), indexed=now),
        paper("unlisted", 2026, funder=funded(nsf, "1000001"), indexed=now),
    )
    reader.follow()
    ((title, message),) = webhook.taken()
    assert "1 new row" in title and "10.5555/solar" in message and "Energy" in message


def test_a_librarian_or_editor(folder, standin):
    def by(family):
        author = {"family": family, "given": "A.", "sequence": "first"}
        return {"author": [author], "container_title": ["Shores"]}

    def article(name, year, title, issn, **fields):
        return paper(name, year, title, ISSN=[issn], container_title=["Clusters"], **fields)

    def reviewed(accepted):
        return dated(received="1 January 2023", accepted=accepted)

    reefs, tides = "Coral reefs under repeated heat stress", "Tides and the feeding of shore birds"
    fake = "A diet that cures every known disease"
    standin.add(
        paper("tides", 2020, tides, **by("Müller")),
        paper("fake", 2019, fake, **by("Vale")),
        paper("reefs", 2023, reefs, **by("Okafor")),
        article("caches", 2023, "Caches for shared storage", "1386-7857"),
        article(
            "jobs", 2024, "Fair job scheduling", "1573-7543", assertion=reviewed("2 March 2023")
        ),
        article(
            "queues",
            2024,
            "Scheduling with two queues",
            "1386-7857",
            assertion=reviewed("1 April 2023"),
            reference=cites("10.5555/fake", "10.5555/tides"),
        ),
    )
    download_retraction_watch(folder, "fake")
    references = [
        f"Müller A. {tides}. Shores. 2020;7:12-9. doi:10.5555/TIDES",
        f"Vale A. {fake}. Shores. 2019;6:1-8.",
        "Quill A. Language models as marine biologists. Shores. 2021;8:30-9. doi:10.5555/tides",
        "Marsh A. Salt budgets of imaginary estuaries. Shores. 2022;9:44-51.",
        f"Okafor A. {reefs}. Shores. 2023;10:5-20.",
        "Poe A. A year among the dunes. Leeds: Harbour Press; 2004.",
    ]
    word.save_word(
        folder / "manuscript.docx",
        word.paragraph("In 2024 we counted shore birds [1]."),
        word.paragraph("References", looks=word.HEADING),
        *(word.paragraph(each, looks=word.NUMBERED) for each in references),
    )
    reader = Reader("librarian-or-editor", folder)
    reader.follow()
    assert ", 1 registry row changed." in reader.messages
    findings = pl.read_csv(folder / "findings.csv").rows_by_key("entry", named=True, unique=True)
    assert tides in findings[3]["detail"]
    assert "1 retracted: entry 2 (inferred)." in reader.messages
    assert "Clusters" in (folder / "journal.html").read_text(encoding="utf-8")


def test_a_bibliometrician(folder, standin):
    def article(name, year, count, title=None, **fields):
        journal = {"ISSN": ["0138-9130"], "container_title": ["Scientometrics"]}
        return paper(name, year, title, is_referenced_by_count=count, **journal, **fields)

    classics = [f"10.5555/classic{n}" for n in range(3)]
    typed = {"key": "t", "unstructured": "Ito K (2020) Peer review and delay. Scientometrics"}
    references = [typed, *cites(*classics)]
    standin.add(
        article("delay", 2020, 90, "Peer review and delay", author=[{"family": "Ito"}]),
        article("teams", 2020, 60, "Teams and their size", reference=cites("10.5555/rare")),
        *(article(f"old{n}", 2020, n) for n in range(23)),
        article("credit", 2024, 40, "Counting shared credit", reference=references),
        *(article(f"new{n}", 2024, n, reference=references) for n in range(19)),
        article("too-old", 2019, 500),
        *(paper(f"classic{n}", 1970 + n, f"Classic number {n}") for n in range(3)),
        paper("rare", 1980),
    )
    reader = Reader("bibliometrician", folder)
    reader.follow()
    assert "Asking Crossref for 3 works not yet loaded, cited by 5 or more of 45" in reader.messages
    page = (folder / "map.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Classic number 2", "Peer review and delay"))


def deployed(server, home, process):
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        for each in httpx.post(f"{server}/deployments/filter", trust_env=False, timeout=60).json():
            if each["parameters"].get("home") == str(home):
                return each
        time.sleep(0.5)
    pytest.fail("serve made no deployment")


def test_a_data_engineer(folder, standin, webhook, s3, prefect_server, tmp_path):
    if not (dbt := os.environ.get("CROSSDUCK_TEST_DBT")):
        pytest.skip("CROSSDUCK_TEST_DBT names no dbt")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "dbt").symlink_to(Path(dbt).absolute())

    def of(member, name, year, day, **fields):
        moment = stamp(datetime(2026, *day, 12, tzinfo=UTC))
        times = dict.fromkeys(("created", "deposited", "indexed"), moment)
        return paper(name, year, member=str(member), **times | fields)

    def published():
        resources = json.loads(body(s3, "crossref/datapackage.json"))["resources"]
        (path,) = [each["path"] for each in resources if each["name"] == "works"]
        return pl.read_parquet(io.BytesIO(body(s3, f"crossref/{path}")))["doi"].to_list()

    bulk = [
        of(297, "a", 2025, (1, 5), license=OPEN),
        of(297, "b", 2025, (2, 28)),
        of(78, "another-members", 2025, (2, 1)) | {"title": []},
    ]
    (folder / "public-data").mkdir()
    for number, record in enumerate(bulk):
        line = f"{json.dumps(record)}\n".encode()
        (folder / "public-data" / f"{number}.jsonl.gz").write_bytes(gzip.compress(line))
    retracted = of(297, "b", 2025, (3, 9), updated_by=update("10.5555/notice", "retraction"))
    standin.add(
        *bulk, retracted, of(297, "c", 2026, (3, 2), license=OPEN), of(78, "d", 2026, (3, 2))
    )
    reader = Reader(
        "data-engineer",
        folder,
        CROSSDUCK_NOTIFY=webhook.url,
        DBT_SEND_ANONYMOUS_USAGE_STATS="false",
        DBT_VERSION_CHECK="false",
    )
    reader.environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{reader.environment['PATH']}"
    reader.follow(through="dbt build")
    assert published() == ["10.5555/a", "10.5555/b", "10.5555/c"]
    assert webhook.taken() == []

    standin.add(of(297, "untitled", 2026, (3, 2), indexed=stamp(standin.now())) | {"title": []})
    assert reader.run("crossduck sync").returncode == 3
    ((_, message),) = webhook.taken()
    assert "works.titled" in message and len(published()) == 3
    assert reader.run("crossduck status").returncode == 1
    assert reader.run("crossduck sync --accept works.titled").returncode == 0
    assert published()[-1] == "10.5555/untitled"

    ((serve, _),) = reader.steps
    with subprocess.Popen(serve.split(), cwd=folder, env=reader.environment) as process:
        try:
            deployment = deployed(prefect_server, folder / "crossduck-data", process)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=120) == 0
    httpx.delete(f"{prefect_server}/deployments/{deployment['id']}", trust_env=False, timeout=60)
    assert [each["schedule"]["cron"] for each in deployment["schedules"]] == ["0 2 * * *"]


@pytest.mark.parametrize(
    "page", [*GUIDES.glob("*.md"), GUIDES.parent / "cookbook.md"], ids=lambda page: page.stem
)
def test_no_answer_needs_a_subquery(page):
    assert not re.findall(r"\(\s*(?:SELECT|FROM|WITH)\b", page.read_text(encoding="utf-8"))


def test_every_guide_has_a_test():
    tested = [name.removeprefix("test_a_") for name in globals() if name.startswith("test_a_")]
    assert sorted(tested) == sorted(page.stem.replace("-", "_") for page in GUIDES.glob("*.md"))
