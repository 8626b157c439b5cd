"""Status changes are found near what changed, and must agree with the whole view."""

import random
import re

import pytest

from crossduck.warehouse.changes import statuses
from crossduck.warehouse.merge.table_hashes import PLACES, TABLE_NAMES
from crossduck.warehouse.tables import TABLES
from crossduck.warehouse.views import view_query
from tests.support.analytics import on, rows, update, warehouse_of, watch_row
from tests.support.common import work

KINDS = ["retraction", "correction", "expression_of_concern", "withdrawal", "reinstatement"]
KINDS += ["addendum"]
TITLES = ["Plain", "Plain", "RETRACTED: Plain", "Retraction notice to Plain", "Correction to: It"]
TITLES += ["WITHDRAWN: Reply to Plain", "Reply to Plain"]
ENDINGS = ["", "", ".", "-alias"]
GROUPS, SIZE = 150, 5


def some_doi(dice, number):
    """Of the same small group, so that chains form and most of the warehouse stays apart."""
    return f"10.5555/w{number // SIZE * SIZE + dice.randrange(SIZE)}{dice.choice(ENDINGS)}"


def some_work(dice, number):
    sides = dice.sample(["update_to", "updated_by"], dice.choice([0, 0, 1, 2]))
    links = {
        side: update(some_doi(dice, number), dice.choice(KINDS), f"202{dice.randrange(4)}-01-01")
        for side in sides
    }
    if dice.random() < 0.5:
        links["aliases"] = [f"10.5555/w{number}-alias"]
    published = on(dice.randrange(2015, 2024))
    return work(f"10.5555/w{number}", title=[dice.choice(TITLES)], published=published, **links)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_they_are_the_difference_between_the_whole_view_before_and_after(seed):
    dice = random.Random(seed)
    numbers = range(GROUPS * SIZE)
    old = {n: some_work(dice, n) for n in numbers if dice.random() < 0.7}
    touched = dice.sample(numbers, 120)
    new = {n: old[n] for n in old.keys() - set(touched)}
    new |= {n: some_work(dice, n) for n in touched[:90]}
    watch = [watch_row(n, some_doi(dice, n)) for n in dice.sample(numbers, 80)]
    db = warehouse_of(*old.values(), retraction_rows=watch[:60])
    after = warehouse_of(*new.values(), retraction_rows=watch[20:])
    was, now = (dict(rows(each, "SELECT doi, status FROM retractions")) for each in (db, after))

    dois = [f"10.5555/w{n}" for n in touched]
    db.execute("CREATE TABLE touched AS SELECT unnest(?) AS doi", [dois])
    statuses.note_sources(db, "touched")
    for table in statuses.SOURCES:
        db.register("successor", after.sql(f"FROM {table}").to_arrow_table())
        db.execute(f"DELETE FROM {table}; INSERT INTO {table} FROM successor")
    changed = statuses.status_changes(db, "touched")

    expected = {(doi, was.get(doi), now.get(doi)) for doi in was | now}
    expected = {row for row in expected if row[1] != row[2]}
    assert set(rows(db, f"SELECT doi, previous_status, status FROM ({changed})")) == expected
    assert len({doi for doi, *_ in expected} - set(dois)) > 30


def test_every_table_that_the_view_reads_has_a_stand_in():
    text = re.sub("--.*", "", view_query("retractions") + view_query("mended_dois"))
    assert set(re.findall(r"\w+", text)) & {*TABLES, "aliases"} == set(statuses.SOURCES)


def test_stored_digests_still_name_the_same_tables():
    released = """
        works references funders awards assertions history contributors affiliations institutions
        licenses links resources updates signals doi_tails relations issns isbns subjects aliases
        other_titles events reviews clinical_trials projects project_funding investigators
    """
    assert [name.removeprefix("work_") for name in TABLE_NAMES[:27]] == released.split()
    assert len(TABLE_NAMES) <= PLACES
