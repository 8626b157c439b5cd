"""Rows that older rules cleaned are made again from raw/ by the first command that can."""

import os
import shutil
from datetime import timedelta

import duckdb
import pytest
from typer.testing import CliRunner

import crossduck
from crossduck import CrossduckError
from crossduck.cli.app import app
from crossduck.core.home import Home
from crossduck.core.settings import Watch
from crossduck.flows import upgrading
from crossduck.outputs.notify.watches import add_watch
from crossduck.warehouse.history import journal
from crossduck.warehouse.storage.access import open_reader
from tests.support.common import data_tables, query, work, write_lines
from tests.support.history import age, assert_rebuild_agrees, rebuild, staleness, undo
from tests.support.killing import run_killed

A, B, C = "10.5555/a", "10.5555/b", "10.5555/c"
# What the rules made of it before they read labels in titles.
UNREAD_LABEL = "DELETE FROM work_signals"
STATUSES = "SELECT doi, status FROM retractions"


@pytest.fixture(scope="module")
def loaded(prefect_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrades")
    for number, each in enumerate([work(A, title=["RETRACTED: Tides"]), work(B)]):
        crossduck.load(write_lines(folder / f"{number}.jsonl", [each]), home=folder / "home")
    return Home(folder / "home")


@pytest.fixture
def current(loaded, home, caplog):
    caplog.set_level("INFO", "crossduck")
    shutil.copytree(loaded.root, home.root)
    return home


@pytest.fixture
def older(current):
    age(current, UNREAD_LABEL)
    return current


def answer(home, sql):
    with crossduck.connect(home.root) as db:
        return db.sql(sql).fetchall()


def status(home):
    done = CliRunner().invoke(app, ["status", "--home", str(home.root)])
    return done.exit_code, " ".join(done.output.split())


def test_a_reader_upgrades_and_what_it_corrects_is_news(current, webhook, caplog):
    age(current, UNREAD_LABEL)
    add_watch(current, "retracted", Watch("SELECT doi FROM retractions", webhook.url))
    with open_reader(current) as open_all_along:
        assert answer(current, STATUSES) == [(A, "retracted")]
        assert open_all_along.sql(STATUSES).fetchall() == []
    assert "should take about" in caplog.text
    assert query(current, "SELECT doi, change FROM changes WHERE load_id = 3 ORDER BY ALL") == [
        (A, "metadata"),
        (A, "retracted"),
    ]
    assert query(current, "SELECT doi, load_id FROM works ORDER BY doi") == [(A, 3), (B, 2)]
    [(_, body)] = webhook.taken()
    assert A in body
    assert status(current)[0] == 0
    with pytest.raises(CrossduckError, match="it is an upgrade"):
        undo(current, 3)


@pytest.mark.parametrize("obstacle", ["read-only", "of disk", "that would take about"])
def test_a_reader_that_cannot_upgrade_answers_from_the_held_rows(
    older, monkeypatch, caplog, obstacle
):
    full = shutil.disk_usage(older.root)._replace(free=1000)
    monkeypatch.setattr(
        *{
            # Root may write anywhere, whatever the mode.
            "read-only": ("os.access", lambda _, mode, **__: mode != os.W_OK),
            "of disk": ("shutil.disk_usage", lambda _: full),
        }.get(obstacle, ("crossduck.staging.room._START_UP", timedelta(minutes=10)))
    )
    assert answer(older, STATUSES) == []
    assert obstacle in caplog.text
    assert "Run `crossduck rebuild`" in caplog.text
    code, said = status(older)
    assert code == 1 and "Older cleaning: 2 works" in said
    assert journal.entry_ids(older) == [1, 2]


def test_a_writer_upgrades_however_long_it_takes(older, load, monkeypatch):
    monkeypatch.setattr(upgrading, "LONGEST_WAIT", timedelta())
    assert load(work(C)).load_id == 4
    assert query(older, STATUSES) == [(A, "retracted")]


def test_a_killed_upgrade_changes_nothing_and_goes_on(older, caplog):
    before = data_tables(older)
    run_killed(older, "crossduck.warehouse.replays.comparing.compare_works", "sql", "SELECT 1")
    assert data_tables(older) == before
    assert answer(older, STATUSES) == [(A, "retracted")]
    assert "Reused 2 of 2 loads" in caplog.text
    assert not older.replay.exists()
    assert_rebuild_agrees(older)


def test_rows_whose_files_are_gone_stay_and_are_counted(current, load, tmp_path):
    outside = write_lines(tmp_path / "outside.jsonl", [work(C, title=["RETRACTED: Reeds"])])
    load(outside, no_copy=True)
    age(current, UNREAD_LABEL)
    moved = outside.rename(tmp_path / "moved")
    assert answer(current, STATUSES) == [(A, "retracted")]
    assert answer(current, "SELECT count(*) FROM works") == [(3,)]
    code, said = status(current)
    assert code == 1 and "Older cleaning: 1 work," in said and "`crossduck rebuild`" in said
    assert journal.entry_ids(current) == [1, 2, 3, 4]

    moved.rename(outside)
    rebuild(current)
    assert sorted(query(current, STATUSES)) == [(A, "retracted"), (C, "retracted")]
    assert status(current)[0] == 0


def test_a_replay_that_fails_leaves_the_home_whole(older, monkeypatch):
    def refuse(*_, **__):
        raise CrossduckError("These rules cannot read it.")

    before = data_tables(older)
    monkeypatch.setattr("crossduck.flows.replay.plan_load", refuse)
    assert answer(older, "SELECT count(*) FROM works") == [(2,)]
    assert data_tables(older) == before
    code, said = status(older)
    assert code == 1 and "Older cleaning: 2 works" in said


def test_new_descriptions_columns_and_views_remake_no_row(current, caplog):
    with duckdb.connect(current.database) as db:
        db.execute(
            """
            ALTER TABLE works DROP subtitle; DROP TABLE work_subjects; DROP VIEW publications;
            CREATE TABLE publications AS SELECT 'mine' AS whose;
            UPDATE ops.format SET declarations = 'earlier', objects = list_filter(
                objects, lambda name: name NOT IN ('work_subjects', 'publications')
            )
            """
        )
    assert answer(current, "SELECT count(*), count(subtitle) FROM works") == [(2, 0)]
    assert answer(current, "SELECT count(*), min(whose) FROM publications, publications_own") == [
        (2, "mine")
    ]
    assert "Yours is called publications_own" in caplog.text
    assert not staleness(current) and journal.entry_ids(current) == [1, 2]


def test_new_code_of_a_derived_table_remakes_just_that_table(current, caplog):
    with duckdb.connect(current.database) as db:
        db.execute("INSERT INTO aliases VALUES ('wrong', 'row'); UPDATE ops.derived SET code = 0")
    before = data_tables(current)
    assert answer(current, "FROM aliases") == []
    assert data_tables(current) == before and not staleness(current)
    assert "raw/" not in caplog.text
