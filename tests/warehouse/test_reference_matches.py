"""Matched links follow the works, whatever comes and goes in whatever order."""

import random

import polars as pl
import pytest

from benchmarks import reference_accuracy
from crossduck.core.settings import DeriveSettings, Settings
from crossduck.derived.job import Job
from crossduck.derived.making import add_derived, derive_in_place
from crossduck.transforms.references import batches, blocking
from crossduck.warehouse.bibliographic import LONGEST_TEXT
from crossduck.warehouse.patches.patch import Patch, apply_patch, stored
from crossduck.warehouse.patches.preview import previewing
from crossduck.warehouse.tables import TABLES
from tests.support.analytics import on, rows, update, warehouse_of
from tests.support.common import query, real_records, work
from tests.support.flattening import flattened
from tests.support.matched import MATCHED, matched_at_once

READ = [TABLES[f"work{name}"] for name in ("s", "_references", "_contributors", "_other_titles")]
LICHENS, DUNES = "Lichens as monitors of air quality", "Dune beetles of the Namib"


def article(name, title, family, page, **fields):
    known = {"container_title": ["Oikos"], "volume": "110", "published": on(2005)}
    by = [{"family": family, "sequence": "first"}]
    return work(f"10.5555/{name}", title=[title], author=by, page=str(page), **known | fields)


def citing(name, *texts):
    references = [{"key": str(n), "unstructured": text} for n, text in enumerate(texts)]
    return work(f"10.5555/{name}", reference=references)


CITED, TWIN = (article(name, LICHENS, "Nowak", 71) for name in ("cited", "twin"))
CITING = citing("citing", "A book, 1999", f"Nowak P (2005) {LICHENS}. Oikos 110:71")


def patches(db, works, going=()):
    """Each of the works comes in place of its namesake."""
    frames = flattened(*works)[0] if works else {}
    dois = [each["DOI"].lower() for each in works]
    touched = stored(db, f"SELECT unnest({[*dois, *going]}) AS doi")
    for table in READ:
        db.register("frame", frames.get(table.name, pl.DataFrame(schema={"doi": pl.String})))
        added = stored(db, f"({table.no_rows}) UNION ALL BY NAME FROM frame")
        yield Patch(table, dropped=touched, added=added)


def write(db, *works, going=()):
    derive_in_place(db, *patches(db, works, going))
    return rows(db, "SELECT citing_doi[9:], cited_doi[9:] FROM citations ORDER BY ALL")


def test_a_link_says_that_it_is_matched_and_counts_everywhere():
    retracted = CITED | {"updated-by": update("10.5555/notice", "retraction")}
    db = warehouse_of(
        retracted, article("citing", DUNES, "Ito", 9) | {"reference": CITING["reference"]}
    )
    assert rows(db, MATCHED) == [("10.5555/citing", 2, "10.5555/cited", 27)]
    assert rows(db, "SELECT source, first_position FROM citations") == [("matched", 2)]
    assert rows(db, "SELECT cited_doi FROM cites_retracted") == [("10.5555/cited",)]
    assert rows(db, "SELECT self_citations, linked_references FROM journal_metrics") == [(1, 1)]
    assert rows(db, "SELECT doi FROM citation_metrics WHERE local_citations") == [
        ("10.5555/cited",)
    ]


def test_a_link_comes_and_goes_with_either_work_and_with_a_rival():
    db, link = warehouse_of(CITING), [("citing", "cited")]
    assert write(db, CITED) == link
    assert write(db, TWIN) == []
    assert write(db, going=["10.5555/twin"]) == link
    assert write(db, article("cited", DUNES, "Ito", 9)) == []
    assert write(db, CITED) == link
    assert write(db, citing("citing")) == []
    assert write(db, CITING) == link
    assert write(db, going=["10.5555/cited"]) == []
    assert rows(db, "SELECT doi FROM ops.work_keys") == [("10.5555/citing",)]


def test_an_alias_is_no_rival_of_its_target():
    db = warehouse_of(CITING, CITED | {"aliases": ["10.5555/twin"]}, TWIN)
    assert rows(db, "SELECT cited_doi FROM citations") == [("10.5555/cited",)]


def test_a_work_is_no_candidate_for_its_own_references():
    assert rows(warehouse_of(CITED | {"reference": CITING["reference"]}), MATCHED) == []


def test_a_text_as_long_as_a_whole_list_is_not_matched():
    text = CITING["reference"][1]["unstructured"] + ". "
    texts = (text.ljust(length, "x") for length in (LONGEST_TEXT, LONGEST_TEXT + 1))
    assert [link[1] for link in rows(warehouse_of(CITED, citing("list", *texts)), MATCHED)] == [1]


def test_a_key_that_becomes_too_common_unlinks_until_it_is_rare_again():
    others = [article(n, LICHENS, "Smith", n + 1) for n in range(blocking.MOST_WORKS_FOR_A_KEY)]
    db = warehouse_of(CITED, citing("citing", f"Nowak, P. 2005. {LICHENS}."), *others[1:])
    assert write(db, others[0]) == []
    assert write(db, going=["10.5555/5"]) == [("citing", "cited")]


def test_the_setting_takes_the_links_away_and_brings_them_back(tmp_path):
    db = warehouse_of(CITED, CITING)
    for is_on in False, True:
        with previewing(db, []) as preview:
            add_derived(preview, Settings(derive=DeriveSettings(is_on)), tmp_path, "")
        for patch in preview.patches:
            apply_patch(db, patch)
        assert len(rows(db, MATCHED)) == len(rows(db, "FROM ops.reference_keys")) == is_on


def test_a_write_compares_only_what_it_concerns_and_a_rerun_only_the_rest(monkeypatch, tmp_path):
    beetles = [citing(f"by{n}", f"Ito K (2005) {DUNES}. Oikos 110:9") for n in range(6)]
    db = warehouse_of(CITED, CITING, *beetles)
    compared, scored, failing = [], batches.scored_pairs, ["10.5555/by3"]

    def watched(pairs):
        if pairs["doi"][0] in failing:
            raise InterruptedError(failing.pop())
        compared.extend(pairs["doi"])
        return scored(pairs)

    def derive():
        with previewing(db, list(patches(db, [article("d", DUNES, "Ito", 9)]))) as preview:
            add_derived(preview, Settings(), tmp_path, "")
            return rows(db, "FROM ops.reference_matches")

    monkeypatch.setattr(batches, "scored_pairs", watched)
    monkeypatch.setattr(Job, "_batch_rows", 1)
    with pytest.raises(InterruptedError):
        derive()
    assert compared
    assert len(derive()) == 7
    assert sorted(compared) == [each["DOI"] for each in beetles]


def test_a_condition_sees_the_links_within_its_load(home, load):
    load(
        CITED,
        CITING,
        article("d", DUNES, "Ito", 9),
        where="doi IN (SELECT cited_doi FROM citations)",
    )
    assert query(home, "SELECT doi FROM ops.work_keys") == [("10.5555/cited",)]
    load(CITING)
    assert query(home, "SELECT cited_doi, source FROM citations") == [("10.5555/cited", "matched")]


@pytest.mark.real_data
def test_real_works_in_any_order_get_the_links_of_one_match_and_the_right_ones(real_data):
    records = list(real_records(real_data, ["citations/economics.jsonl.gz"]))
    random.Random(1).shuffle(records)
    db = warehouse_of(*records[:6000])
    going = [each["DOI"].lower() for each in records[:500]]
    derive_in_place(db, *patches(db, records[5500:], going))
    links = set(rows(db, MATCHED))
    assert len(links) > 900
    assert links == matched_at_once(db)

    measured = reference_accuracy.accuracies(reference_accuracy.deposited(db, "tuning"))
    assert measured["all"].precision > 0.995
    assert measured["all"].recall > 0.98
    assert measured["without a title"].recall > 0.96
