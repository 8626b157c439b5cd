"""One file for a person or another program: a table, a workbook, or a bibliography."""

import codecs
import csv
import json
import re

import bibtexparser
import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest
import rispy
import wosfile
from bibtexparser import middlewares
from pylatexenc.latex2text import LatexNodes2Text

import crossduck
from crossduck.core.errors import CrossduckError, UsageError
from crossduck.core.home import Home
from crossduck.outputs.export import workbook
from tests.support.analytics import cites, on, update
from tests.support.common import query, run_cli, work, write_lines
from tests.support.exports import manifest, manifest_errors
from tests.support.ror import organization, ror

CARD, BOOK, BARE, CITING = (f"10.5555/{name}" for name in ("card", "book", "bare", "citing"))
SICI = "10.5555/(sici)1:2<3::a_b>3.0.co;2-z"
HOSTILE = "50% of {C_1 & $x^2$ \\input{~} #1 @misc{a,\u2028ER  - \nEF"
AT_TARNMOUTH = [
    {"name": "Dept. of Tides; Tarnmouth U. [TU]", "id": [{"id": ror(1), "id-type": "ROR"}]}
]
WORKS = [
    work(
        CARD,
        title=["Wages in Łódź"],
        subtitle=["A case study"],
        author=[
            {"given": "Jean-Émile A.", "family": "van der Card", "affiliation": AT_TARNMOUTH},
            {"given": "Al", "family": "King", "suffix": "Jr.", "affiliation": AT_TARNMOUTH},
            {"name": "Food and Drug, Group; The"},
        ],
        container_title=["Labour, Money and Tides"],
        short_container_title=["Lab., Money; Tides"],
        published=on(1994, 9),
        volume="84",
        issue="4",
        page="772-793",
        is_referenced_by_count=12,
        funder=[{"name": "Quillon Trust", "award": ["Q-1"]}],
        updated_by=update("10.5555/notice", "retraction"),
        aliases=["10.5555/old-card"],
    ),
    work(BOOK, type="edited-book", editor=[{"family": "Roe", "given": "R"}], published=on(2001)),
    work(BARE, type="component", title=[]),
    work(SICI, title=[HOSTILE], author=[{"family": "Doe", "given": "JA"}], published=on(1997)),
    work(
        CITING,
        author=[{"family": "Okafor", "given": "Ngozi"}],
        published=on(2020),
        reference=[
            {"key": "a", "DOI": CARD, "author": "Kard", "year": "1993", "journal-title": "LMT"},
            *cites("10.5555/old-card", SICI, BOOK, CITING, "10.5555/absent"),
            {"key": "b", "author": "D Rodrik", "year": "2004", "volume-title": "Trade, Again"},
            {"key": "c", "unstructured": "Smith A; Jones B. Pins. 1776."},
            {"key": "d"},
        ],
    ),
    work(
        "10.5555/other",
        reference=[{"key": "a", "DOI": "10.5555/absent", "author": "Lee", "year": "1999"}],
    ),
]


@pytest.fixture(scope="module")
def library(tmp_path_factory, prefect_server):
    folder = tmp_path_factory.mktemp("library")
    registry = [organization(1, "Tarnmouth University"), organization(2, "Elsewhere College")]
    registry[0]["locations"][0]["geonames_details"]["country_name"] = "United Kingdom"
    inputs = [write_lines(folder / "w.jsonl", WORKS), write_lines(folder / "r.jsonl", registry)]
    crossduck.load(inputs, home=folder / "home")
    return Home(folder / "home")


def export(home, path, **options):
    return crossduck.export(path, home=home.root, **options).folder


def read_wos(path):
    return {record["UT"]: record for record in wosfile.records_from(str(path))}


def read_bibtex(path):
    names = [middlewares.SeparateCoAuthors(), middlewares.SplitNameParts()]
    parsed = bibtexparser.parse_file(str(path), append_middleware=names)
    assert len(parsed.blocks) == len(parsed.entries)
    return {entry["doi"]: entry for entry in parsed.entries}


def read_ris(path):
    return {entry["doi"]: entry for entry in rispy.load(path, encoding="utf-8")}


def local_citations(records):
    """The pairs of DOIs that bibliometrix would find."""
    labels = {
        (each["AU"][0].replace(",", ""), each.get("PY"), each["J9"], each["DI"])
        for each in records.values()
    }
    return {
        (each["DI"].replace("%3B", ";"), doi.replace("%3B", ";"))
        for each in records.values()
        for head, _, doi in (cited.rpartition(", DOI ") for cited in each.get("CR", ()))
        if (*head.split(", ")[:3], doi) in labels
    }


def test_wos_writes_a_cited_work_from_its_own_record(library, tmp_path):
    records = read_wos(export(library, tmp_path / "savedrecs.txt", format="wos"))
    assert len(records) == len(WORKS)
    card, citing = records[f"CROSSREF:{CARD}"], records[f"CROSSREF:{CITING}"]
    assert card["AU"] == ["van der Card, JÉA", "King, A", "Food and Drug Group The"]
    assert (card["TI"], card["SO"]) == ("Wages in Łódź: A case study", "LABOUR, MONEY AND TIDES")
    assert (card["TC"], card["PD"], card["EP"]) == ("12", "SEP", "793")
    assert (card["DT"], card["FU"]) == ("Article; Retracted Publication", "Quillon Trust [Q-1]")
    address = ["Dept of Tides, Tarnmouth U TU, United Kingdom."]
    assert card.author_address == {"van der Card, Jean-Émile A.": address, "King, Al": address}
    assert citing["CR"] == [
        f"van der Card JÉA, 1994, LAB MONEY TIDES, V84, P772, DOI {CARD}",
        f"Doe JA, 1997, {records[f'CROSSREF:{SICI}'.replace(';', '%3B')]['J9']}, DOI "
        + SICI.replace(";", "%3B"),
        f"[Anonymous], 2001, ABOUT 10 5555/BOOK, DOI {BOOK}",
        # As the other work describes it.
        "Lee, 1999, DOI 10.5555/absent",
        "Rodrik D, 2004, TRADE AGAIN",
        "Smith A, Jones B. Pins. 1776.",
    ]
    assert citing["CR"][0] == card.record_id
    assert local_citations(records) == {(CITING, CARD), (CITING, SICI), (CITING, BOOK)}
    [alone] = read_wos(export(library, tmp_path / "a.wos", author="Doe JA")).values()
    assert (alone["DI"], alone["TI"]) == (SICI, " ".join(HOSTILE.split()))


def test_ris_is_read_back(library, tmp_path):
    entries = read_ris(export(library, tmp_path / "a.ris"))
    assert len(entries) == len(WORKS)
    assert entries[CARD] == {
        "type_of_reference": "JOUR",
        "authors": ["van der Card, Jean-Émile A.", "King, Al, Jr.", "Food and Drug, Group; The"],
        "title": "Wages in Łódź: A case study",
        "secondary_title": "Labour, Money and Tides",
        "alternate_title1": "Lab., Money; Tides",
        "year": "1994",
        "date": "1994/09//",
        "volume": "84",
        "number": "4",
        "start_page": "772",
        "end_page": "793",
        "notes": ["Retracted"],
        "doi": CARD,
        "urls": [f"https://doi.org/{CARD}"],
    }
    assert entries[SICI]["title"] == " ".join(HOSTILE.split())
    assert entries[BOOK]["secondary_authors"] == ["Roe, R"]


def test_bibtex_is_read_back_and_keeps_its_keys(library, tmp_path):
    entries = read_bibtex(export(library, tmp_path / "a.bib"))
    assert len(entries) == len(WORKS)
    card = entries[CARD]
    assert [(each.von + each.last, each.jr, each.first) for each in card["author"]] == [
        (["van", "der", "Card"], [], ["Jean-Émile", "A."]),
        (["King"], ["Jr."], ["Al"]),
        (["{Food and Drug, Group; The}"], [], []),
    ]
    assert (card.entry_type, card["pages"], card["note"]) == ("article", "772--793", "Retracted")
    spelt = {"braceleft": "\\{", "braceright": "\\}", "asciicircum": "^"}
    title = re.sub(
        rf"\\text({'|'.join(spelt)})\{{}}", lambda m: spelt[m[1]], entries[SICI]["title"]
    )
    assert LatexNodes2Text().latex_to_text(title) == " ".join(HOSTILE.split())
    assert re.fullmatch("vandercard1994-[0-9a-f]{6}", card.key)
    assert read_bibtex(export(library, tmp_path / "a.bib", years=1994))[CARD].key == card.key


@pytest.mark.real_data
def test_real_works_are_read_back_from_all_three(real_home, tmp_path):
    where = "hash(doi) % 10 = 0 OR doi IN (SELECT cited_doi FROM citations)"
    where += (
        " OR doi IN (SELECT citing_doi FROM citations WHERE cited_doi IN (SELECT doi FROM works))"
    )
    dois = {doi for (doi,) in query(real_home, f"SELECT doi FROM works WHERE {where}")}
    assert read_ris(export(real_home, tmp_path / "a.ris", where=where)).keys() == dois
    assert read_bibtex(export(real_home, tmp_path / "a.bib", where=where)).keys() == dois
    records = read_wos(export(real_home, tmp_path / "a.wos", where=where))
    assert {each["DI"].replace("%3B", ";") for each in records.values()} == dois
    assert all(len(each.get("CR", ())) == int(each["NR"]) for each in records.values())
    pairs = "SELECT citing_doi, cited_doi FROM citations JOIN works ON doi = cited_doi"
    expected = set(query(real_home, f"{pairs} WHERE published_year IS NOT NULL"))
    assert local_citations(records) == expected != set()


def test_a_bibliography_in_a_folder_has_a_manifest(library, tmp_path):
    export(library, tmp_path, format="bibtex", since_load=0)
    assert [each["path"] for each in manifest(tmp_path)["resources"]] == [
        "works.bib",
        "removed_dois.csv",
    ]
    assert manifest_errors(manifest(tmp_path)) == []


def test_a_csv_file_holds_the_publications_of_a_selection(library, tmp_path):
    path = tmp_path / "t.csv"
    done = run_cli(library, "export", path, "--institution", "tarnmouth university")
    assert re.search(r"publications +1 row", done.stdout), done.stderr
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + b"doi,title,authors,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["Wages in Łódź"]
    export(library, path, tables="work_awards", exact=True)
    assert path.read_bytes().startswith(b"doi,funder_position,")


def test_other_suffixes(library, tmp_path):
    table = pq.read_table(export(library, tmp_path / "t.PARQUET", tables="work_awards"))
    assert table["award"].to_pylist() == ["Q-1"]
    path = tmp_path / "t.jsonl"
    assert json.loads(export(library, path, years=1994).read_text()) == WORKS[0]
    assert json.loads(export(library, path, tables="work_awards").read_text())["award"] == "Q-1"
    with pytest.raises(UsageError, match="holds one table"):
        export(library, tmp_path / "t.csv", tables="works,funding")


@pytest.mark.parametrize("options", [{"partition_by": "published_year"}, {"since_load": 0}])
def test_what_keeps_it_a_folder(library, tmp_path, options):
    assert export(library, tmp_path / "t.csv", tables="works", **options).is_dir()
    folder = export(library, tmp_path / "t.csv", tables="work_awards")
    assert duckdb.sql(f"SELECT award FROM '{folder}/work_awards.parquet'").fetchall() == [("Q-1",)]


@pytest.mark.parametrize("name", ["library.bib", "a.ris", "a.csv", "a.jsonl"])
def test_only_an_unchanged_export_is_replaced(library, tmp_path, name):
    path, options = tmp_path / name, {"tables": "works"}
    path.write_text("mine")
    with pytest.raises(CrossduckError, match="was not written from this home"):
        export(library, path, **options)
    assert path.read_text() == "mine"
    path.unlink()
    first = export(library, path, years=1994, **options).read_bytes()
    second = export(library, path, years=2001, **options).read_bytes()
    assert first != second
    path.write_bytes(second + b"\n")
    with pytest.raises(CrossduckError, match="has been changed"):
        export(library, path, **options)
    assert path.read_bytes() == second + b"\n"
    assert list(tmp_path.iterdir()) == [path]


def test_the_workbook_of_a_selection(library, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_LINKS", 2)
    book = openpyxl.load_workbook(export(library, tmp_path / "a.xlsx", years="1994-2001"))
    sheet = book.active
    assert sheet.title == book.sheetnames[0] == "publications"
    assert [(cell.value, cell.hyperlink and cell.hyperlink.target) for cell in sheet["A"][1:]] == [
        (SICI, "https://doi.org/10.5555/%28sici%291%3A2%3C3%3A%3Aa_b%3E3.0.co%3B2-z"),
        (BOOK, f"https://doi.org/{BOOK}"),
        (CARD, None),
    ]
    assert sheet.column_dimensions["B"].width > 40 > 12 > sheet.column_dimensions["D"].width
    assert all(each.max_row > 1 for each in book)
    assert {"works", "funding", "retractions"} < set(book.sheetnames)
    assert not {"work_references", "organizations"} & set(book.sheetnames)
    export(library, tmp_path / "a.xlsx", years=1994, tables="work_references")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames == ["work_references", "columns"]
