"""A copy that follows the recipe holds what a full export holds."""

import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from crossduck.core.home import Home
from crossduck.flows import upgrading
from crossduck.outputs.export import catalog
from tests.support.analytics import cites, licence, update
from tests.support.common import indexed_on, work, write_lines
from tests.support.copies import Copy
from tests.support.exports import contents
from tests.support.history import drop, staleness, undo, unpack, watch_file
from tests.support.ror import author, organization

A, B, C, NOTICE = (f"10.5555/{name}" for name in ("a", "b", "c", "notice"))
BY = "https://creativecommons.org/licenses/by/4.0/"
FEW = "funding,retractions"


def sent(copy):
    """The DOIs in the last increment's works and removed_dois, and the tables sent whole."""
    works, removed = (
        sorted(duckdb.sql(f"FROM '{copy.folder}/increment/{name}.parquet'").fetchnumpy()["doi"])
        for name in ("works", "removed_dois")
    )
    return works, removed, [name for name, each in copy.last.items() if each["holds"] == "all"]


def follows(copy, compare=True):
    """A wrong row stays in the copy, so a later comparison finds it too."""
    copy.catch_up()
    assert not compare or copy.differences() == {}
    return sent(copy)


def test_copies_follow_whatever_happens(load, home, tmp_path):
    funded = work(A, funder=[{"name": "Quillon Research Trust"}], reference=cites(f"{B}."))
    load(funded, work(C, author=author("Tarnmouth University, UK")), work("10.5555/bystander"))
    copy = Copy(home, tmp_path / "all")
    late = Copy(home, tmp_path / "late", tables=FEW)
    where = "doi NOT IN (SELECT doi FROM retractions) AND doi IN (SELECT doi FROM funding)"
    sliced = Copy(home, tmp_path / "sliced", where=where, tables=f"works,retraction_watch,{FEW}")

    # Its arrival mends a reference of A.
    load(work(B))
    assert follows(copy, compare=False) == ([A, B], [], [])

    trust = organization(1, "Quillon Research Trust", types=["funder"], funder_ids=["100000001"])
    university = organization(2, "Tarnmouth University")
    load(write_lines(tmp_path / "ror.jsonl", [trust, university, organization(3, "Elsewhere")]))
    assert follows(copy, compare=False) == ([A, C], [], [])
    assert follows(sliced) == ([A], [], [])

    notice = load(work(NOTICE, update_to=update(A, "retraction"))).load_id
    assert follows(copy, compare=False) == ([A, NOTICE], [], [])
    assert copy.last["organizations"]["rows"] == copy.last["affiliations"]["rows"] == 0
    assert follows(sliced) == ([], [A], [])

    watch = load(watch_file(tmp_path / "watch.csv", (1, "10.5555/unloaded", "Retraction"))).load_id
    # Rows about a work that is not loaded can be added, but not changed or taken back.
    assert follows(copy) == ([], [], [])
    assert copy.last["retractions"]["rows"] == copy.last["changes"]["rows"] == 1

    undo(home, notice)
    undo(home, watch)
    drop(home, f"doi = '{B}'")
    assert follows(copy) == ([A], [B, NOTICE], ["retraction_watch", "retractions"])
    assert follows(sliced)[0] == [A]
    assert follows(late)[:2] == ([A], [B, NOTICE])


@pytest.fixture(scope="module")
def two_loads(tmp_path_factory, prefect_server):
    """A home after its first load, and after its second. Neither was ever exported."""
    import crossduck

    folder = tmp_path_factory.mktemp("two-loads")
    first = [work(A, volume="1", license=[licence(BY, "vor", "2999-01-01")]), work(B, volume="1")]
    second = [work(B, volume="2", indexed=indexed_on(1)), work(C, update_to=update(A, "erratum"))]
    for number, works in enumerate((first, second), 1):
        crossduck.load(write_lines(folder / f"{number}.jsonl", works), home=folder / "home")
        shutil.copy(Home(folder / "home").database, folder / f"{number}.duckdb")
    return folder


@pytest.fixture
def at_load(two_loads, home):
    def move_to(number):
        home.root.mkdir(exist_ok=True)
        shutil.copy(two_loads / f"{number}.duckdb", home.database)

    move_to(1)
    return move_to


def test_an_embargo_ends_without_a_load(at_load, home, tmp_path):
    options = {"tables": "open_access"}
    # A busy machine needs a longer one, to make the copy before it ends.
    for seconds in (1, 4, 16):
        end = datetime.fromtimestamp(time.time() + seconds, UTC).replace(tzinfo=None)
        with duckdb.connect(home.database) as db:
            db.execute("UPDATE work_licenses SET start_at = ?", [end])
        before = Copy(home, tmp_path / "before", **options)
        if datetime.now(UTC).replace(tzinfo=None) < end:
            break
    assert before.db.sql("SELECT is_open FROM open_access").fetchall() == [(False,)]
    while datetime.now(UTC).replace(tzinfo=None) <= end:
        time.sleep(0.1)
    # Another copy at the same load already has it.
    Copy(home, tmp_path / "after", **options)
    assert follows(before) == ([A], [], [])
    assert before.db.sql("SELECT is_open FROM open_access").fetchall() == [(True,)]


def test_the_same_increment_twice(at_load, home, tmp_path):
    one, other = (Copy(home, tmp_path / name, tables=FEW) for name in ("one", "other"))
    at_load(2)
    assert follows(one) == follows(other) == ([A, B, C], [], [])
    assert contents(one.folder / "increment") == contents(other.folder / "increment")
    assert follows(one) == ([], [], [])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, ([B, C], [], ["funding", "retractions"])),
        ("volume = '1'", ([], [B], ["funding", "retractions"])),
        ("doi IN (SELECT doi FROM retractions)", ([A], [B], ["works", "funding", "retractions"])),
    ],
)
def test_without_a_ledger_what_cannot_be_told_is_sent_whole(
    at_load, home, tmp_path, where, expected
):
    copy = Copy(home, tmp_path, tables=f"works,{FEW}", where=where)
    shutil.rmtree(home.root / "exports")
    at_load(2)
    assert follows(copy) == expected
    assert follows(copy) == ([], [], [])


def test_a_home_that_cannot_be_written_has_its_ledger_in_the_users_cache(
    at_load, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # Unlike permissions, this stops root too.
    (home.root / "exports").touch()
    copy = Copy(home, tmp_path, tables=FEW)
    at_load(2)
    assert follows(copy) == ([A, B, C], [], [])
    monkeypatch.setenv("XDG_CACHE_HOME", str(home.root / "exports"))
    assert follows(copy) == ([], [], ["funding", "retractions"])


def test_a_table_whose_columns_changed_is_sent_whole(at_load, home, tmp_path, monkeypatch):
    funding = catalog.DECLARED["funding"]
    earlier = replace(funding, columns=funding.columns[:-1])
    with monkeypatch.context() as patch:
        patch.setitem(catalog.DECLARED, "funding", earlier)
        patch.setattr(catalog, "FOR_ANALYSTS", [*catalog.FOR_ANALYSTS, earlier])
        one, other = (Copy(home, tmp_path / name, tables=FEW) for name in ("one", "other"))
    at_load(2)
    assert follows(one) == follows(other) == ([A, B, C], [], ["funding"])
    assert follows(one) == ([], [], [])


def test_what_an_upgrade_corrects_reaches_a_copy(home, tmp_path, monkeypatch, prefect_server):
    unpack(home, 2)
    with duckdb.connect(home.database) as db:
        [(doi,)] = db.execute("SELECT min(doi) FROM work_funders").fetchall()
        db.execute("UPDATE work_funders SET name = 'As it was cleaned' WHERE doi = ?", [doi])
    with monkeypatch.context() as patch:
        patch.setattr(upgrading, "LONGEST_WAIT", timedelta(-1))
        unnoted = Copy(
            home,
            tmp_path / "unnoted",
            tables="works,work_funders,work_signals,funding",
            where="true",
        )
        shutil.rmtree(home.root / "exports")
        copy = Copy(home, tmp_path / "noted", tables=f"works,work_funders,changes,{FEW}")
    assert staleness(home).rows
    upgrading.upgrade_before_reading(home)
    corrected, removed, whole = follows(copy)
    assert (doi in corrected, removed, whole) == (True, [], [])
    assert len(corrected) < len(copy.db.sql("FROM works").fetchall())
    # As one that the earlier release made, whose work_signals had fewer columns.
    assert follows(unnoted) == (corrected, [], ["work_signals", "funding"])
