from dataclasses import replace

import polars as pl
import pytest

from benchmarks import check_accuracy
from benchmarks.reference_samples import pdf_strings
from crossduck.outputs.check.descriptions import as_references
from crossduck.staging.lists.entry import ListEntry
from crossduck.transforms.references.agreement import known_journals, resembling, verdicts
from crossduck.transforms.references.descriptions import WORK as COLUMNS

TITLE = "Uptake of CO2 by β-mosses in Łódź"
WORK = {
    "doi": "10.5555/a",
    "type": "journal-article",
    "titles": [TITLE, f"{TITLE}: A census"],
    "containers": ["River Notes"],
    "names": ["Müller"],
    "years": [2020],
    "volume": "7",
    "pages": ["12-19"],
}
ENTRY = ListEntry("line 1", "", (), title=TITLE, authors="Müller, J. and Roe, A.", year=2020)


def cited(text):
    return {"title": "", "authors": "", "year": None, "text": text}


def frames(changes, work):
    entries = dict(enumerate(replace(ENTRY, **change) for change in changes))
    return as_references(entries), pl.DataFrame([WORK | work], COLUMNS)


def judged(*changes, **work):
    """For each change to the entry, "another" or the parts that differ."""
    pairs = pl.DataFrame({"id": range(len(changes)), "doi": WORK["doi"]})
    found = verdicts(pairs, *frames(changes, work)).sort("id")
    return ["another" if other else parts for *_, other, parts in found.iter_rows()]


@pytest.mark.parametrize("label", ["", "RETRACTED ARTICLE: "])
def test_the_same_work_in_other_words(label):
    changes = [
        {"title": TITLE.upper() + "."},
        {"title": "Uptake of CO<sub>2</sub> by <i>beta</i> mosses in Lodz"},
        {"title": f"{TITLE}: ten years on"},
        {"authors": "Mueller J", "year": 2021},
        {"year": 2019, "volume": "7", "pages": "12--19"},
        cited(f"Müller, J. (2020). {TITLE}. River Notes, 7, 12."),
    ]
    assert judged(*changes, titles=[label + TITLE]) == [[]] * len(changes)
    found = resembling(*frames(changes, {"titles": [label + TITLE]}))
    assert found["may_be_it"].to_list() == [True] * len(changes)


def test_a_doubt_is_no_mismatch():
    changes, differing = zip(
        ({"year": 2022}, ["year"]),
        ({"authors": "Poe, E."}, ["author"]),
        ({"title": "Kohlendioxid und Moose", "volume": "7", "pages": "12"}, ["title"]),
        ({"title": "Uptake of CO2 by β-mosses in and near Łódź"}, []),
        ({"title": ""}, []),
        ({"volume": "8", "pages": "40"}, []),
        ({"title": "Поглощение углерода мхами", "authors": "Мюллер, Й."}, []),
        ({"title": "コケによる二酸化炭素の吸収", "authors": "山田太郎", "volume": "7"}, []),
        ({"title": "이끼의 이산화탄소 흡수", "authors": "김민수", "pages": "12"}, []),
        (cited("J. Müller and A. Roe, River Notes 7, 12 (2020)"), []),
        (cited("River Notes 7, 12 (2020)"), []),
        ({"title": "", "authors": "MOSS Consortium", "volume": "7", "pages": "12"}, []),
        strict=True,
    )
    assert judged(*changes) == list(differing)


def test_another_work():
    changes = [
        {"title": "Herons at dawn"},
        {"title": "Uptake"},
        {"title": "Uptake of CO2 by ferns in Łódź", "authors": "Poe"},
        {"title": "Herons at dawn", "authors": "Poe", "volume": "7", "pages": "12"},
        {"authors": "Poe", "year": 1999},
        {"title": "", "authors": "Poe", "year": 1999},
        {"title": "Цапли на рассвете", "authors": "По, Э.", "year": 1999, "volume": "3"},
        cited("Poe, E. (2020). Herons at dawn. River Notes, 7, 80."),
        cited("Müller, J. (2020). Herons at dawn. Lake Notes, 3, 80."),
        cited("River Notes 3, 80 (2020)"),
    ]
    assert judged(*changes) == ["another"] * len(changes)
    assert not resembling(*frames(changes, {}))["may_be_it"].any()


def test_parts_of_a_series_are_told_apart():
    changes = {"title": f"{TITLE}, part I"}, {"title": f"{TITLE}, part 2"}
    assert judged(*changes, titles=[f"{TITLE}, part II"]) == ["another", []]


def test_a_chapter_and_its_book_stand_for_each_other():
    book = "Handbook of Mosses"
    chapter = {"type": "book-chapter", "containers": [book]}
    assert judged({"title": book}, {"title": book, "authors": "Poe"}, **chapter) == [
        ["title"],
        "another",
    ]
    whole = {"type": "edited-book", "titles": [book], "names": ["Poe"]}
    assert judged({"journal": book}, {"journal": "Atlas of Ferns"}, **whole) == [
        ["title", "author"],
        "another",
    ]


def test_a_books_name_is_not_taken_for_a_title_that_the_style_leaves_out():
    book = "Advances in the Study of Mosses"
    changes = [
        cited(f"J. Müller, in {book}, Harbour Press, 2020."),
        cited(f"J. Müller and A. Roe in {book}, Harbour Press, 2020, pp. 12-19."),
        cited(f"J. Müller, Herons at dawn, in {book}, Harbour Press, 2020."),
        cited(f"E. Poe, in {book}, Harbour Press, 2020, pp. 80-99."),
    ]
    chapter = {"containers": [book], "names": ["Müller", "Roe"], "volume": None}
    assert judged(*changes, **chapter) == [[], [], "another", "another"]


def test_a_work_that_was_retitled_as_its_own_notice_is_found_by_its_place():
    changes = [cited("River Notes 7, 12 (2020)"), {"journal": "River Notes", "volume": "7"}]
    found = resembling(*frames(changes, {"titles": [f"Retraction: {TITLE}"]}))
    assert found.filter("is_match")["id"].to_list() == [0]


def test_a_journal_is_known_by_its_abbreviation_and_not_by_a_part_of_its_name():
    cited = ["J. Shore Manag.", "Int J Shore Manag", "Shore Management Letters", "The Lancet"]
    assert known_journals(cited, ["Journal of Shore Management", "Lancet"]) == {
        "J. Shore Manag.": "Journal of Shore Management",
        "The Lancet": "Lancet",
    }


@pytest.mark.real_data
def test_fewer_than_one_in_two_hundred_real_references_is_called_a_mismatch(real_data):
    strings = pdf_strings(real_data, half=1)
    kinds, works = check_accuracy.strings_and_works(strings)
    [cited] = kinds.values()
    assert len(cited) > 4000
    assert sum(check_accuracy.called_mismatch(cited, works)) < len(cited) / 200
    _, swapped = next(check_accuracy.swaps(cited, works))
    assert check_accuracy.called_mismatch(swapped, works).count(False) < len(cited) / 200
