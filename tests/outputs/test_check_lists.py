"""Manuscripts and bibliographies as editors get them, from the file to the findings."""

import json
import textwrap
from pathlib import Path

import pytest

import crossduck
from crossduck.outputs.check.checking import check_bibliography
from crossduck.staging.lists.bibliographies import read_bibliography
from crossduck.staging.lists.entry import Bibliography
from tests.support import word_files as word
from tests.support.analytics import on, update
from tests.support.common import work

LISTS = Path(__file__).with_name("lists")
NOTICES = Path(__file__).parents[1] / "warehouse" / "cases" / "retractions.jsonl"
GEESE = "Grazing geese slow the recovery of eelgrass beds after a severe storm season"
RETRACTED = "10.5555/jsm.2020.11.017"


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def check(home, standin, tmp_path):
    standin.add(*records(LISTS / "registered.jsonl"))

    def check(*given, **options):
        path = given[0]
        if not isinstance(path, Path):
            path = tmp_path / "list"
            path.write_text("\n".join(given), encoding="utf-8")
        return crossduck.check(path, home=home.root, **options)

    return check


def test_kinds_of_bibliography(home, standin):
    expected = {
        "scripts.bib": ["retracted", "ok"],
        "wrapped.txt": ["ok", "retracted"],
        "spaced.txt": ["ok", "retracted"],
        "macros.bib": ["ok", "10.5555/or.2006.3"],
        "group.txt": ["ok"],
        "inbook.bib": ["ok"],
        "untyped.ris": ["ok", "retracted"],
        "key.bib": ["retracted"],
        "extra.json": ["retracted"],
    }
    standin.add(*records(LISTS / "registered.jsonl"))
    lists = {name: read_bibliography(LISTS / name) for name in expected}
    assert not any(each.doubts for each in lists.values())
    joined = Bibliography([entry for each in lists.values() for entry in each.entries])
    rows = check_bibliography(home, joined, max_age=None, offline=False).entries
    found = (row.suggested_doi or row.finding for row in rows)
    assert {name: [next(found) for _ in each.entries] for name, each in lists.items()} == expected


def test_xml_without_a_reader_is_refused(check):
    with pytest.raises(crossduck.UsageError, match="MODS XML"):
        check(LISTS / "mods.xml")


def test_a_word_manuscript(check, standin, tmp_path):
    cited = {
        f"Hallorin P, Marsk U. {GEESE}. J Shore Manag. 2020;42(4):530-41.": "found",
        "Particle Lett. 716, 31 (2016)": "found",
        "Poe E, Roe A. Sand eels sing at the spring tide. J Shore Manag. 2019;41(3):201-9.": (
            "not_in_journal"
        ),
        "Poe E. Herons at dawn on the mud. J Shore Manag. 2019;41(2):112-9.": "not_in_journal",
        "Poe E. Herons at dawn on the mud. Bull Parish Soc. 1931;4:11-9.": "undecided",
        "Poe E. A year among the dunes. Leeds: Harbour Press; 2004.": "undecided",
    }
    path = word.save_word(
        tmp_path / "manuscript.docx",
        word.paragraph("In 2024 we found a secret (Hallorin, 2020; doi:10.5555/secret)."),
        word.paragraph("References"),
        *(word.paragraph(each, looks=word.NUMBERED) for each in cited),
        word.paragraph("Figure 1. The secret sites, 2019."),
    )
    result = check(path)
    assert [(row.entry, row.text[:20], row.search) for row in result.entries] == [
        (str(number), text[:20], search) for number, (text, search) in enumerate(cited.items(), 1)
    ]
    assert [row.suggested_doi for row in result.entries[:2]] == [RETRACTED, "10.5555/pl.2016.716"]
    assert result.describe().startswith("1 retracted: entry 1 (inferred). 6 entries")
    assert "secret" not in str([(each.path, each.params) for each in standin.requests])


def test_a_retraction_counts_whatever_else_is_found(check):
    names = ", ".join(f"Author{chr(97 + number % 26)} AB" for number in range(500))
    source = "J Shore Manag. 2020;42(4):530-41."
    cited = [
        f"Poe E. Herons at dawn on the mud. Lake Notes. 1999;4:11-9. doi:{RETRACTED}",
        f"Hallorin P, {names}. {GEESE}. {source} doi:{RETRACTED}",
        f"Hallorin P, {names}. {GEESE}. {source}",
        f"Hallorin P. {GEESE}. {source} doi:10.5555/mistyped",
        f"Hallorin P. {GEESE}. {source} doi:10.5555/or.2004.7",
        f"Hallorin P. {GEESE}. J Shore Manag. 2012.",
        f"Hallorin P. {GEESE}. {source} Retraction in: J Shore Manag. 2024;46(1):2. PMID: 1.",
        f"Hallorin P. {GEESE} [retracted]. {source}",
    ]
    result = check(*(textwrap.fill(f"{n}. {text}", 80) for n, text in enumerate(cited, 1)))
    assert [row.finding for row in result.entries] == [
        *("mismatch", "retracted", "no_doi", "not_found", "mismatch"),
        *["no_doi"] * 3,
    ]
    assert result.having("retracted") == result.entries


def test_the_notice_is_fetched_and_its_title_decides(check, standin):
    standin.add(*records(NOTICES))
    names = {"dunes": "ok", "kelp": "ok", "weirs": "withdrawn", "ponds": "retracted"}
    names |= {"tides": "withdrawn", "dykes": "concern", "keep.wells": "ok"}
    rows = check(*(f"10.5555/{name}" for name in names)).entries
    assert [row.finding for row in rows] == list(names.values())

    notice = work("10.5555/notice", issued=on(2021))
    standin.add(work("10.5555/a", updated_by=update(notice["DOI"], "correction")), notice)
    standin.poison = {notice["DOI"]}
    result = check("10.5555/a")
    assert (result.entries[0].finding, result.entries[0].status) == ("unchecked", "corrected")
    with pytest.raises(crossduck.CrossduckError, match="could not be checked"):
        result.require_complete()


def test_a_doubtful_split_is_said_and_does_not_pass(check):
    result = check(
        f"1. Hallorin P. {GEESE}.\nJ Shore Manag. 2020;42(4):530-41.",
        "3. Poe E. A year among the dunes. Leeds: Harbour Press; 2004.",
        offline=True,
    )
    assert "in doubt. The numbers jump from 1 to 3" in result.describe()
    with pytest.raises(crossduck.CrossduckError, match="may not have been read rightly"):
        result.require_complete()


def test_offline_the_retraction_watch_file_is_searched_by_title(check, standin, load, tmp_path):
    voles, moss = "A census of voles under the snow", "Moss on the walls of old water mills"
    (tmp_path / "watch.csv").write_text(
        "Record ID,Title,Journal,Author,OriginalPaperDate,RetractionDate,RetractionDOI,"
        "OriginalPaperDOI,RetractionNature,Reason\n"
        f"1,{voles},RN: River Notes,Ann B Roe;Ed Poe,3/1/2020 0:00,6/25/2021 0:00,,10.5555/v,"
        "Retraction,x\n"
        f"2,{moss},Mills,Ed Poe,3/1/2018 0:00,6/25/2021 0:00,,unavailable,Retraction,x\n"
    )
    load(tmp_path / "watch.csv")
    result = check(
        f"Roe AB, Poe E. {voles}. River Notes. 2020;7:12-9.",
        f"Poe, E. (2018). {moss}. Mills, 3, 1-9.",
        f"Poe, E. (2018). {moss}. Mills, 3, 1-9. https://doi.org/10.5555/m",
        f"Marsk, U. (1999). {moss}. Walls, 8, 20-29.",
        offline=True,
    )
    assert [(row.suggested_doi, row.suggested_status) for row in result.entries] == [
        ("10.5555/v", "retracted"),
        (None, "retracted"),
        (None, "retracted"),
        (None, None),
    ]
    assert standin.requests == []
