import json
import math
import os
import subprocess
import unicodedata

import duckdb
import pytest

from tests.support.analytics import rows, warehouse_of
from tests.support.common import work

TITLES = {
    "accents": "Évolution de São Tomé",
    "combining": unicodedata.normalize("NFD", "Müller cells"),
    "plain": "MULLER glia",
    "letters": "Straße nach Łódź, København and İzmir",
    "ligature": "Eﬃcient ﬁsh farming",
    "part": "Category theory; concatenation",
    "whole": "The (cat)",
    "hyphen": "COVID\u201119 and SARS-CoV-2",
    "greek": "Ο ΛΌΓΟΣ",
    "russian": "Ёлка и зима",
    "chinese": "深度学习在MRI中的应用",
    "japanese": "データベースの設計",
    "korean": "한국어 교육",
    "hindi": "हिंदी साहित्य",
    "quote": "O'Brien's a+b",
    "stop": "To be",
}


def titled(name, title, **fields):
    return work(f"10.5555/{name}", title=[title], **fields)


def found(db, words):
    answer = db.execute("SELECT doi FROM search(?)", [words]).fetchall()
    return [doi.removeprefix("10.5555/") for (doi,) in answer]


@pytest.fixture(scope="module")
def db():
    return warehouse_of(
        *(titled(name, title) for name, title in TITLES.items()),
        titled("abstract", "Reefs", abstract="<jats:p>On bleaching.</jats:p>", subtitle=["Fiji"]),
        work("10.5555/bare", title=[]),
    )


@pytest.mark.parametrize(
    ("words", "names"),
    {
        "evolution": "accents",
        "SÃO": "accents",
        "tomè": "accents",
        "muller": "combining plain",
        "MÜLLER": "combining plain",
        "strasse": "letters",
        "Straße": "letters",
        "lodz": "letters",
        "kobenhavn": "letters",
        "izmir": "letters",
        "fish": "ligature",
        "efficient": "ligature",
        "cat": "whole",
        "the cat": "whole",
        "covid-19": "hyphen",
        "λογος": "greek",
        "елка": "russian",
        "学习": "chinese",
        "mri": "chinese",
        "データベース": "japanese",
        "교육": "korean",
        "हिंदी": "hindi",
        "brien's'); --": "quote",
        "to be": "stop",
        "bleaching": "abstract",
        "fiji": "abstract",
        "glia zebra cat": "plain whole",
        "zebra": "",
        ".*": "",
        "(": "",
        "": "",
        None: "",
    }.items(),
)
def test_what_words_find(db, words, names):
    assert sorted(found(db, words)) == names.split()


TEXTS = {
    "phrase": "Graphene-oxide membranes",
    "apart": "Oxide layers on graphene",
    "graphene": "Graphene in IT",
    "graphite": "Graphite oxide and COVID-19",
    "longer": "Graphene oxides, an oxide of 19 kinds",
    "things": "The Internet of Things",
    "web": "Things of the Internet",
    "chinese": "深度学习在MRI中的应用",
}


@pytest.fixture(scope="module")
def materials():
    return warehouse_of(
        *(titled(name, title) for name, title in TEXTS.items()),
        titled("fields", "On graphene", abstract="<jats:p>Oxide is left out.</jats:p>"),
    )


@pytest.mark.parametrize(
    ("words", "names"),
    {
        '"graphene oxide"': "phrase",
        "“GRAPHÈNE\u00a0oxide”": "phrase",
        '"graphene oxide" graphite': "graphite phrase",
        '"internet of things"': "things",
        '"of the"': "web",
        '"学习在mri"': "chinese",
        "深度学习 AND 学习": "chinese",
        "graphene AND oxide": "apart fields longer phrase",
        "graphene and membranes": "apart fields graphene longer phrase",
        "graphene NOT oxide": "graphene",
        "graphene AND NOT oxide": "graphene",
        'oxide NOT "graphene oxide" NOT layers': "fields graphite longer",
        "graphite membranes NOT graphene": "graphite",
        "graphite OR graphene AND membranes": "graphite phrase",
        "(graphite OR graphene) AND (membranes OR (layers NOT internet))": "apart phrase",
        "oxide NOT (graphene OR things)": "graphite",
        "NOT oxide": "chinese graphene things web",
        "membranes OR NOT (oxide OR things)": "chinese graphene phrase",
        "oxide AND covid-19": "graphite",
        "IT AND graphene": "graphene",
        "the membranes OR layers": "apart phrase",
        '3.5" graphite (': "graphite",
        "$works graphite\0": "graphite",
    }.items(),
)
def test_phrases_and_operators(materials, words, names):
    assert sorted(found(materials, words)) == names.split()


@pytest.mark.parametrize(
    ("words", "names"),
    {
        "oxide the graphene": "apart fields longer phrase",
        "graphene membranes OR graphite": "graphite phrase",
        "oxide NOT graphene covid": "graphite",
        "covid-19": "graphite",
    }.items(),
)
def test_all_words_can_be_asked_for(materials, words, names):
    answer = materials.execute("SELECT doi FROM search(?, all_words := true)", [words]).fetchall()
    assert sorted(doi.removeprefix("10.5555/") for (doi,) in answer) == names.split()


@pytest.mark.parametrize(
    ("words", "cause"),
    {
        '"graphene oxide': "quote",
        "(a OR b": "brackets",
        "a) OR (b": "brackets",
        "graphene AND": "lacks a word",
        "OR graphene": "lacks a word",
        "a AND () b": "lacks a word",
        "NOT": "lacks a word",
    }.items(),
)
def test_a_query_that_has_no_meaning_is_refused(materials, words, cause):
    with pytest.raises(duckdb.InvalidInputException, match=cause):
        found(materials, words)


def test_a_word_that_is_ruled_out_adds_nothing_to_a_score(materials):
    assert rows(materials, "FROM search('oxide NOT (graphene AND zebra)')") == rows(
        materials, "FROM search('oxide')"
    )


def test_scores_are_bm25_and_the_best_comes_first():
    texts = ["reef reef reef fish", "reef fish", "fish", "fish and chips in a paper", "gulls"]
    db = warehouse_of(*(titled(number, text) for number, text in enumerate(texts)))
    mean_length = sum(map(len, texts)) / len(texts)

    def score(text, word):
        times, holders = text.split().count(word), sum(word in each for each in texts)
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        return rarity * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * len(text) / mean_length))

    assert rows(db, "FROM search('Reef fish reef')") == [
        (f"10.5555/{number}", pytest.approx(score(text, "reef") + score(text, "fish")))
        for number, text in enumerate(texts[:4])
    ]


def test_it_joins_like_a_table_and_follows_the_works():
    db = warehouse_of(titled("a", "Reef"), titled("b", "Reef fish"))
    db.execute("DELETE FROM works WHERE doi = '10.5555/a'")
    assert rows(db, "SELECT title FROM search('reef') JOIN works USING (doi)") == [("Reef fish",)]


def test_a_whole_abstract_can_be_the_query(db):
    assert found(db, " ".join(f"wörd{number}x" for number in range(300)) + " cat") == ["whole"]


ATTACHED = """
import duckdb, json, sys
db = duckdb.connect(config={"autoload_known_extensions": False})
db.execute(f"ATTACH '{sys.argv[1]}' AS theirs (READ_ONLY)")
named = db.sql("SELECT doi FROM theirs.search('muller', works := 'theirs.works')").fetchall()
db.execute("USE theirs")
print(json.dumps([named, db.execute("SELECT doi FROM search(?)", ['"muller" NOT x']).fetchall()]))
"""


@pytest.mark.slow
def test_duckdb_1_4_runs_it_under_another_name(tmp_path):
    if not (python := os.environ.get("CROSSDUCK_TEST_DUCKDB14")):
        pytest.skip("CROSSDUCK_TEST_DUCKDB14 names no Python with DuckDB 1.4")
    path = tmp_path / "made.duckdb"
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{path}' (STORAGE_VERSION 'v1.4.0'); USE made")
        warehouse_of(titled("a", "Müller"), db=db)
    printed = subprocess.check_output([python, "-c", ATTACHED, path])
    assert json.loads(printed) == [[["10.5555/a"]]] * 2
