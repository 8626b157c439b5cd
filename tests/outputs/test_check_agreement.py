from dataclasses import replace

import pytest

from benchmarks.check_accuracy import pairs_by_kind
from crossduck.outputs.check.agreement import Work, best_match, differences, is_another_work
from crossduck.staging.lists.entry import ListEntry

TITLE = "Uptake of CO2 by β-mosses in Łódź"
WORK = Work(
    "10.5555/a",
    "journal-article",
    [TITLE],
    "A census",
    "River Notes",
    ["Müller"],
    [2020],
    "7",
    ["12-19"],
)
ENTRY = ListEntry("line 1", "", (), title=TITLE, authors="Müller, J. and Roe, A.", year=2020)


def cited(text):
    return {"title": "", "authors": "", "year": None, "text": text}


@pytest.mark.parametrize(
    "change",
    [
        {"title": TITLE.upper() + "."},
        {"title": "Uptake of CO<sub>2</sub> by <i>beta</i> mosses in Lodz"},
        {"title": f"{TITLE}: a census"},
        {"authors": "Mueller J", "year": 2021},
        {"year": 2019, "volume": "7", "pages": "12--19"},
        cited(f"Müller, J. (2020). {TITLE}. River Notes, 7, 12."),
    ],
)
@pytest.mark.parametrize("label", ["", "RETRACTED ARTICLE: "])
def test_the_same_work_in_other_words(change, label):
    entry, work = replace(ENTRY, **change), replace(WORK, titles=[label + TITLE])
    assert (is_another_work(entry, work), differences(entry, work)) == (False, [])
    assert best_match(entry, [work]) == work


@pytest.mark.parametrize(
    ("change", "differing"),
    [
        ({"year": 2022}, ["year"]),
        ({"authors": "Poe, E."}, ["authors"]),
        ({"title": "Kohlendioxid und Moose", "volume": "7", "pages": "12"}, ["title"]),
        ({"title": "Uptake of CO2 by β-mosses in and near Łódź"}, []),
        ({"title": ""}, []),
        ({"volume": "8", "pages": "40"}, []),
        (cited("J. Müller and A. Roe, River Notes 7, 12 (2020)"), []),
        (cited("Read this one before the seminar"), []),
    ],
)
def test_a_doubt_is_neither_a_mismatch_nor_a_suggestion(change, differing):
    entry = replace(ENTRY, **change)
    assert (is_another_work(entry, WORK), differences(entry, WORK)) == (False, differing)
    assert best_match(entry, [WORK]) is None


@pytest.mark.parametrize(
    "change",
    [
        {"title": "Herons at dawn"},
        {"title": "Uptake"},
        {"title": "Uptake of CO2 by ferns in Łódź", "authors": "Poe"},
        {"title": "Herons at dawn", "authors": "Poe", "volume": "7", "pages": "12"},
        {"authors": "Poe", "year": 1999},
        {"title": "", "authors": "Poe", "year": 1999},
        cited("Poe, E. (2020). Herons at dawn. River Notes, 7, 80."),
        cited("Müller, J. (2020). Herons at dawn. Lake Notes, 3, 80."),
    ],
)
def test_another_work(change):
    entry = replace(ENTRY, **change)
    assert is_another_work(entry, WORK)
    assert best_match(entry, [WORK]) is None


def test_a_subtitle_that_the_record_lacks_is_no_obstacle():
    entry, work = replace(ENTRY, title=f"{TITLE}: ten years on"), replace(WORK, subtitle=None)
    assert not is_another_work(entry, work)
    assert best_match(entry, [work]) == work


def test_parts_of_a_series_are_told_apart():
    work = replace(WORK, titles=[f"{TITLE}, part II"])
    assert is_another_work(replace(ENTRY, title=f"{TITLE}, part I"), work)
    assert best_match(replace(ENTRY, title=f"{TITLE}, part I"), [work]) is None
    assert not is_another_work(replace(ENTRY, title=f"{TITLE}, part 2"), work)


def test_of_two_works_that_fit_alike_neither_is_suggested():
    twin = replace(WORK, doi="10.5555/b", volume=None)
    notice = replace(WORK, doi="10.5555/c", titles=[f"Correction to: {TITLE}"])
    assert best_match(ENTRY, [WORK, twin]) is None
    assert best_match(ENTRY, [notice, WORK]) == WORK
    assert best_match(replace(ENTRY, volume="7", pages="12"), [twin, WORK]) == WORK


@pytest.mark.real_data
def test_fewer_than_one_in_a_hundred_real_references_is_called_a_mismatch(real_home):
    pairs = [pair for kind in pairs_by_kind(real_home, half=1).values() for pair in kind]
    assert len(pairs) > 5000
    assert sum(is_another_work(*pair) for pair in pairs) < len(pairs) / 100
    swapped = zip(pairs, pairs[len(pairs) // 2 :], strict=False)
    missed = sum(not is_another_work(entry, work) for (entry, _), (_, work) in swapped)
    assert missed < len(pairs) / 200
